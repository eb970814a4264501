#include "psrsearch/masking.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/outputs/rfifind_outputs.hpp"
#include "stretto/rfi/broadband_signal.hpp"

namespace stretto {
namespace {

void make_own_mask(const Beam& beam, const std::string& root, SearchOptions& options) {
  const RawData& raw = beam.raw();
  const MaskRecipe& recipe = *beam.mask_recipe();
  Console& console = options.tool.console();
  const CellStatistics statistics = compute_raw_rfi_stats(options.compute.resources(), recipe.grid,
                                                          beam.cleaning_settings(), raw);
  FlaggingSettings settings = recipe.flagging;
  Flagging flagging = flag_cells(statistics, settings);
  if (const auto raised = freq_sigma_above_broadband(statistics, flagging);
      raised && recipe.spares_broadband) {
    console.note(fmt::format(
        "a periodic signal fills the band, so the mask is made with -freqsig {}", *raised));
    settings.freq_sigma = *raised;
    flagging = flag_cells(statistics, settings);
  }
  const RfiMask mask =
      make_mask(recipe.grid, flagging, settings, raw.shape(), raw.observation().start);
  if (is_present(rfifind_path(root, ".mask"))) {
    return;  // Another shard was quicker, and may already be using its own.
  }
  RfifindOutputs outputs(root, raw);
  outputs.commit({statistics, flagging, mask});
  outputs.plot({statistics, flagging, mask}, console.warning_handler());
}

}  // namespace

void apply_own_mask(Beam& beam, const SearchFolder& folder, SearchOptions& options,
                    bool must_exist) {
  const std::string root = folder.path() / kMaskRoot;
  const Path path = rfifind_path(root, ".mask");
  if (!is_present(path)) {
    if (must_exist) {
      throw InputError(folder.path(), "cannot be merged: no shard has even made the mask");
    }
    folder.subfolder(kMaskFolder);
    make_own_mask(beam, root, options);
  }
  beam.use_mask(path, options.tool.console());
}

}  // namespace stretto
