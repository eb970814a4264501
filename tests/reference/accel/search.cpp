#include "reference/accel/search.hpp"

#include <algorithm>

#include "reference/accel/response.hpp"
#include "reference/spectrum/fourier.hpp"

namespace reference {
namespace {

/// Half of PRESTO's transform length.
Index block_bins(const Search& search) {
  const int width = 4 * half_width(search.zmax, search.wmax);
  return width < 664 ? 1024 : width < 1672 ? 2048 : width < 3015 ? 5120 : 7680;
}

/// The bins whose median normalises `bin`. This is PRESTO's block, moved to fit inside the
/// spectrum. Blocks are counted from the lowest bin searched; below that bin, they are counted from
/// bin 8.
Interval block_around(Index bin, const Search& search, Interval present) {
  const Index margin = half_width(search.zmax, search.wmax);
  const Index length = block_bins(search);
  const Index origin = bin >= search.low_bin ? search.low_bin : std::max<Index>(8, present.begin);
  const Index start = bin - (bin - origin) % (length - 2 * margin) - margin;
  if (present.end - present.begin <= length) {
    return present;
  }
  const Index begin = std::clamp(start, present.begin, present.end - length);
  return {begin, begin + length};
}

double local_level(const Spectrum& spectrum, Index bin, const Search& search, Interval present) {
  const Index centre = std::clamp(bin, present.begin + 15, present.end - 16);
  double sum = 0.0;
  for (Index offset = 6; offset <= 15; ++offset) {
    sum += std::norm(spectrum.at(centre - offset)) + std::norm(spectrum.at(centre + offset));
  }
  const auto length = static_cast<double>(block_bins(search));
  return sum * std::floor(length / 40.0) / (length / 2.0);
}

}  // namespace

double Search::trials(int harmonics) const {
  double z_trials = zmax == 0 && wmax == 0 ? 1.0 : 2.0 * (zmax + 2) / 6.95;
  if (resamplings > 0) {
    double sum = 0.0;
    for (Index bin = low_bin; bin <= high_bin; ++bin) {
      const double z_span =
          static_cast<double>(resamplings) * drift_step * (static_cast<double>(bin) + 0.5);
      sum += std::max(1.0, z_span / 6.95);
    }
    z_trials = sum / static_cast<double>(high_bin - low_bin + 1);
  }
  const double w_trials = wmax == 0 ? 1.0 : 20.0 * (wmax / 10.0 + 2.0) / 44.2;
  return std::max(
      1.0, std::floor(static_cast<double>(high_bin - low_bin) * z_trials * w_trials / harmonics));
}

Spectrum normalise(const Spectrum& spectrum, const Search& search) {
  constexpr double kLargest = 1e15;
  const Interval present = {std::max<Index>(1, search.first_bin), std::ssize(spectrum)};
  const Index first = std::max(present.begin, std::min<Index>(8, search.low_bin));
  const Index last =
      search.resamplings > 0
          ? present.end - 1
          : std::min(present.end - 1, search.high_bin + half_width(search.zmax, search.wmax));

  Spectrum result(spectrum.size());
  Index measured_from = -1;
  double level = search.level == Level::one ? 1.0 : spectrum[0].real();
  for (Index bin = first; bin <= last; ++bin) {
    if (search.level == Level::local_power) {
      level = local_level(spectrum, bin, search, present);
    } else if (const Interval block = block_around(bin, search, present);
               search.level == Level::median && block.begin != measured_from) {
      level = median_level(spectrum, block);
      measured_from = block.begin;
    }
    if (level > 0.0) {
      const Complex value = spectrum[bin] / std::sqrt(level);
      result[bin] = {std::clamp(value.real(), -kLargest, kLargest),
                     std::clamp(value.imag(), -kLargest, kLargest)};
    }
  }
  return result;
}

Series Plane::harmonic_sums(Index half_bin, int harmonics, int w) {
  Series sums(zmax_ + 1);
  for (int k = 1; k <= harmonics; ++k) {
    const double fraction = static_cast<double>(k) / harmonics;
    const Index nearest_half_bin = std::llround(static_cast<double>(half_bin) * fraction);
    const auto nearest_w = 20 * static_cast<int>(std::lround(w * fraction / 20.0));
    std::vector<Series>& layer = layers_[nearest_w];
    layer.resize(2 * spectrum_.size());
    Series& column = layer[nearest_half_bin];
    column.resize(zmax_ + 1, -1.0);
    for (int z = -zmax_; z <= zmax_; z += 2) {
      const auto nearest_z = 2 * static_cast<int>(std::lround(z * fraction / 2.0));
      double& power = column[(nearest_z + zmax_) / 2];
      if (power < 0.0) {
        power = std::norm(amplitude(spectrum_, nearest_half_bin, nearest_z, nearest_w));
      }
      sums[(z + zmax_) / 2] += power;
    }
  }
  return sums;
}

}  // namespace reference
