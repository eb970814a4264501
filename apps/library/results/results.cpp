#include "library/results/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "library/beam/search_directory.hpp"
#include "library/results/report.hpp"
#include "library/results/starting_pars.hpp"
#include "stretto/dedisp/dedisperse.hpp"
#include "stretto/fold/examine_sources.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/candidates/candidate_row.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "stretto/formats/dedisp/dedispersed_files.hpp"
#include "stretto/formats/fold/fold_outputs.hpp"
#include "stretto/formats/orbit/bank_file.hpp"

namespace stretto {
namespace {

constexpr const char* kReportName = "report.html";
constexpr const char* kFoldFolder = "folds";
constexpr const char* kFoldsFailed =
    "some folds failed, so those candidates' periods and DMs are unchecked";

/// Takes the periodic candidates out of `found`. Each series is named as the separate tools would.
CandidateList take_periodic(const Beam& beam, PassResult& found) {
  const BeamPlan& plan = beam.plan();
  const int decimals = distinct_dm_decimals(all_dms(plan.ranges), kDefaultDmDecimals);
  const double sweep_s_per_dm = beam.sweep_s_per_dm();
  const Observation observation = beam.observation();
  std::size_t count = 0;
  for (const auto& [name, section] : found.sections) {
    for (const TrialResult& trial : section.trials) {
      count += trial.candidates.size();
    }
  }
  CandidateList list;
  list.all.reserve(count);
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

/// `unfinished` is as in BeamFacts.
void write_lists(const BeamContext& context, const CandidateList& list,
                 const std::string& unfinished) {
  const Path& directory = context.config.directory;
  const Observation& observation = context.beam.raw().observation();
  const std::optional<RfiMask>& mask = context.beam.cleaning().mask;
  const BeamFacts facts{context.beam.name(), observation.source, observation.beam_arcsec,
                        mask ? std::optional(mask->masked_fraction()) : std::nullopt, unfinished};
  write_bytes(directory / "candidates.json", FileKind::sift_json,
              format_beam_json(list, facts, context.machine.provenance));
  write_bytes(directory / "candidates.csv", FileKind::other_output,
              format_sifted_csv(list, {facts.name, {observation.ra_deg, observation.dec_deg}}));
  write_bytes(directory / "candidates.txt", FileKind::sifted_list, format_sifted_list(list));
}

/// Keeps the one trial that is dedispersed.
struct SeriesCollector : DedispersionSink {
  explicit SeriesCollector(Index length) : samples(length) {}

  void write(Index /*trial*/, Index first_sample, std::span<const float> some) override {
    std::ranges::copy(some, samples.begin() + first_sample);
  }

  std::vector<float> samples;
};

/// Folds a beam's candidates from its raw data, cleaned as they were for the search.
class CandidateFolder {
 public:
  explicit CandidateFolder(const BeamContext& context)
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
    std::vector<std::variant<FoldResult, std::exception_ptr>> results(candidates.size());
    for (auto& [settings, members] : group_by_stretch(candidates, context_.beam.raw().shape())) {
      std::vector<NamedFoldTarget> targets(members.size());
      std::ranges::transform(members, targets.begin(),
                             [&](Index i) { return target_of(*candidates[i]); });
      settings.grid.search_period = settings.grid.search_pdot = settings.grid.search_dm = false;
      context_.machine.main.monitor.expect_pipelines(1);
      FoldedFiles folded = fold_to_files(context_.machine.main, input_, targets, settings, {},
                                         context_.messages.warn);
      for (std::size_t i = 0; i < members.size(); ++i) {
        results[members[i]] = std::move(folded.results[i]);
      }
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (auto* result = std::get_if<FoldResult>(&results[i])) {
        result->dm = candidates[i]->evidence->dm;
        result->dm_error = candidates[i]->evidence->dm_error;
        for (std::string* file : {&result->pfd, &result->plot}) {
          *file = file->empty() ? Path() : kFoldFolder / Path(*file).filename();
        }
      }
    }
    return shared(std::move(results), candidates);
  }

  DedispersedSeries dedisperse_trial(Index trial) const {
    const BeamPlan& plan = context_.beam.plan();
    const DedispersionPlan& range = plan.ranges[plan.range_of(trial)];
    const Index own = trial - plan.trials_of(plan.range_of(trial)).begin;
    SeriesCollector collector(range.output_samples());
    context_.machine.main.monitor.expect_pipelines(1);
    dedisperse(context_.machine.main, range, {own, own + 1}, context_.beam.raw(), collector);
    collector.samples.resize(std::min(range.data_samples(), range.output_samples()));
    return {std::move(collector.samples), range.sample_time_s(), plan.dm(trial)};
  }

 private:
  NamedFoldTarget target_of(const Candidate& candidate) const {
    const AccelName name(candidate.id.file);
    return {target_of_source(candidate, context_.beam.raw().shape().sample_time_s),
            name.fold_name(candidate.id.number),
            make_folder(context_.config.directory / kFoldFolder) / name.root,
            {candidate.known ? describe(*candidate.known) : "", candidate.sightings}};
  }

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
    const CandidateFolder folder(context);
    return list.fold_best({std::bind_front(&CandidateFolder::examine, &folder),
                           std::bind_front(&CandidateFolder::draw, &folder),
                           std::bind_front(&CandidateFolder::dedisperse_trial, &folder)});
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
    lines.emplace_back(kFoldsFailed);
  }
  return lines;
}

std::vector<Detail> describe_list(const BeamContext& context, const PassResult& found,
                                  const BeamList& list) {
  std::vector<Detail> details = {{"Sifting", summarise(list.candidates())}};
  if (const double sigma = list.candidates().settings.min_search_sigma; sigma > 0.0) {
    details.push_back(
        {"Listed from", fmt::format("sigma {:g} in the search; weaker ones may be noise", sigma)});
  }
  context.messages.note(details.front().value);
  if (const std::optional<std::string> best = list.describe_best_left_out()) {
    details.push_back({"Best left out", *best});
    context.messages.note("the best left out is " + *best);
  }
  details.push_back({"Searched on", found.device});
  details.push_back({"Version", "Stretto " + context.machine.provenance.version});
  return details;
}

}  // namespace

