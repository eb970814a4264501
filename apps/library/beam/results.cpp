#include "library/beam/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <future>
#include <system_error>
#include <utility>

#include "library/beam/description.hpp"
#include "library/beam/pulse_results.hpp"
#include "library/beam/search_directory.hpp"
#include "stretto/base/parallel.hpp"
#include "stretto/fold/examine_sources.hpp"
#include "stretto/formats/beam/beam_report.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/dedisp/dedispersed_files.hpp"
#include "stretto/formats/fold/fold_outputs.hpp"

namespace stretto {
namespace {

constexpr const char* kReportName = "report.html";
constexpr const char* kFoldFolder = "folds";

/// Takes the periodic candidates out of `found`. Each series is named as the separate tools would.
CandidateList take_periodic(const Beam& beam, PassResult& found) {
  const BeamPlan& plan = beam.plan();
  const int decimals = distinct_dm_decimals(all_dms(plan.ranges), kDefaultDmDecimals);
  const double sweep_s_per_dm = beam.sweep_s_per_dm();
  const Observation observation = beam.observation();
  CandidateList list;
  for (const PeriodicSearch* search : plan.searches_of<PeriodicSearch>()) {
    auto result = found.sections.at(search->method().name).trials.begin();
    for (const DedispersionPlan& range : plan.ranges) {
      for (Index trial = 0; trial < range.trials(); ++trial) {
        const double dm = range.dms()[trial];
        SearchedSeries series =
            searched_series(observation, dm, series_shape(range).duration_s, sweep_s_per_dm);
        series.sample_time_s = range.sample_time_s();
        series.stretch.epoch = range.barycentric_start(trial).value_or(observation.start);
        series.file = dm_root(beam.name(), dm, decimals) + search->file_suffix();
        list.add(std::move(series), std::move((result++)->candidates));
      }
    }
  }
  return list;
}

void write_lists(const BeamContext& context, const CandidateList& list) {
  const Path& directory = context.config.directory;
  write_bytes(directory / "candidates.json", FileKind::sift_json,
              format_beam_json(list, context.machine.provenance));
  write_bytes(directory / "candidates.csv", FileKind::other_output, format_sifted_csv(list));
  write_bytes(directory / "candidates.txt", FileKind::sifted_list, format_sifted_list(list));
}

/// Folds a beam's candidates from its raw data, cleaned as they were for the search.
class BeamFolder {
 public:
  explicit BeamFolder(const BeamContext& context)
      : context_(context),
        cleaning_(context.beam.plan().ranges.front().cleaning()),
        input_(context.beam.raw(), cleaning_, context.beam.track()) {}

  std::vector<std::shared_ptr<const SourceEvidence>> examine(
      SourceFolder::Candidates candidates, SourceFolder::Candidates settled) const {
    return shared(examine_sources(context_.machine.main, input_.data, candidates, settled,
                                  context_.config.list.sifting.low_dm),
                  candidates);
  }

  /// A fold is named as by prepfold -accelcand, and not by rank, so it stays true whatever the
  /// sifting. It is made at the source's period and DM, which it does not search again.
  std::vector<std::shared_ptr<const FoldResult>> draw(
      std::span<const Candidate* const> candidates) const {
    const Path folder = make_folder(context_.config.directory / kFoldFolder);
    std::vector<NamedFoldTarget> targets;
    for (const Candidate* candidate : candidates) {
      const AccelName name(candidate->id.file);
      targets.push_back({target_of_source(*candidate, context_.beam.raw().shape().sample_time_s),
                         name.fold_name(candidate->id.number), folder / name.root});
    }
    FoldSettings settings;
    settings.grid.search_period = settings.grid.search_pdot = settings.grid.search_dm = false;
    context_.machine.main.monitor.expect_pipelines(1);
    FoldedFiles folded =
        fold_to_files(context_.machine.main, input_, targets, settings, {}, context_.messages.warn);
    for (std::size_t i = 0; i < targets.size(); ++i) {
      if (auto* result = std::get_if<FoldResult>(&folded.results[i])) {
        result->dm = candidates[i]->evidence->dm;
        result->dm_error = candidates[i]->evidence->dm_error;
        for (std::string* file : {&result->pfd, &result->plot}) {
          *file = file->empty() ? Path() : kFoldFolder / Path(*file).filename();
        }
      }
    }
    return shared(std::move(folded.results), candidates);
  }

 private:
  /// Reports the failures, which become null.
  template <class Result>
  std::vector<std::shared_ptr<const Result>> shared(
      std::vector<std::variant<Result, std::exception_ptr>> outcomes,
      std::span<const Candidate* const> candidates) const {
    std::vector<std::shared_ptr<const Result>> results(outcomes.size());
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      if (auto* result = std::get_if<Result>(&outcomes[i])) {
        results[i] = std::make_shared<const Result>(std::move(*result));
      } else {
        context_.messages.fail(std::get<std::exception_ptr>(outcomes[i]),
                               name_of(candidates[i]->id));
      }
    }
    return results;
  }

