#include "stretto/rfi/rfi_flagging.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/order_statistics.hpp"
#include "rfi/neighbour_tests.hpp"
#include "stretto/base/band.hpp"
#include "stretto/base/error.hpp"
#include "stretto/base/significance.hpp"

namespace stretto {
namespace {

using Flags = std::vector<std::uint8_t>;

/// The cells of one channel or one interval.
struct Line {
  Index first;
  Index step;
  Index count;

  Index operator[](Index i) const { return first + i * step; }
};

Line channel_line(const CellGrid& grid, Index channel) {
  return {channel, grid.channels, grid.intervals};
}

Line interval_line(const CellGrid& grid, Index interval) {
  return {grid.cell(interval, 0), 1, grid.channels};
}

Index count_flagged(const Flags& flags, Line line, int any_of, int none_of = 0) {
  Index count = 0;
  for (Index i = 0; i < line.count; ++i) {
    count += (flags[line[i]] & any_of) != 0 && (flags[line[i]] & none_of) == 0 ? 1 : 0;
  }
  return count;
}

void set_flag(Flags& flags, Line line, CellFlag flag) {
  for (Index i = 0; i < line.count; ++i) {
    flags[line[i]] |= flag;
  }
}

/// Flags the cells that cannot be tested. A dead one varies by no more than a float's rounding.
Flags flag_padding_and_dead(const CellStatistics& statistics) {
  constexpr float kRounding = 4 * std::numeric_limits<float>::epsilon();
  const CellGrid& grid = statistics.grid;
  Flags flags(grid.cells());
  for (Index interval = 0; interval < grid.intervals; ++interval) {
    const bool is_padding = statistics.is_padding(interval);
    for (Index i = grid.cell(interval, 0); i < grid.cell(interval + 1, 0); ++i) {
      if (is_padding) {
        flags[i] = kPaddingCell;
      } else if (statistics.deviation[i] <= kRounding * std::abs(statistics.mean[i])) {
        flags[i] = kBadDeviation;
      }
    }
  }
  return flags;
}

std::vector<float> unflagged(const std::vector<float>& values, const Flags& flags, Line line) {
  std::vector<float> kept;
  for (Index i = 0; i < line.count; ++i) {
    if (flags[line[i]] == 0) {
      kept.push_back(values[line[i]]);
    }
  }
  return kept;
}

Baseline find_baseline(const CellGrid& grid, const std::vector<float>& values, const Flags& flags,
                       double sigma) {
  const auto median_of = [&](Line line) {
    std::vector<float> kept = unflagged(values, flags, line);
    return kept.empty() ? std::numeric_limits<float>::quiet_NaN() : upper_median(kept);
  };
  Baseline baseline;
  if (std::vector<float> all = unflagged(values, flags, {0, 1, grid.cells()}); !all.empty()) {
    baseline.median = upper_median(all);
    baseline.tolerance = static_cast<float>(sigma * trimmed_moments(all).deviation);
  }
  for (int channel = 0; channel < grid.channels; ++channel) {
    baseline.of_channel.push_back(median_of(channel_line(grid, channel)));
  }
  for (Index interval = 0; interval < grid.intervals; ++interval) {
    baseline.of_interval.push_back(median_of(interval_line(grid, interval)));
  }
  baseline.of_neighbours = running_median(baseline.of_channel, Neighbourhood::channel_reach(grid));
  return baseline;
}

bool is_outlier(const Baseline& baseline, float value, Index interval, int channel) {
  const auto strays_from = [&](float own_median) {
    // If a whole channel or interval is an outlier, compare its cells with the overall median.
    const bool is_sound = std::abs(own_median - baseline.median) <= baseline.tolerance;
    return std::abs(value - (is_sound ? own_median : baseline.median)) > baseline.tolerance;
  };
  return strays_from(baseline.of_interval[interval]) || strays_from(baseline.of_channel[channel]);
}

void test_cells(const CellStatistics& statistics, Flagging& flagging) {
  const CellGrid& grid = statistics.grid;
  for (Index interval = 0; interval < grid.intervals; ++interval) {
    for (int channel = 0; channel < grid.channels; ++channel) {
      const Index i = grid.cell(interval, channel);
      std::uint8_t& flags = flagging.flags[i];
      if (flags != 0) {
        continue;
      }
      if (statistics.max_power[i] > flagging.power_threshold) {
        flags |= kBadPower;
      }
      if (is_outlier(flagging.deviation, statistics.deviation[i], interval, channel)) {
        flags |= kBadDeviation;
      }
      if (is_outlier(flagging.mean, statistics.mean[i], interval, channel)) {
        flags |= kBadMean;
      }
    }
  }
}

/// Clears the flags of the cells that fail by no more than a dispersed signal explains.
void spare_dispersed_signals(const CellStatistics& statistics, Flagging& flagging) {
  const CellGrid& grid = statistics.grid;
  for (Index interval = 0; interval < std::ssize(statistics.dispersed_variance); ++interval) {
    const double variance = statistics.dispersed_variance[interval];
    const double power =
        variance * static_cast<double>(grid.interval_spectra) * CellStatistics::kPowerPerVariance;
    for (int channel = 0; channel < grid.channels && variance > 0.0; ++channel) {
      const Index i = grid.cell(interval, channel);
      // The signal's part is judged from the channel's usual level, and from its neighbours', since
      // a pulsar can raise one channel all the time.
      const auto is_explained = [&](const Baseline& usual, float value, double allowed) {
        const float own = usual.of_channel[channel];
        return std::abs(value - own) <= allowed &&
               std::abs(own - usual.of_neighbours[channel]) <= allowed + usual.tolerance;
      };
      const double noise = std::min(flagging.deviation.of_channel[channel],
                                    flagging.deviation.of_neighbours[channel]);
      int spared = statistics.max_power[i] <= power ? kBadPower : 0;
      if (statistics.deviation[i] > 0.0F &&
          is_explained(flagging.deviation, statistics.deviation[i],
                       noise * (std::sqrt(1.0 + variance) - 1.0))) {
        spared |= kBadDeviation;
      }
      if (is_explained(flagging.mean, statistics.mean[i], noise * std::sqrt(variance) / 2.0)) {
        spared |= kBadMean;
      }
      flagging.flags[i] &= static_cast<std::uint8_t>(~spared);
    }
  }
}

/// floor(count * fraction), with a margin so that 10 * 0.7 gives 7 despite rounding.
Index max_bad(Index count, double fraction) {
  return static_cast<Index>(static_cast<double>(count) * fraction + 1e-9);
}

void flag_whole_lines(const CellGrid& grid, const FlaggingSettings& settings, Flagging& flagging) {
  Flags& flags = flagging.flags;
  // Dead channels do not count for or against an interval.
  const Index dead = std::ssize(flagging.dead_channels);
  // PRESTO holds masked intervals against every channel, so a long dropout masks all the data.
  const int uncounted = settings.neighbours ? kInWholeInterval : 0;
  Index counted_intervals = grid.intervals;
  for (Index interval = 0; interval < grid.intervals; ++interval) {
    const Line line = interval_line(grid, interval);
    if (count_flagged(flags, line, kFailedTest) - dead >
        max_bad(grid.channels - dead, settings.channel_fraction)) {
      set_flag(flags, line, kInWholeInterval);
      counted_intervals -= uncounted != 0 ? 1 : 0;
    }
  }
  for (int channel = 0; channel < grid.channels; ++channel) {
    const Line line = channel_line(grid, channel);
    if (count_flagged(flags, line, kFailedTest, uncounted) >
            max_bad(counted_intervals, settings.interval_fraction) ||
        std::ranges::binary_search(flagging.dead_channels, channel)) {
      set_flag(flags, line, kInWholeChannel);
    }
  }
  for (const Index interval : settings.intervals) {
    require(Range{0, grid.intervals}.contains(interval), "an interval to mask is in the grid");
    set_flag(flags, interval_line(grid, interval), kInWholeInterval);
  }
  for (const Index channel : settings.channels) {
    require(Range{0, grid.channels}.contains(channel), "a channel to mask is in the grid");
    set_flag(flags, channel_line(grid, channel), kInWholeChannel);
  }
}

}  // namespace

Flagging flag_cells(const CellStatistics& statistics, const FlaggingSettings& settings) {
  const CellGrid& grid = statistics.grid;
  Flagging flagging;
  flagging.flags = flag_padding_and_dead(statistics);
  for (int channel = 0; channel < grid.channels; ++channel) {
    const Line line = channel_line(grid, channel);
    const Index dead = count_flagged(flagging.flags, line, kBadDeviation);
    if (dead > 0 && dead + count_flagged(flagging.flags, line, kPaddingCell) == grid.intervals) {
      flagging.dead_channels.push_back(channel);
    }
  }
  const Index bins = std::max<Index>(grid.interval_spectra / 2, 1);
  flagging.power_threshold = power_of_sigma(settings.freq_sigma, 1, static_cast<double>(bins));
  flagging.mean = find_baseline(grid, statistics.mean, flagging.flags, settings.time_sigma);
  flagging.deviation =
      find_baseline(grid, statistics.deviation, flagging.flags, settings.time_sigma);
  if (settings.neighbours) {
    test_against_neighbours(statistics, settings, flagging);
  } else {
    test_cells(statistics, flagging);
  }
  spare_dispersed_signals(statistics, flagging);
  flag_whole_lines(grid, settings, flagging);
  return flagging;
}

RfiMask make_mask(const CellGrid& grid, const Flagging& flagging, const FlaggingSettings& settings,
                  const RawShape& shape, const Mjd& start) {
  RfiMask mask;
  mask.grid = grid;
  for (const std::uint8_t flags : flagging.flags) {
    mask.cells.push_back((flags & kMaskedCell) != 0 ? 1 : 0);
  }
  for (int channel = 0; channel < grid.channels; ++channel) {
    if ((flagging.flags[channel] & kInWholeChannel) != 0) {
      mask.whole_channels.push_back(channel);
    }
  }
  for (Index interval = 0; interval < grid.intervals; ++interval) {
    if ((flagging.flags[grid.cell(interval, 0)] & kInWholeInterval) != 0) {
      mask.whole_intervals.push_back(interval);
    }
  }
  mask.start_mjd = start.days();
  mask.interval_s = static_cast<double>(grid.interval_spectra) * shape.sample_time_s;
  mask.low_channel_mhz = shape.freq_mhz.front();
  mask.channel_width_mhz = mean_spacing_mhz(shape.freq_mhz, shape.channel_width_mhz);
  mask.time_sigma = settings.time_sigma;
  mask.freq_sigma = settings.freq_sigma;
  return mask;
}

}  // namespace stretto
