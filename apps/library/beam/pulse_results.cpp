#include "library/beam/pulse_results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "library/beam/search_directory.hpp"
#include "stretto/base/parallel.hpp"
#include "stretto/formats/single_pulse/pulse_figures.hpp"

namespace stretto {
namespace {

constexpr const char* kPlotFolder = "pulses";

void warn_of_losses(const PulseList& list, const WarningHandler& warn) {
  if (list.dropped_events > 0) {
    warn(fmt::format("the {} weakest single-pulse events are left out; see --pulse-max-events",
                     list.dropped_events));
  }
  if (const Index unconfirmed =
          std::ranges::count(list.clusters.candidates, Verdict::unconfirmed, &Candidate::verdict)) {
    warn(fmt::format(
        "the unclipped data do not show {} of the single pulses, which are listed as unconfirmed; "
        "for a restless baseline, search again with -zerodm or -noclip",
        unconfirmed));
  }
}

/// The summary, and then the waterfalls.
std::vector<Figure> make_figures(const PulseRecord& record, std::span<const Waterfall> waterfalls,
                                 int threads) {
  std::vector<Figure> figures(1 + waterfalls.size());
  parallel_for(std::ssize(figures), threads, [&](Index rank) {
    figures[rank] = rank == 0 ? pulse_summary_figure(record)
                              : waterfall_figure(fmt::format("{}: pulse {}", record.name, rank),
                                                 waterfalls[rank - 1]);
  });
  return figures;
}

}  // namespace

PulseReport write_pulse_results(const BeamContext& context, const SinglePulseSearch& search,
                                const PassResult& found) {
  const Beam& beam = context.beam;
  const std::vector<DedispersionPlan>& ranges = beam.plan().ranges;
  const int threads = context.machine.main.threads;
  PulseList list =
      search.list({beam.raw(), ranges, found.removed.clipped > 0},
                  found.sections.at(search.method().name).trials, beam.sweep_s_per_dm(), threads);
  warn_of_losses(list, context.messages.warn);

  const Observation observation = beam.observation();
  const std::vector<double> dms = all_dms(ranges);
  const PulseRecord record{beam.name(),
                           observation,
                           series_shape(ranges.front()).duration_s,
                           dms,
                           list.events,
                           list.clusters,
                           search.settings().threshold,
                           &search.settings(),
                           list.clustering};
  const Path& directory = context.config.directory;
  write_bytes(directory / "pulses.txt", FileKind::other_output,
              format_pulse_candidates(list.clusters.candidates));
  write_bytes(directory / "pulses.json", FileKind::other_output,
              format_pulse_json(record, context.machine.provenance));

  const std::vector<Figure> figures = make_figures(record, list.waterfalls, threads);
  const Path plot_folder = make_folder(directory / kPlotFolder);
  std::vector<FigureFile> plots;
  for (std::size_t rank = 0; rank < figures.size(); ++rank) {
    const std::string name = rank == 0 ? "summary.png" : fmt::format("pulse_{:02}.png", rank);
    plots.push_back({figures[rank], plot_folder / name});
  }
  const std::vector<bool> saved = save_figures(plots, threads, context.messages.warn);
  std::vector<Path> names(plots.size());
  for (std::size_t i = 0; i < plots.size(); ++i) {
    names[i] = saved[i] ? kPlotFolder / plots[i].path.filename() : Path();
  }
  return {std::move(list.clusters.candidates), names.front(), {names.begin() + 1, names.end()}};
}

}  // namespace stretto
