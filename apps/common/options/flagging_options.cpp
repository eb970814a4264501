#include "common/options/flagging_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/options/cleaning_options.hpp"
#include "stretto/formats/base/index_list.hpp"
#include "stretto/formats/rfi/mask_files.hpp"
#include "stretto/rfi/compute_rfi_stats.hpp"

namespace stretto {

FlaggingOptions::FlaggingOptions(CommandLine& command_line, double default_interval_s)
    : command_line_(command_line), interval_s_(default_interval_s) {
  command_line.option("time", interval_s_, {0.0, 1e6},
                      "Seconds in an interval, rounded to whole blocks");
  command_line.option("blocks", blocks_, {1, 1e9},
                      "Blocks in an interval: PSRFITS rows, or 2400 spectra each");
  command_line.option("timesig", settings_.time_sigma, {0.0, 1e9},
                      "Mask a cell whose mean or deviation strays by this many sigma");
  command_line.option("freqsig", settings_.freq_sigma, {0.01, 1e4},
                      "Mask a cell with a Fourier power of this many sigma");
  command_line.option("chanfrac", settings_.channel_fraction, {0.0, 1.0},
                      "Mask an interval whole if more than this fraction of it is bad");
  command_line.option("intfrac", settings_.interval_fraction, {0.0, 1.0},
                      "Mask a channel whole if more than this fraction of it is bad");
  command_line.option("zapchan", channels_, "Mask these channels, such as 0:15,300");
  command_line.option("zapints", intervals_, "Mask these intervals");
}

void FlaggingOptions::validate() const {
  if (blocks_ && command_line_.given("time")) {
    throw UsageError("-time and -blocks exclude each other");
  }
}

CellGrid FlaggingOptions::grid(const RawData& raw, Index min_intervals) const {
  const RawShape& shape = raw.shape();
  const Index block = raw.block_spectra();
  double blocks =
      blocks_ ? static_cast<double>(*blocks_)
              : std::floor(interval_s_ / (static_cast<double>(block) * shape.sample_time_s) + 0.5);
  if (!has_interval() && min_intervals > 0) {
    const Index max_blocks = shape.spectra / block / min_intervals;
    blocks = std::min(blocks, static_cast<double>(max_blocks));
  }
  const double spectra = static_cast<double>(block) * std::max(1.0, blocks);
  try {
    const CellGrid grid = plan_cells(shape, static_cast<Index>(std::min(spectra, 1e18)));
    if (grid.cells() > kMaxMaskCells) {
      throw InputError(fmt::format("a mask cannot have {} cells", grid.cells()));
    }
    return grid;
  } catch (const InputError& error) {
    throw InputError(raw.path(), fmt::format("{}; change -time or -blocks", error.what()));
  }
}

FlaggingSettings FlaggingOptions::settings(const CellGrid& grid,
                                           std::span<const Index> ignored_channels) const {
  FlaggingSettings settings = settings_;
  if (command_line_.given("zapchan")) {
    settings.channels = parse_index_list(channels_, grid.channels, "-zapchan");
  }
  if (command_line_.given("zapints")) {
    settings.intervals = parse_index_list(intervals_, grid.intervals, "-zapints");
  }
  settings.channels.insert(settings.channels.end(), ignored_channels.begin(),
                           ignored_channels.end());
  return settings;
}

CellStatistics compute_raw_rfi_stats(const Resources& resources, const CellGrid& grid,
                                     const CleaningSettings& cleaning, const RawData& raw) {
  const auto plan = plan_cleaning(raw, cleaning);
  return plan ? compute_rfi_stats(resources, grid, *plan, raw)
              : compute_rfi_stats(resources, grid, CleaningPlan(raw.shape(), {}), raw);
}

}  // namespace stretto
