#include "library/preparation/full_cleaning.hpp"

#include <memory>
#include <utility>

#include "library/preparation/masking.hpp"
#include "stretto/spectrum/find_interference.hpp"

namespace stretto {
namespace {

std::shared_ptr<const Levelling> plan_levelling(const CellStatistics& statistics,
                                                const RawData& raw,
                                                const CleaningSettings& settings, int threads) {
  return with_file_context(raw.path(), [&] {
    return std::make_shared<const Levelling>(statistics, settings.mask ? &*settings.mask : nullptr,
                                             raw.shape(), threads);
  });
}

}  // namespace

Interference measure_interference(const Resources& resources, const RawData& raw,
                                  const CleaningSettings& settings, bool has_own_mask) {
  // Another program's statistics may be of samples that were scaled or clipped in another way.
  const bool has_statistics = has_own_mask && !settings.statistics.measured_intervals().empty();
  resources.monitor.expect_pipelines(has_statistics ? 1 : 2);
  CellStatistics statistics =
      has_statistics ? settings.statistics
                     : compute_raw_rfi_stats(resources, MaskConfig().grid(raw), settings, raw);
  CleaningSettings levelled = settings;
  levelled.levelling = plan_levelling(statistics, raw, settings, resources.threads);
  return with_file_context(raw.path(), [&] {
    return find_interference(resources, raw, levelled, std::move(statistics));
  });
}

void add_interference(Interference interference, const RawData& raw, int threads,
                      CleaningSettings& settings) {
  settings.levelling = plan_levelling(interference.statistics, raw, settings, threads);
  settings.interference = std::make_shared<const Interference>(std::move(interference));
}

void prepare_full_cleaning(const Resources& resources, const RawData& raw,
                           CleaningSettings& settings) {
  const bool makes_mask = !settings.mask;
  if (makes_mask) {
    const MaskConfig config;
    const CellGrid grid = config.grid(raw);
    const FlaggingSettings flagging = config.settings(grid, settings, raw, resources.threads);
    settings.statistics = compute_raw_rfi_stats(resources, grid, settings, raw);
    settings.mask = make_mask(grid, flag_cells(settings.statistics, flagging), flagging,
                              raw.shape(), raw.observation().start);
  }
  add_interference(measure_interference(resources, raw, settings, makes_mask), raw,
                   resources.threads, settings);
}

}  // namespace stretto
