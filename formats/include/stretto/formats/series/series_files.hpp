// Time series and spectra on disk, as input to the pipelines.
#pragma once

#include <memory>
#include <vector>

#include "stretto/base/error.hpp"
#include "stretto/formats/series/inf.hpp"
#include "stretto/series/series_source.hpp"

namespace stretto {

struct SeriesFileOptions {
  /// If false, shapes have no duration, any .inf is only checked against the size of its data, and
  /// inf() may be called only for a .tim.
  bool needs_inf = true;
  Index first_bin = 0;            ///< See SeriesShape. It applies to spectra only.
  bool keeps_odd_sample = false;  ///< For pipelines that do no FFT.
};

/// Each path is one item: a .dat, .sdat, .tim or .fft, by suffix. A file is opened only when
/// needed, and is not kept open. shape(), read() and inf() throw InputError for a bad file.
///
/// Each repair gives one warning. The last sample of an odd-length series is dropped by default.
/// The size of a series overrides its .inf, and a spectrum shorter than its .inf says is taken as
/// truncated. NaN and infinity become the mean in a series, and 0 in a spectrum.
class SeriesFiles : public SeriesSource {
 public:
  SeriesFiles(std::vector<Path> paths, SeriesFileOptions options, WarningHandler warn);
  ~SeriesFiles() override;

  Index items() const override;
  SeriesShape shape(Index item) const override;
  /// The pieces may come in any order, and the values do not depend on their sizes.
  void read(Index item, Index first, std::span<float> values) const override;
  /// Throws InputError if the file has changed since the item was first asked about.
  InputFile open(Index item) const;
  /// As read(), with a file from open(). Use it for many small pieces.
  void read(Index item, const InputFile& file, Index first, std::span<float> values) const;
  /// The ranges that the .inf lists, or the whole item if the .inf was not needed.
  std::vector<Range> recorded(Index item) const override;

  const Path& path(Index item) const;
  /// Its `samples` agree with the duration of shape().
  const InfFile& inf(Index item) const;
  /// After the item has been read: whether read() gave every sample of the file, unchanged. Throws
  /// as open() does.
  bool was_intact(Index item) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Tells a series from a spectrum by its suffix. Throws InputError for any other suffix.
Domain domain_of(const Path& path);

/// Whether there is no NaN and no infinity. It runs at the speed of the cache.
bool all_finite(std::span<const float> values);

}  // namespace stretto
