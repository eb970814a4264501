#include "rfi/neighbour_tests.hpp"

#include <algorithm>
#include <cmath>

#include "base/order_statistics.hpp"

namespace stretto {
namespace {

using Cells = std::vector<float>;  // [interval][channel]: NaN for a cell that is left out.

Cells unflagged(Cells values, const Flagging& flagging) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = flagging.flags[i] == 0 ? values[i] : NAN;
  }
  return values;
}

Cells minus(Cells values, const Cells& other) {
  std::ranges::transform(values, other, values.begin(), std::minus<>());
  return values;
}

/// The deviation of the middle 80% of the cells, from a sample of them.
double spread_of(const Cells& values) {
  constexpr Index kSampled = 100000;
  const Index step = ceil_div(std::ssize(values), kSampled) | 1;
  Cells sample;
  for (Index i = 0; i < std::ssize(values); i += step) {
    if (!std::isnan(values[i])) {
      sample.push_back(values[i]);
    }
  }
  return sample.empty() ? 0.0 : trimmed_moments(sample).deviation;
}

template <class Test>
void flag_where(Flagging& flagging, CellFlag flag, const Test& fails) {
  for (std::size_t i = 0; i < flagging.flags.size(); ++i) {
    if (fails(i)) {
      flagging.flags[i] |= flag;
    }
  }
}

}  // namespace

void test_against_neighbours(const CellStatistics& statistics, const FlaggingSettings& settings,
                             Flagging& flagging) {
  const CellGrid& grid = statistics.grid;
  const Neighbourhood& near = *settings.neighbours;
  const auto spectra = static_cast<double>(grid.interval_spectra);
  const Cells powers = unflagged(statistics.max_power, flagging);
  Cells noise = unflagged(statistics.deviation, flagging);

  // A signal and noise add as amplitudes. The factor of 2 allows for an uneven signal.
  const Cells usual_powers = near.median_over_channels(powers);
  const double noise_peak = std::log(spectra / 2.0) + 1.5;
  flag_where(flagging, kBadPower, [&](std::size_t i) {
    const double shared = std::sqrt(std::max(0.0, usual_powers[i] - noise_peak));
    return std::sqrt(powers[i]) > std::sqrt(flagging.power_threshold) + 2.0 * shared;
  });

  // A cell that is only a little noisier is worth keeping, with a lower weight.
  std::ranges::transform(noise, noise.begin(), [](float value) { return std::log(value); });
  const Cells shared_noise = near.median_over_channels(noise);
  noise = minus(noise, shared_noise);
  // A bright, wide burst moves all the neighbours too, but by different amounts in one interval.
  const Cells rise = minus(shared_noise, near.median_over_time(shared_noise));
  const double noise_limit =
      std::max(settings.time_sigma * spread_of(noise), std::log1p(0.05 * settings.time_sigma));
  flag_where(flagging, kBadDeviation,
             [&](std::size_t i) { return noise[i] > noise_limit + std::max(rise[i], 0.0F); });

  Cells offsets = unflagged(statistics.mean, flagging);
  offsets = minus(offsets, near.median_over_time(offsets));
  std::ranges::transform(offsets, statistics.deviation, offsets.begin(), std::divides<>());
  const Cells shared_offsets = near.median_over_channels(offsets);
  offsets = minus(offsets, shared_offsets);
  const double offset_limit =
      settings.time_sigma * std::max(spread_of(offsets), 1.0 / std::sqrt(spectra));
  flag_where(flagging, kBadMean, [&](std::size_t i) {
    return std::abs(offsets[i]) > offset_limit + std::max(shared_offsets[i], 0.0F);
  });
}

}  // namespace stretto
