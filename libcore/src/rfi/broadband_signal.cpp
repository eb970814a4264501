#include "stretto/rfi/broadband_signal.hpp"

#include <algorithm>
#include <cmath>

#include "base/order_statistics.hpp"
#include "stretto/base/significance.hpp"

namespace stretto {
namespace {

/// At the default freq_sigma of 4, noise fails the test in 3 cells of 100000.
constexpr double kMinFailedFraction = 0.05;

struct Tally {
  Index tested = 0;
  Index failed = 0;
};

/// Whether at least 3/4 of the tested channels, or intervals, show the signal.
bool is_widespread(const std::vector<Tally>& lines) {
  const Index tested = std::ranges::count_if(lines, [](Tally line) { return line.tested > 0; });
  const Index affected = std::ranges::count_if(lines, [](Tally line) {
    return static_cast<double>(line.failed) > kMinFailedFraction * static_cast<double>(line.tested);
  });
  return affected > 0 && 4 * affected >= 3 * tested;
}

}  // namespace

std::optional<double> freq_sigma_above_broadband(const CellStatistics& statistics,
                                                 const Flagging& flagging) {
  const CellGrid& grid = statistics.grid;
  std::vector<Tally> channels(grid.channels);
  std::vector<Tally> intervals(grid.intervals);
  std::vector<float> powers;
  for (Index interval = 0; interval < grid.intervals; ++interval) {
    for (int channel = 0; channel < grid.channels; ++channel) {
      const Index cell = grid.cell(interval, channel);
      if (statistics.deviation[cell] > 0.0F) {
        powers.push_back(statistics.max_power[cell]);
        for (Tally* line : {&channels[channel], &intervals[interval]}) {
          ++line->tested;
          line->failed += (flagging.flags[cell] & kBadPower) != 0 ? 1 : 0;
        }
      }
    }
  }
  if (!is_widespread(channels) || !is_widespread(intervals)) {
    return std::nullopt;
  }
  // A signal and noise add as amplitudes. The factor of 2 allows for an uneven band.
  const double amplitude = std::sqrt(upper_median(powers)) + std::sqrt(flagging.power_threshold);
  const double power = std::max(amplitude * amplitude, 2.0 * upper_median(powers));
  const Index bins = std::max<Index>(grid.interval_spectra / 2, 1);
  return std::ceil(sigma_of_power(power, 1, static_cast<double>(bins)));
}

Flagging flag_sparing_broadband(const CellStatistics& statistics, FlaggingSettings& settings) {
  Flagging flagging = flag_cells(statistics, settings);
  if (const auto raised = freq_sigma_above_broadband(statistics, flagging)) {
    settings.freq_sigma = *raised;
    flagging = flag_cells(statistics, settings);
  }
  return flagging;
}

}  // namespace stretto
