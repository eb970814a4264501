// Time series and spectra on disk, as input to the pipelines.
#pragma once

#include <memory>
#include <vector>

#include "stretto/error.hpp"
#include "stretto/formats/inf.hpp"
#include "stretto/series_source.hpp"

namespace stretto {

struct SeriesFileOptions {
  bool needs_inf = true;  ///< If not, shapes have no duration and inf() must not be called.
  Index first_bin = 0;    ///< See SeriesShape. It applies to spectra only.
};

/// One item for each path: .dat, .sdat, .tim or .fft, by suffix. Files are opened only when asked
/// about, and not kept open; shape(), read() and inf() throw InputError for a bad one.
class SeriesFiles : public SeriesSource {
 public:
  SeriesFiles(std::vector<Path> paths, SeriesFileOptions options, WarningHandler warn);
  ~SeriesFiles() override;

  Index items() const override;
  SeriesShape shape(Index item) const override;
  void read(Index item, Index first, std::span<float> values) const override;

  const Path& path(Index item) const;
  /// Its `samples` agree with the duration of shape().
  const InfFile& inf(Index item) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stretto
