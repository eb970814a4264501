#include "stretto/best_peaks.hpp"

#include <tuple>

namespace stretto {
namespace {

/// The better peak's is the lesser.
auto rank_of(const Peak& peak) {
  return std::tuple(-peak.power, peak.half_bin, peak.z_index, peak.w_index);
}

}  // namespace

void BestPeaks::offer(const Peak& peak) {
  if (has_layers_) {
    const Index key = peak.half_bin / kCellHalfBins * kMaxHarmonics + peak.harmonics - 1;
    if (const auto [place, is_new] = places_.try_emplace(key, std::ssize(peaks_)); !is_new) {
      if (Peak& kept = peaks_[place->second]; rank_of(peak) < rank_of(kept)) {
        kept = peak;
      }
      return;
    }
  }
  peaks_.push_back(peak);
}

}  // namespace stretto
