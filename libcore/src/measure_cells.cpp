#include "stretto/measure_cells.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "block_cleaner.hpp"
#include "lanes.hpp"
#include "stretto/cell_meter.hpp"
#include "stretto/schedule.hpp"

namespace stretto {
namespace {

/// What the lanes share.
struct CellWork {
  const Resources& resources;
  const CleaningPlan& cleaning;
  const FilledSource& source;
  std::vector<Index> intervals;  // Those that are not padding.
  CellSchedule schedule;
  CellStatistics& statistics;
};

std::vector<Index> recorded_intervals(const CellGrid& grid, const RawShape& shape) {
  std::vector<Index> intervals;
  for (Index interval = 0; interval < shape.spectra / grid.interval_spectra; ++interval) {
    const auto overlaps = [&](Range gap) {
      return !intersect(gap, grid.spectra(interval)).empty();
    };
    if (std::ranges::none_of(shape.gaps, overlaps)) {
      intervals.push_back(interval);
    }
  }
  return intervals;
}

/// Room for the blocks that cover any one interval.
Index buffer_spectra(const CellGrid& grid, const CleaningPlan& cleaning) {
  const Index block = cleaning.block_spectra();
  return round_up(grid.interval_spectra, block) + (grid.interval_spectra % block == 0 ? 0 : block);
}

DeviceRows<const std::byte> load(BlockCleaner& cleaner, Index block_spectra, Range spectra,
                                 DeviceRows<std::byte> buffer) {
  const Range blocks{spectra.begin / block_spectra, ceil_div(spectra.end, block_spectra)};
  for (Index i = 0; i < blocks.size(); ++i) {
    cleaner.clean(blocks.begin + i, buffer.take_rows({i * block_spectra, (i + 1) * block_spectra}));
  }
  const Index first = spectra.begin % block_spectra;
  return buffer.take_rows({first, first + spectra.size()});
}

void store(const std::vector<CellMeasure>& cells, Index interval, CellStatistics& statistics) {
  for (int channel = 0; channel < statistics.grid.channels; ++channel) {
    const Index i = statistics.grid.cell(interval, channel);
    statistics.max_power[i] = cells[channel].max_power;
    statistics.mean[i] = cells[channel].mean;
    statistics.deviation[i] = cells[channel].deviation;
  }
}

/// A lane's intervals are consecutive, because cleaning has to look back after each jump.
void measure_share(const CellWork& work, const LaneContext& context) {
  const CellGrid& grid = work.statistics.grid;
  const Index block_spectra = work.cleaning.block_spectra();
  const RawLayout layout = work.cleaning.cleaned_layout();
  Monitor& monitor = work.resources.monitor;
  Staging staging(work.resources, context.lane,
                  block_spectra * work.cleaning.raw_layout().spectrum_bytes());
  BlockCleaner cleaner(work.cleaning, work.source, context.lane, staging, monitor, context.threads);
  const DeviceBuffer<std::byte> buffer(context.lane, buffer_spectra(grid, work.cleaning),
                                       layout.spectrum_bytes());
  const std::unique_ptr<CellMeter> meter = monitor.time(
      "prepare", [&] { return context.lane.make_cell_meter(layout, grid.interval_spectra); });

  std::vector<CellMeasure> cells(grid.channels);
  const Index count = std::ssize(work.intervals);
  const int lanes = work.schedule.lanes;
  for (Index i = count * context.number / lanes;
       i < count * (context.number + 1) / lanes && !context.should_stop(); ++i) {
    const auto spectra =
        load(cleaner, block_spectra, grid.spectra(work.intervals[i]), buffer.view());
    monitor.time("measure", [&] { meter->run(spectra, cells); });
    store(cells, work.intervals[i], work.statistics);
    monitor.advance(1.0 / static_cast<double>(count));
  }
}

}  // namespace

CellGrid plan_cells(const RawShape& shape, Index interval_spectra) {
  if (interval_spectra < CellMeter::kFewestSpectra || interval_spectra > CellMeter::kMostSpectra) {
    throw InputError(fmt::format("an interval would have {} spectra, and must have {} to {}",
                                 interval_spectra, CellMeter::kFewestSpectra,
                                 CellMeter::kMostSpectra));
  }
  return {shape.layout.channels, ceil_div(shape.spectra, interval_spectra), interval_spectra};
}

CellStatistics measure_cells(const Resources& resources, const CellGrid& grid,
                             const CleaningPlan& cleaning, const RawSource& source) {
  const RawShape& shape = source.shape();
  require(grid == plan_cells(shape, grid.interval_spectra) && cleaning.raw_layout() == shape.layout,
          "the plans must be made for the source");
  CellStatistics statistics{grid, std::vector(grid.cells(), 1.0F), std::vector(grid.cells(), 0.0F),
                            std::vector(grid.cells(), 0.0F)};
  std::vector<Index> intervals = recorded_intervals(grid, shape);
  if (intervals.empty()) {
    return statistics;
  }
  const RawLayout layout = cleaning.cleaned_layout();
  const Index input_bytes = BlockCleaner::device_bytes(cleaning) +
                            buffer_spectra(grid, cleaning) * layout.spectrum_bytes();
  const CellSchedule schedule =
      schedule_cells(resources, layout, grid.interval_spectra, input_bytes, std::ssize(intervals));
  const FilledSource filled(source);
  const CellWork work{resources, cleaning, filled, std::move(intervals), schedule, statistics};
  Resources granted = resources;
  granted.threads = schedule.threads;
  run_lanes(granted, schedule.lanes,
            [&](const LaneContext& context) { measure_share(work, context); });
  return statistics;
}

}  // namespace stretto
