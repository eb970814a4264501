#include "psrsearch/pulses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "stretto/base/parallel.hpp"
#include "stretto/formats/single_pulse/pulse_figures.hpp"

namespace stretto {
namespace {

constexpr const char* kPlotFolder = "pulses";
constexpr Index kMaxWaterfalls = 10;
/// Each check reads a sweep of the raw data.
constexpr Index kMaxChecked = 500;

Waterfall read_waterfall(const Beam& beam, const PulseEvent& event) {
  const std::vector<DedispersionPlan>& rows = beam.plan().rows;
  const auto row = std::find_if(rows.begin(), rows.end() - 1, [&](const DedispersionPlan& plan) {
    return event.dm <= plan.dms().back();
  });
  return make_waterfall(beam.raw(), locate_pulse(*row, beam.raw().shape(), event),
                        beam.cleaning().get());
}

/// Looks for the pulses in the unclipped data, from the strongest down, until a whole round of them
/// is there, and marks the others. Returns the waterfalls of the first candidates that are left.
std::vector<Waterfall> check_pulses(const Beam& beam, PulseClusters& clusters, int threads,
                                    Console& console) {
  const std::vector<PulseCandidate>& candidates = clusters.candidates;
  const Index pulses = std::ranges::count(candidates, false, &PulseCandidate::is_interference);
  std::vector<Waterfall> confirmed;
  std::vector<Index> unconfirmed;
  for (Index first = 0; first < std::min(pulses, kMaxChecked); first += kMaxWaterfalls) {
    std::vector<Waterfall> round(std::min(kMaxWaterfalls, pulses - first));
    parallel_for(std::ssize(round), threads,
                 [&](Index i) { round[i] = read_waterfall(beam, candidates[first + i].peak); });
    for (Index i = 0; i < std::ssize(round); ++i) {
      if (!confirms_event(round[i], beam.plan().pulses->block_samples)) {
        unconfirmed.push_back(first + i);
      } else if (std::ssize(confirmed) < kMaxWaterfalls) {
        confirmed.push_back(std::move(round[i]));
      }
    }
    if (unconfirmed.empty() || unconfirmed.back() < first) {
      break;
    }
  }
  if (!unconfirmed.empty()) {
    mark_unconfirmed(unconfirmed, clusters);
    console.warn(fmt::format(
        "the unclipped data do not show {} of the single pulses, which are listed as unconfirmed; "
        "for a restless baseline, search again with -zerodm or -noclip",
        unconfirmed.size()));
  }
  return confirmed;
}

/// The summary, and then a waterfall for each of the first candidates. Those of `ready` are taken.
std::vector<Figure> make_figures(const Beam& beam, const PulseRecord& record,
                                 std::span<const Waterfall> ready, int threads) {
  const std::vector<PulseCandidate>& candidates = record.clusters.candidates;
  std::vector<Figure> figures(1 + std::min(std::ssize(candidates), kMaxWaterfalls));
  parallel_for(std::ssize(figures), threads, [&](Index rank) {
    if (rank == 0) {
      figures[0] = pulse_summary_figure(record);
      return;
    }
    figures[rank] = waterfall_figure(fmt::format("{}: pulse {}", beam.name(), rank),
                                     rank <= std::ssize(ready)
                                         ? ready[rank - 1]
                                         : read_waterfall(beam, candidates[rank - 1].peak));
  });
  return figures;
}

}  // namespace

PulseReport report_pulses(const Beam& beam, std::span<const TrialResult> trials,
                          const RemovedSamples& removed, const SearchFolder& folder,
                          const SearchOptions& options, const Provenance& provenance) {
  const BeamPlan& plan = beam.plan();
  Console& console = options.tool.console();
  const std::vector<double> dms = plan.dms();
  std::vector<PulseEvent> events;
  Index dropped = 0;
  for (Index trial = 0; trial < plan.trials(); ++trial) {
    events.insert(events.end(), trials[trial].pulses.begin(), trials[trial].pulses.end());
    dropped += trials[trial].dropped_pulses;
  }
  if (dropped > 0) {
    console.warn(fmt::format(
        "the {} weakest single-pulse events are left out; see --pulse-max-events", dropped));
  }
  const ClusterSettings clustering = options.pulses.clustering(beam.sweep_s_per_dm());
  PulseClusters clusters = cluster_pulses(events, dms, clustering);
  const int threads = options.compute.threads();
  const std::vector<Waterfall> waterfalls = removed.clipped > 0
                                                ? check_pulses(beam, clusters, threads, console)
                                                : std::vector<Waterfall>();
  Observation observation = beam.raw().observation();
  if (beam.track()) {
    observation.start = beam.track()->start;
    observation.barycentric = true;
  }
  const PulseRecord record{beam.name(), observation, plan.series_shape(0).duration_s, dms,
                           events,      clusters,    plan.pulses->threshold,          &*plan.pulses,
                           clustering};
  folder.write("pulses.txt", FileKind::other_output, format_pulse_candidates(clusters.candidates));
  folder.write("pulses.json", FileKind::other_output, format_pulse_json(record, provenance));

  const std::vector<Figure> figures = make_figures(beam, record, waterfalls, threads);
  const Path plot_folder = folder.subfolder(kPlotFolder);
  std::vector<FigureFile> plots;
  for (std::size_t rank = 0; rank < figures.size(); ++rank) {
    const std::string name = rank == 0 ? "summary.png" : fmt::format("pulse_{:02}.png", rank);
    plots.push_back({figures[rank], plot_folder / name});
  }
  const std::vector<bool> saved = save_figures(plots, threads, console.warning_handler());
  std::vector<Path> names(plots.size());
  for (std::size_t i = 0; i < plots.size(); ++i) {
    names[i] = saved[i] ? kPlotFolder / plots[i].path.filename() : Path();
  }
  return {std::move(clusters.candidates), names.front(), {names.begin() + 1, names.end()}};
}

}  // namespace stretto
