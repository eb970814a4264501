#include "stretto/accel/best_peaks.hpp"

namespace stretto {

void BestPeaks::offer(const Peak& peak) {
  if (has_layers_) {
    const Index key = peak.half_bin / kPeakWindowHalfBins * kMaxHarmonics + peak.harmonics - 1;
    if (const auto [place, is_new] = places_.try_emplace(key, std::ssize(peaks_)); !is_new) {
      if (Peak& kept = peaks_[place->second]; is_better(peak, kept)) {
        kept = peak;
      }
      return;
    }
  }
  peaks_.push_back(peak);
}

}  // namespace stretto
