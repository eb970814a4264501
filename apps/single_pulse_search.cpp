// single_pulse_search: finds single pulses in dedispersed series, clusters them and plots them.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "common/cli/compute.hpp"
#include "common/options/pulse_options.hpp"
#include "single_pulse_search/arguments.hpp"
#include "single_pulse_search/trials.hpp"
#include "stretto/formats/single_pulse/pulse_figures.hpp"
#include "stretto/formats/single_pulse/pulse_files.hpp"

namespace stretto {
namespace {

constexpr std::size_t kPrintedCandidates = 10;

struct OutputOptions {
  std::string root;
  bool no_plot = false;
  double start_s = 0.0;
  double end_s = 1e9;

  void declare(CommandLine& line) {
    line.section("Output");
    line.option("o", root, "Root of the plot and the candidates [the first input, up to _DM]");
    line.flag("noplot", no_plot, "Draw no plot (or -p)");
    line.option("start", start_s, {0, 1e12}, "Plot from this time, in seconds");
    line.option("end", end_s, {0, 1e12}, "Plot up to this time");
    line.abbreviate("start", 's');
    line.abbreviate("end", 'e');
    line.refuse({"xwin"}, "there is no window; open the .png");
    line.refuse({"gzip"}, "run gzip on the .singlepulse files afterwards");
  }

