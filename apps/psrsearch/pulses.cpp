#include "psrsearch/pulses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "stretto/formats/pulse_figures.hpp"
#include "stretto/parallel.hpp"

namespace stretto {
namespace {

constexpr const char* kPlotFolder = "pulses";
constexpr Index kMostWaterfalls = 10;

/// Returns the name, or nothing if the plot could not be made.
Path save_plot(const Figure& figure, const SearchFolder& folder, const std::string& name,
               Console& console) {
  return save_figure(figure, folder.subfolder(kPlotFolder) / name, console.warning_handler())
             ? Path(kPlotFolder) / name
             : Path();
}

std::vector<Path> plot_waterfalls(const Beam& beam, std::span<const PulseCandidate> candidates,
                                  const SearchFolder& folder, const SearchOptions& options) {
  const std::vector<DedispersionPlan>& rows = beam.plan().rows;
  std::vector<Path> plots(std::min(std::ssize(candidates), kMostWaterfalls));
  std::vector<Figure> figures(plots.size());
  parallel_for(std::ssize(plots), options.compute.threads(), [&](Index i) {
    const PulseEvent& peak = candidates[i].peak;
    const auto row = std::find_if(rows.begin(), rows.end() - 1, [&](const DedispersionPlan& plan) {
      return peak.dm <= plan.dms().back();
    });
    const RawPulse pulse = locate_pulse(*row, beam.raw().shape(), peak);
    figures[i] = waterfall_figure(fmt::format("{}: pulse {}", beam.name(), i + 1),
                                  make_waterfall(beam.raw(), pulse, beam.cleaning().get()));
  });
  for (std::size_t i = 0; i < plots.size(); ++i) {
    plots[i] = save_plot(figures[i], folder, fmt::format("pulse_{:02}.png", i + 1),
                         options.tool.console());
  }
  return plots;
}

}  // namespace

PulseReport report_pulses(const Beam& beam, std::span<const TrialResult> trials,
                          const SearchFolder& folder, const SearchOptions& options,
                          const Provenance& provenance) {
  const BeamPlan& plan = beam.plan();
  Console& console = options.tool.console();
  std::vector<double> dms;
  std::vector<PulseEvent> events;
  Index dropped = 0;
  for (Index trial = 0; trial < plan.trials(); ++trial) {
    dms.push_back(plan.dm(trial));
    events.insert(events.end(), trials[trial].pulses.begin(), trials[trial].pulses.end());
    dropped += trials[trial].dropped_pulses;
  }
  if (dropped > 0) {
    console.warn(fmt::format(
        "the {} weakest single-pulse events are left out; see --pulse-max-events", dropped));
  }
  const ClusterSettings clustering = options.pulses.clustering(beam.sweep_s_per_dm());
  PulseClusters clusters = cluster_pulses(events, dms, clustering);
  Observation observation = beam.raw().observation();
  if (beam.track()) {
    observation.start = beam.track()->start;
    observation.barycentric = true;
  }
  const PulseRecord record{beam.name(), observation, plan.series_shape(0).duration_s, dms,
                           events,      clusters,    plan.pulses->threshold,          &*plan.pulses,
                           clustering};
  folder.write("pulses.txt", format_pulse_candidates(clusters.candidates));
  folder.write("pulses.json", format_pulse_json(record, provenance));

  PulseReport report;
  report.summary_plot = save_plot(pulse_summary_figure(record), folder, "summary.png", console);
  report.waterfalls = plot_waterfalls(beam, clusters.candidates, folder, options);
  report.candidates = std::move(clusters.candidates);
  return report;
}

}  // namespace stretto
