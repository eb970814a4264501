#include "psrsearch/folding.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/fold_job.hpp"

namespace stretto {
namespace {

constexpr const char* kFoldFolder = "folds";

/// Named as prepfold -accelcand would, and not by rank, so a file is right whatever the sifting.
FoldTarget target_of(const SiftRecord& record, const SiftedCandidate& sifted, const Path& folder) {
  const std::string accel = record.files[sifted.series];
  const Candidate& candidate = record.original(sifted);
  const std::size_t end_of_root = accel.rfind("_ACCEL_");
  const bool has_jerk = accel.find("_JERK_", end_of_root) != std::string::npos;
  return FoldTarget::from_search(
      folder / accel.substr(0, end_of_root),
      fmt::format("{}_Cand_{}", has_jerk ? "JERK" : "ACCEL", sifted.rank + 1), sifted.dm,
      candidate.r, candidate.z, candidate.w, record.searches[sifted.series].duration_s);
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

}  // namespace

std::vector<std::optional<FoldNote>> fold_best(const Beam& beam, const SiftRecord& record,
                                               const SearchFolder& folder, SearchOptions& options) {
  const std::span<const Index> kept = record.result.kept;
  const Path folds = folder.subfolder(kFoldFolder);
  std::vector<FoldTarget> targets;
  for (const Index place : kept.first(std::min<std::size_t>(kept.size(), options.run.folds))) {
    targets.push_back(target_of(record, record.result.all[place], folds));
  }
  options.tool.monitor().expect_pipelines(1);
  const FoldReport report =
      fold_targets(options.compute.resources(), {beam.raw(), beam.cleaning().get(), beam.track()},
                   targets, {}, options.tool.console().warning_handler());
  std::vector<std::optional<FoldNote>> notes(targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (const FoldOutcome& outcome = report.outcomes[i]; outcome.failure) {
      options.tool.report(outcome.failure, record.name_of(record.result.all[kept[i]]));
    } else {
      notes[i] = note_of(outcome);
    }
  }
  return notes;
}

}  // namespace stretto
