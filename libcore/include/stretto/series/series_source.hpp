// Many time series or spectra, as input to the transform and search pipelines.
#pragma once

#include <exception>
#include <optional>
#include <span>
#include <vector>

#include "stretto/base/rows.hpp"

namespace stretto {

enum class Domain { time, frequency };

struct SeriesShape {
  Domain domain = Domain::time;
  Index values = 0;  ///< Floats: samples, or twice the bins. A transform needs an even number.
  double duration_s = 0.0;  ///< Only a search needs it.
  Index first_bin = 0;      ///< For a spectrum that was cut: the bin of its first value.

  friend bool operator==(const SeriesShape&, const SeriesShape&) = default;
};

/// Several threads may call a source at once, for different items.
class SeriesSource {
 public:
  virtual ~SeriesSource() = default;

  virtual Index items() const = 0;
  virtual SeriesShape shape(Index item) const = 0;
  /// Fills `values`, with finite numbers, from float `first` of the item on. An item is read once,
  /// from start to end.
  virtual void read(Index item, Index first, std::span<float> values) const = 0;
  /// The item as one row, if it is on the device already. In that case read() is not called.
  virtual std::optional<DeviceRows<const float>> resident(Index /*item*/) const { return {}; }
  /// The samples of a time series that are neither gaps nor padding, as separate ascending ranges.
  virtual std::vector<Range> recorded(Index item) const { return {{0, shape(item).values}}; }
};

/// Where a pipeline reports the items that it could not finish. The others still run.
class FailureSink {
 public:
  virtual ~FailureSink() = default;

  /// `error` holds an InputError, an OutputError, or a DeviceError for an item too large for the
  /// budget. Throwing from here ends the whole run.
  virtual void fail(Index item, const std::exception_ptr& error) = 0;
};

/// Several threads may call a sink at once, for different items.
class TransformSink : public FailureSink {
 public:
  /// Receives an item's values from start to end, in pieces.
  virtual void write(Index item, Index first, std::span<const float> values) = 0;
  virtual void finish(Index item) = 0;
};

}  // namespace stretto