  const BeamContext& context_;
  const CleaningPlan* cleaning_;
  FoldInput input_;
};

/// Returns whether all folds succeeded.
bool fold_best(const BeamContext& context, BeamList& list) {
  try {
    const BeamFolder folder(context);
    return list.fold_best({std::bind_front(&BeamFolder::examine, &folder),
                           std::bind_front(&BeamFolder::draw, &folder)});
  } catch (const Error&) {
    context.messages.fail(std::current_exception(), context.beam.raw().path());
    return false;
  }
}

std::vector<std::string> cautions(const Beam& beam, bool all_folded) {
  constexpr double kHeavyMasking = 0.5;
  std::vector<std::string> lines;
  if (const auto& mask = beam.cleaning().mask; mask && mask->masked_fraction() > kHeavyMasking) {
    lines.push_back(fmt::format("the mask takes {:.0f}% of the data, so pulsars may be missed",
                                100.0 * mask->masked_fraction()));
  }
  if (!all_folded) {
    lines.emplace_back("some folds failed, so those candidates' periods and DMs are unchecked");
  }
  return lines;
}

void describe(const BeamContext& context, const PassResult& found, BeamReport& report) {
  const Provenance& provenance = context.machine.provenance;
  report.observation = describe_observation(context.beam.raw());
  report.search = describe_search(context.beam);
  if (const double sigma = report.list.settings.min_search_sigma; sigma > 0.0) {
    report.search.push_back(
        {"Listed from", fmt::format("sigma {:g} in the search; weaker ones may be noise", sigma)});
  }
  report.search.push_back({"Searched on", found.device});
  report.search.push_back({"Version", "Stretto " + provenance.version});
  report.cleaning = describe_cleaning(context.beam);
  if (found.removed.read > 0) {
    report.cleaning.push_back({"Replaced", describe_removed(found.removed)});
  }
  std::error_code unknown;
  const Path current = std::filesystem::current_path(unknown);
  report.command = (unknown ? "" : shell_command({"cd", current}) + "\n") +
                   whole_search_command(provenance.command);
}

}  // namespace

BeamResult write_results(const BeamContext& context, PassResult found, const Path& mask_plot,
                         Monitor& timer) {
  const auto& [config, machine, messages, beam] = context;
  const Path report_path = config.directory / kReportName;
  std::vector<StepTime> times = timer.times();
  add_times(times, found.times);
  timer.clear_times();

  // Sifting and folding leave most threads idle beside a GPU, so the single pulses are listed
  // meanwhile.
  const bool has_idle_threads = !machine.main.backend.info().is_host && machine.main.threads > 1;
  const auto pulse_searches = beam.plan().searches_of<SinglePulseSearch>();
  std::future<PulseList> pulses;
  for (const SinglePulseSearch* search : pulse_searches) {
    pulses = std::async(has_idle_threads ? std::launch::async : std::launch::deferred, [&, search] {
      if (has_idle_threads) {
        unbind_thread();
      }
      return list_pulses(context, *search, found);
    });
  }
  BeamList list = timer.time("sift", [&] {
    return BeamList(context.beam.plan(), take_periodic(context.beam, found), context.config.list);
  });
  // If this run ends early, an earlier one's report must not pass for that of the new lists.
  remove_file(report_path, FileKind::other_output);
  // The lists are written before the folds too, so that they outlast any failure there.
  timer.time("write", [&] { write_lists(context, list.candidates()); });
  bool all_folded = true;
  if (config.list.folds > 0) {
    all_folded = timer.time("fold", [&] { return fold_best(context, list); });
    timer.time("write", [&] { write_lists(context, list.candidates()); });
  }

  BeamReport report{beam.name(), config.directory, list.candidates()};
  if (pulses.valid()) {
    report.pulses = timer.time("list pulses", [&] {
      return write_pulse_results(context, *pulse_searches.front(), pulses.get(), list.candidates());
    });
  }
  describe(context, found, report);
  report.mask_plot =
      is_present(mask_plot) ? mask_plot.lexically_relative(config.directory) : Path();
  report.cautions = cautions(beam, all_folded);
  messages.note(summarise(report.list));
  if (const std::optional<std::string> best = list.describe_best_left_out()) {
    report.search.push_back({"Best left out", *best});
    messages.note("the best left out is " + *best);
  }
  std::ranges::for_each(report.cautions, messages.warn);
  add_times(times, timer.times());
  report.times = std::move(times);
  write_bytes(report_path, FileKind::other_output, format_beam_report(report, messages.warn));
  return {std::move(list).take(), std::move(report.pulses).value_or(PulseReport{}).candidates,
          report_path};
}

}  // namespace stretto
