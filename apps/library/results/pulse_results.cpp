#include "library/results/pulse_results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "library/beam/search_directory.hpp"
#include "stretto/base/parallel.hpp"
#include "stretto/formats/single_pulse/pulse_figures.hpp"
#include "stretto/formats/survey/beam_folder.hpp"

namespace stretto {
namespace {

constexpr std::size_t kMaxPages = 100;
constexpr Index kMaxPagesOfSource = 10;

/// The indices of the bursts that get a page.
std::vector<Index> choose_pages(std::span<const Candidate> pulses) {
  std::map<int, Index> pages_of_source;
  std::vector<Index> chosen;
  for (Index i = 0; i < std::ssize(pulses) && chosen.size() < kMaxPages; ++i) {
    if (is_burst(pulses[i]) && pages_of_source[pulses[i].pulse().source]++ < kMaxPagesOfSource) {
      chosen.push_back(i);
    }
  }
  return chosen;
}

void draw(const BeamContext& context, PulseLister& lister, const PulseRecord& record,
          PulseReport& report) {
  const int threads = context.machine.main.threads;
  const std::vector<Candidate>& pulses = record.clusters.candidates;
  const std::vector<Index> chosen = choose_pages(pulses);
  std::vector<const Candidate*> bursts(chosen.size());
  std::ranges::transform(chosen, bursts.begin(), [&](Index i) { return &pulses[i]; });
  const std::vector<Waterfall> waterfalls = lister.read_waterfalls(bursts);

  std::vector<Figure> figures(chosen.size() + 1);
  parallel_for(std::ssize(figures), threads, [&](Index i) {
    figures[i] =
        i == std::ssize(chosen)
            ? pulse_summary_figure(record)
            : waterfall_figure(fmt::format("{}: pulse {}", record.name, chosen[i] + 1),
                               fmt::format("MJD {}, {}, at {:.3f} MHz",
                                           format_arrival(*record.bursts, *bursts[i]),
                                           frame_of(*record.bursts), record.bursts->top_mhz),
                               waterfalls[i]);
  });
  const Path& directory = context.config.directory;
  const Path summary = burst_page_name(1).replace_filename("summary.png");
  make_folder(directory / summary.parent_path());
  std::vector<FigureFile> files;
  files.reserve(figures.size());
  for (std::size_t i = 0; i < figures.size(); ++i) {
    files.push_back(
        {figures[i], directory / (i == chosen.size() ? summary : burst_page_name(chosen[i] + 1))});
  }
  if (save_figures(files, threads, context.messages.warn).back()) {
    report.summary_plot = summary;
  }
}

}  // namespace

PulseReport write_pulse_results(const BeamContext& context, PulseLister& lister,
                                const CandidateList& pulsars) {
  const SinglePulseSearch& search = lister.search();
  PulseList list = lister.take();
  if (list.dropped_events > 0) {
    context.messages.warn(
        fmt::format("the {} weakest single-pulse events are left out; see --pulse-max-events",
                    list.dropped_events));
  }
  const std::vector<BurstSource> sources = group_bursts(list.clusters.candidates, pulsars.kept());
  PulseReport report{
      {},
      fmt::format("{:.1f}% of the time was searched, with {:.1f}% of the band on average.",
                  100.0 * list.time_share, 100.0 * list.band_share)};
  const Beam& beam = context.beam;
  const std::vector<DedispersionPlan>& ranges = beam.plan().ranges;
  const BurstRecord bursts{beam.raw().observation().start,
                           beam.raw().observation().barycentric,
                           beam.raw().shape().freq_mhz.back(),
                           list.time_share,
                           list.band_share,
                           sources};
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
                           list.clustering,
                           &bursts};
  const Path& directory = context.config.directory;
  write_bytes(directory / "pulses.txt", FileKind::other_output,
              format_pulse_candidates(list.clusters.candidates, &bursts));
  write_bytes(directory / "pulses.json", FileKind::other_output,
              format_pulse_json(record, context.machine.provenance));
  draw(context, lister, record, report);
  report.candidates = std::move(list.clusters.candidates);
  return report;
}

}  // namespace stretto