  void validate() const {
    if (start_s >= end_s) {
      throw UsageError("--start must be before --end");
    }
  }
};

/// The events of all the trial DMs, treated as one observation.
struct CombinedTrials {
  Observation observation;
  double duration_s = 0.0;
  double sweep_s_per_dm = 0.0;
  std::vector<double> dms;
  std::vector<PulseEvent> events;
};

/// Returns whether two series start too far apart to be from one observation. Their starts may
/// differ by a dispersion delay.
bool is_other_epoch(const Inf& a, const Inf& b) {
  constexpr double kLongestDelay_s = 60.0;
  return std::abs(a.observation.start.seconds_since(b.observation.start)) >
         std::max(kLongestDelay_s, 0.5 * a.duration_s());
}

/// Says which two inputs are of different sources or start at different times, if any are.
std::optional<std::string> find_mixture(std::span<const PulseTrial> trials) {
  const PulseTrial* first = nullptr;
  for (const PulseTrial& trial : trials) {
    if (!trial.inf) {
      continue;
    }
    first = first != nullptr ? first : &trial;
    const bool is_other_source = trial.inf->observation.source != first->inf->observation.source;
    if (is_other_source || is_other_epoch(*first->inf, *trial.inf)) {
      return fmt::format("{} and {} {}, so their pulses are not put on one list",
                         first->path.string(), trial.path.string(),
                         is_other_source ? "are of different sources" : "start at different times");
    }
  }
  return std::nullopt;
}

CombinedTrials gather(std::vector<PulseTrial> trials, Console& console) {
  CombinedTrials all;
  const auto described =
      std::ranges::find_if(trials, [](const PulseTrial& trial) { return trial.inf.has_value(); });
  if (described == trials.end()) {
    console.note("no input has an .inf, so a bright pulse may be listed again at a distant DM");
  } else {
    all.observation = described->inf->observation;
    all.sweep_s_per_dm = described->inf->sweep_s_per_dm();
  }
  std::set<double> dms;
  for (PulseTrial& trial : trials) {
    if (trial.inf) {
      dms.insert(trial.inf->dm());
      all.duration_s = std::max(all.duration_s, trial.inf->duration_s());
    }
    for (const PulseEvent& event : std::exchange(trial.events, {})) {
      dms.insert(event.dm);
      all.events.push_back(event);
    }
  }
  all.dms.assign(dms.begin(), dms.end());
  return all;
}

/// Returns PRESTO's default root: the name up to "_DM", or else the name without its suffix.
std::string default_root(const Path& input) {
  const std::string stem = input.stem();
  return input.parent_path() / stem.substr(0, stem.find("_DM"));
}

void write_candidates(const PulseRecord& record, const Provenance& provenance,
                      const std::string& stem) {
  write_bytes(stem + ".txt", FileKind::other_output,
              format_pulse_candidates(record.clusters.candidates));
  write_bytes(stem + ".json", FileKind::other_output, format_pulse_json(record, provenance));
}

void plot(const Figure& figure, const std::string& stem, const WarningHandler& warn) {
  for (const Path path : {stem + ".ps", stem + ".png"}) {
    if (!save_figure(figure, path, warn)) {
      discard_plot(path);
    }
  }
}

void print_summary(const PulseRecord& record, Console& console) {
  const std::span candidates(record.clusters.candidates);
  console.print(fmt::format("DM trials: {}; events: {}; candidates: {}\n", record.trial_dms.size(),
                            record.events.size(), candidates.size()));
  if (!candidates.empty()) {
    console.print(
        format_pulse_candidates(candidates.first(std::min(candidates.size(), kPrintedCandidates))));
  }
}

void warn_of_search_options(Tool& tool) {
  for (const char* name : {"maxwidth", "fast", "nobadblocks", "max-events", "wide"}) {
    if (tool.command_line().given(name)) {
      tool.console().warn(fmt::format("--{} has no effect, as no series is searched", name));
    }
  }
}

void run(Tool& tool) {
  InputOptions input_options(tool.command_line());
  PulseOptions options(tool.command_line(), PulseOptions::Names::presto);
  OutputOptions output;
  output.declare(tool.command_line());
  Compute compute(tool);
  tool.parse();

  const PulseSettings settings = options.settings();
  output.validate();
  const std::vector<Path> paths = input_options.paths();
  const PulseInputs inputs = sort_inputs(tool, paths);
  const bool searches = !inputs.series.empty();
  std::vector<PulseTrial> trials;
  if (searches) {
    compute.prefer_cpu_if_small(inputs.series);
    trials = search_series(tool, compute.resources(), settings, inputs.series);
  } else {
    warn_of_search_options(tool);
  }
  std::ranges::move(read_lists(tool, inputs.lists, settings.threshold), std::back_inserter(trials));
  if (trials.empty()) {
    return;
  }

  if (const std::optional<std::string> mixture = find_mixture(trials)) {
    // With -p and no -o, scripts want only the .singlepulse file of each series.
    if (searches && output.no_plot && output.root.empty()) {
      tool.console().note(*mixture);
      return;
    }
    throw InputError(*mixture);
  }
  const std::string root = output.root.empty() ? default_root(trials.front().path) : output.root;
  const CombinedTrials all = gather(std::move(trials), tool.console());
  const ClusterSettings clustering = options.clustering(all.sweep_s_per_dm);
  const PulseClusters clusters = cluster_pulses(all.events, all.dms, clustering);
  const PulseRecord record{Path(root).filename(),
                           all.observation,
                           all.duration_s,
                           all.dms,
                           all.events,
                           clusters,
                           settings.threshold,
                           searches ? &settings : nullptr,
                           clustering};
  const std::string stem = root + "_singlepulse";
  // Scripts run one -p call for each DM in parallel. Such calls write no candidate list, because
  // they would all write the same file.
  if (const bool is_one_dm_of_many =
          output.no_plot && searches && paths.size() == 1 && output.root.empty();
      !is_one_dm_of_many) {
    write_candidates(record, searches ? compute.provenance() : tool.provenance(), stem);
  }
  if (!output.no_plot) {
    plot(pulse_summary_figure(record, output.start_s, output.end_s), stem,
         tool.console().warning_handler());
  }
  print_summary(record, tool.console());
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  std::vector<std::string> words = stretto::expand_abbreviations({argv, argv + argc});
  std::vector<char*> arguments(words.size());
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  return stretto::Tool::main(static_cast<int>(arguments.size()), arguments.data(),
                             "single_pulse_search", "Search dedispersed series for single pulses",
                             stretto::run);
}
