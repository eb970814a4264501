#include "psrsearch/beam.hpp"

#include "stretto/accel/search.hpp"
#include "stretto/formats/dedisp/dedispersed_files.hpp"

namespace stretto {
namespace {

/// With fewer, one burst would cost much of a short observation.
constexpr Index kMinIntervals = 16;

}  // namespace

Beam::Beam(const SearchOptions& options)
    : raw_(options.tool.inputs(), options.raw.overrides(),
           options.tool.console().warning_handler()),
      rows_(options.trials.rows(raw_)) {
  Console& console = options.tool.console();
  const CommandLine& line = options.tool.command_line();
  const RawShape& shape = raw_.shape();
  track_ = options.barycentre.track(raw_.path(), raw_.observation(),
                                    static_cast<double>(shape.spectra) * shape.sample_time_s,
                                    options.raw.overrides(), console);
  cleaning_settings_ = options.cleaning.settings(raw_, console);
  if (options.makes_mask()) {
    const CellGrid grid = options.flagging.grid(raw_, kMinIntervals);
    mask_recipe_ = {grid, options.flagging.settings(grid, cleaning_settings_.ignored_channels),
                    !line.given("freqsig")};
  }
  plan_.search = options.accel.settings(options.compute.method());
  plan_.zapping = options.zapping.settings(options.sifting.catalogue(), [this] {
    Observation searched = raw_.observation();
    searched.barycentric = searched.barycentric || track_.has_value();
    return std::vector{searched};
  });
  if (track_ && !plan_.zapping.birdies.empty() && !line.given("baryv")) {
    plan_.zapping.velocity = track_->velocity;
  }
  if (options.finds_pulses) {
    plan_.pulses = options.pulses.settings();
  }
  plan_rows();
  plan_.bank = make_template_bank(plan_.search, options.compute.threads());
  // A row with nothing to search is refused before any work.
  for (Index row = 0; row < std::ssize(plan_.rows); ++row) {
    with_file_context(raw_.path(), [&] { plan_.search_plan(row); });
  }
}

double Beam::sweep_s_per_dm() const {
  return describe_raw(raw_).sweep_s_per_dm();
}

void Beam::use_mask(const Path& path, Console& console) {
  add_mask(path, raw_, console, cleaning_settings_);
  plan_rows();
}

void Beam::plan_rows() {
  cleaning_ = plan_cleaning(raw_, cleaning_settings_);
  plan_.rows.clear();
  for (DedispersionSettings& row : rows_) {
    row.barycentre = track_;
    row.cleaning = cleaning_;
    with_file_context(raw_.path(), [&] { plan_.rows.emplace_back(raw_.shape(), row); });
    // Finding the best groups takes time, and a mask does not change them.
    row.group_channels = plan_.rows.back().group_channels();
  }
}

}  // namespace stretto
