#include "psrsearch/folding.hpp"

#include <algorithm>

#include "common/options/cleaning_options.hpp"
#include "common/outputs/fold_job.hpp"
#include "stretto/formats/accel/accel_files.hpp"

namespace stretto {
namespace {

constexpr const char* kFoldFolder = "folds";

/// Named as prepfold -accelcand would, and not by rank, so a file is right whatever the sifting.
FoldTarget target_of(const SiftRecord& record, const SiftedCandidate& sifted, const Path& folder) {
  const AccelName name(record.files[sifted.series]);
  const Candidate& candidate = record.original(sifted);
  return FoldTarget::from_search(folder / name.root, name.fold_name(sifted.rank + 1), sifted.dm,
                                 candidate.r, candidate.z, candidate.w,
                                 record.searches[sifted.series].duration_s);
}

FoldNote note_of(const FoldOutcome& outcome) {
  const auto relative = [](const Path& path) {
    return path.empty() ? path : kFoldFolder / path.filename();
  };
  return {.period_s = outcome.period.period_s,
          .period_derivative = outcome.period.pdot,
          .dm = outcome.refined_dm.dm,
          .dm_error = outcome.refined_dm.error,
          .reduced_chi_squared = outcome.reduced_chi,
          .sigma = outcome.sigma,
          .pfd = relative(outcome.pfd),
          .plot = relative(outcome.png)};
}

std::vector<std::optional<FoldNote>> fold_places(const FoldInput& input, const SiftRecord& record,
                                                 std::span<const Index> places,
                                                 const SearchFolder& folder,
                                                 SearchOptions& options) {
  const Path folds = folder.subfolder(kFoldFolder);
  std::vector<FoldTarget> targets;
  for (const Index place : places) {
    targets.push_back(target_of(record, record.result.all[place], folds));
  }
  options.tool.monitor().expect_pipelines(1);
  const FoldReport report = fold_targets(options.compute.resources(), input, targets, {},
                                         options.tool.console().warning_handler());
  std::vector<std::optional<FoldNote>> notes(targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (const FoldOutcome& outcome = report.outcomes[i]; outcome.failure) {
      options.tool.report(outcome.failure, record.name_of(record.result.all[places[i]]));
    } else {
      notes[i] = note_of(outcome);
    }
  }
  return notes;
}

}  // namespace

bool fold_best(const Beam& beam, const RemovedSamples& removed, CandidateList& list,
               const SearchFolder& folder, SearchOptions& options) {
  bool all_folded = true;
  const auto fold = [&](const std::vector<Index>& places, const CleaningPlan* cleaning) {
    if (!places.empty()) {
      const FoldInput input(beam.raw(), cleaning, beam.track());
      const auto folds = fold_places(input, list.record(), places, folder, options);
      all_folded &= std::ranges::all_of(folds, [](const auto& note) { return note.has_value(); });
      list.add_folds(places, folds);
    }
  };
  const Index count = options.run.folds;
  const Index suspects = ceil_div(count, Index{2});
  std::vector<Index> first = list.unfolded(count);
  for (const Index suspect : list.low_dm_suspects(suspects)) {
    if (std::ranges::count(first, suspect) == 0) {
      first.push_back(suspect);
    }
  }
  try {
    fold(first, beam.cleaning().get());
    // Bursts can only pull a DM towards 0, so what is still suspect has nothing to lose by them.
    std::vector<Index> unclipped = list.low_dm_suspects(suspects);
    std::erase_if(unclipped, [&](Index place) {
      return !may_be_clipped(list.record().result.all[place], removed);
    });
    if (!unclipped.empty()) {
      CleaningSettings settings = beam.cleaning_settings();
      settings.clip_sigma = 0.0;
      fold(unclipped, plan_cleaning(beam.raw(), settings).get());
    }
    fold(list.unfolded(count), beam.cleaning().get());  // Those that the other folds moved up.
  } catch (const Error&) {
    options.tool.report(std::current_exception(), beam.raw().path());
    return false;
  }
  return all_folded;
}

}  // namespace stretto
