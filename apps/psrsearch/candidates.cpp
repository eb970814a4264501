#include "psrsearch/candidates.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "stretto/false_alarms.hpp"
#include "stretto/formats/accel_files.hpp"
#include "stretto/formats/dedispersed_files.hpp"

namespace stretto {
namespace {

constexpr int kUsualDmDecimals = 2;

FalseAlarms whole_search(const Beam& beam) {
  const BeamPlan& plan = beam.plan();
  FalseAlarms alarms;
  for (Index index = 0; index < std::ssize(plan.rows); ++index) {
    const DedispersionPlan& row = plan.rows[index];
    const double step = row.trials() > 1 ? row.dms()[1] - row.dms()[0] : 0.0;
    alarms +=
        FalseAlarms(search_extent(plan.search_plan(index), true),
                    dm_trials(row.trials(), step, beam.sweep_s_per_dm(), row.sample_time_s()));
  }
  return alarms;
}

/// In hundredths, so that a person can hand it to sift.
double sigma_for(const FalseAlarms& alarms, double count) {
  int hundredths = 0;
  while (alarms.expected(hundredths / 100.0) > count) {
    ++hundredths;
  }
  return hundredths / 100.0;
}

std::vector<Path> accel_names(const Beam& beam) {
  std::vector<double> dms;
  for (const DedispersionPlan& row : beam.plan().rows) {
    dms.insert(dms.end(), row.dms().begin(), row.dms().end());
  }
  const int decimals = distinct_dm_decimals(dms, kUsualDmDecimals);
  std::vector<Path> names;
  names.reserve(dms.size());
  for (const double dm : dms) {
    names.push_back(accel_path(dm_root(beam.name(), dm, decimals) + ".dat", beam.plan().search));
  }
  return names;
}

}  // namespace

ListSettings::ListSettings(const SearchOptions& options)
    : sifting(options.sifting.settings()), known(options.sifting.known_pulsars()) {
  const CommandLine& line = options.tool.command_line();
  if (line.given("noise-limit") || !(line.given("sigma") || line.given("min-search-sigma"))) {
    noise_limit = options.run.noise_limit;
  }
}

CandidateList::CandidateList(const Beam& beam, std::span<TrialResult> trials,
                             const ListSettings& settings)
    : names_(accel_names(beam)), settings_(settings.sifting) {
  const BeamPlan& plan = beam.plan();
  const Observation& observation = beam.raw().observation();
  const double sweep_s_per_dm = beam.sweep_s_per_dm();
  for (Index trial = 0; trial < plan.trials(); ++trial) {
    searches_.push_back({plan.dm(trial), plan.series_shape(plan.row_of(trial)).duration_s,
                         sweep_s_per_dm, std::move(trials[trial].candidates),
                         SkyPosition{observation.ra_deg, observation.dec_deg}});
  }
  const FalseAlarms alarms = whole_search(beam);
  if (settings.noise_limit) {
    settings_.min_search_sigma = sigma_for(alarms, *settings.noise_limit);
  }
  result_ = sift(searches_, settings_);
  notes_ = label_known(settings.known, searches_, result_);
  for (std::size_t i = 0; i < notes_.size(); ++i) {
    notes_[i].expected_noise = alarms.expected(result_.all[result_.kept[i]].best_search_sigma);
  }
}

void CandidateList::add_folds(const std::vector<std::optional<FoldNote>>& folds) {
  std::vector<std::pair<Index, CandidateNotes>> entries;
  for (std::size_t i = 0; i < notes_.size(); ++i) {
    if (i < folds.size() && folds[i]) {
      notes_[i].fold = folds[i];
      result_.all[result_.kept[i]].near_dm_zero |=
          is_near_dm_zero(folds[i]->dm, folds[i]->dm_error, settings_);
    }
    entries.emplace_back(result_.kept[i], std::move(notes_[i]));
  }
  std::stable_partition(entries.begin(), entries.end(), [this](const auto& entry) {
    return !result_.all[entry.first].near_dm_zero;
  });
  for (std::size_t i = 0; i < notes_.size(); ++i) {
    std::tie(result_.kept[i], notes_[i]) = std::move(entries[i]);
  }
}

}  // namespace stretto
