#include "reference/spectrum/whiten_zap.hpp"

#include <algorithm>

#include "reference/spectrum/fourier.hpp"

namespace reference {
namespace {

bool is_zapped(Index bin, const std::vector<Band>& bands) {
  return std::ranges::any_of(bands, [start = static_cast<double>(bin)](const Band& band) {
    const double half_width = std::max(band.width, 1.0) / 2.0;
    return band.centre - half_width < start + 1.0 && start < band.centre + half_width;
  });
}

}  // namespace

std::vector<Interval> red_noise_windows(Index bins, Index start_width, Index end_width,
                                        double end_bin) {
  std::vector<Interval> windows;
  for (Index begin = 1, length = start_width; begin + length <= bins;) {
    windows.push_back({begin, begin + length});
    begin += length;
    const bool grows = windows.size() == 1 || static_cast<double>(begin) < end_bin;
    const auto grown = static_cast<Index>(static_cast<double>(start_width) * std::log(begin));
    length = grows ? std::min(grown, end_width) : end_width;
  }
  return windows;
}

Spectrum zap(const Spectrum& spectrum, const std::vector<Band>& bands, Index first_bin) {
  Spectrum kept;
  // Each entry is a zapped bin and the number of unzapped bins below it.
  std::vector<std::pair<Index, Index>> zapped;
  for (Index bin = std::max<Index>(first_bin, 1); bin < std::ssize(spectrum); ++bin) {
    if (is_zapped(bin, bands)) {
      zapped.emplace_back(bin, std::ssize(kept));
    } else {
      kept.push_back(spectrum[bin]);
    }
  }
  Spectrum result = spectrum;
  for (const auto& [bin, below] : zapped) {
    Series levels;
    for (const Index begin : {below - 300, below + 100}) {
      if (begin >= 0 && begin + 200 <= std::ssize(kept)) {
        levels.push_back(median_level(kept, {begin, begin + 200}));
      }
    }
    if (levels.empty()) {
      levels.push_back(median_level(kept, {0, std::ssize(kept)}));
    }
    result[bin] = std::sqrt((levels.front() + levels.back()) / 2.0);
  }
  return result;
}

}  // namespace reference