BeamResult write_results(const BeamContext& context, PassResult found, PulseLister* pulses,
                         const Path& mask_plot, Monitor& timer) {
  const auto& [config, machine, messages, beam] = context;
  const Path report_path = config.directory / kReportName;
  std::vector<StepTime> times = timer.times();
  add_times(times, found.times);
  timer.clear_times();

  BeamList list = timer.time("sift", [&] {
    return BeamList(context.beam.plan(), take_periodic(context.beam, found), context.config.list,
                    context.machine.main.threads);
  });
  // If this run ends early, an earlier one's report must not pass for that of the new lists.
  remove_file(report_path, FileKind::other_output);
  // The lists are written before the folds too, so that they outlast any failure there.
  timer.time("write", [&] {
    write_lists(context, list.candidates(),
                "its candidates are not folded: it has stopped, or is still running");
  });
  std::optional<PulseWriter> pulse_writer;
  if (pulses != nullptr) {
    pulse_writer.emplace(context, *pulses);
  }
  const bool all_folded =
      config.list.folds == 0 || timer.time("fold", [&] { return fold_best(context, list); });
  ReportNotes notes{cautions(beam, all_folded), describe_list(context, found, list), found.removed,
                    mask_plot};
  CandidateList periodic = std::move(list).take();

  PulseReport pulse_report;
  if (pulse_writer) {
    timer.time("write", [&] {
      write_lists(context, periodic,
                  "its single pulses are not listed: it has stopped, or is still running");
    });
    pulse_report = timer.time("list pulses", [&] { return pulse_writer->finish(periodic); });
    notes.pulses = &pulse_report;
  }
  timer.time("write", [&] {
    if (const OrbitBank* bank = beam.orbit_bank()) {
      write_bytes(config.directory / "orbits.bank", FileKind::orbit_bank, format_bank(*bank));
    }
    write_starting_pars(context, periodic);
    write_lists(context, periodic, all_folded ? "" : kFoldsFailed);
  });
  std::ranges::for_each(notes.cautions, messages.warn);
  add_times(times, timer.times());
  notes.times = std::move(times);
  write_bytes(report_path, FileKind::other_output, format_report(context, notes));
  return {std::move(periodic), std::move(pulse_report.candidates), report_path};
}

}  // namespace stretto
