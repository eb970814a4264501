#pragma once

#include <mutex>
#include <vector>

#include "stretto/raw/raw_source.hpp"

namespace stretto {

/// Packs means[channel] as one spectrum. For integer samples, each channel's rounding error is
/// carried to the next, so that the sum over channels is preserved.
std::vector<std::byte> pack_levels(const RawLayout& layout, const std::vector<double>& means);

/// Reads raw data as if they had no gaps and no end. A missing spectrum holds the channels' means
/// over the kLevelSpectra spectra before the gap, so that the sum over channels shows no step.
class FilledSource {
 public:
  static constexpr Index kLevelSpectra = 2400;

  explicit FilledSource(const RawSource& source);

  const RawSource& recorded() const { return source_; }

  /// As RawSource::read, for any spectra from 0 on.
  void read(Range spectra, std::span<std::byte> packed) const;

  /// The longest run of spectra from `first` on that are all recorded, or all missing.
  struct Run {
    Range spectra;
    bool is_recorded;
  };
  Run run_from(Index first) const;

 private:
  struct Stretch {
    Range recorded;
    Range missing;  ///< The gap after it, up to the next stretch.
    // The spectrum that fills the gap is computed by the first reader to need it.
    mutable std::mutex mutex = {};
    mutable std::vector<std::byte> filler = {};
  };

  const std::vector<std::byte>& filler_of(const Stretch& stretch) const;

  const RawSource& source_;
  std::vector<Stretch> stretches_;
};

}  // namespace stretto
