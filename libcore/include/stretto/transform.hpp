// The pipeline from time series to spectra, and back.
#pragma once

#include "stretto/resources.hpp"
#include "stretto/series_source.hpp"

namespace stretto {

/// Several threads may call a sink at once, for different items.
class TransformSink : public FailureSink {
 public:
  /// Takes an item's values from start to end, in pieces.
  virtual void write(Index item, Index first, std::span<const float> values) = 0;
  virtual void finish(Index item) = 0;
};

/// Takes each item to the other domain, as RealFft defines it.
void transform(const Resources& resources, const SeriesSource& source, TransformSink& sink);

}  // namespace stretto
