#include "psrsearch/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "stretto/formats/accel/accel_files.hpp"
#include "stretto/formats/dedisp/dedispersed_files.hpp"

namespace stretto {
namespace {

/// The best of a fold's grid reaches this in noise, so a weaker fold cannot vouch for a DM.
constexpr double kMinTrustedFoldSigma = 6.0;
/// A candidate of which noise would give more is not worth a mention.
constexpr double kMaxNoiseToMention = 0.3;
constexpr double kMaxNoiseWithFewHits = 0.01;

/// The noise that reaches the list.
FalseAlarms whole_search(const Beam& beam, SiftSettings sifting) {
  const BeamPlan& plan = beam.plan();
  sifting.min_hits = static_cast<int>(std::min<Index>(sifting.min_hits, plan.trials()));
  FalseAlarms alarms;
  for (Index index = 0; index < std::ssize(plan.rows); ++index) {
    const DedispersionPlan& row = plan.rows[index];
    const double step = row.trials() > 1 ? row.dms()[1] - row.dms()[0] : 0.0;
    alarms += FalseAlarms(search_extent(plan.search_plan(index), true),
                          dm_trials(row.trials(), step, beam.sweep_s_per_dm(), row.sample_time_s()),
                          &sifting);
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
  const std::vector<double> dms = beam.plan().dms();
  const int decimals = distinct_dm_decimals(dms, kDefaultDmDecimals);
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

bool may_be_clipped(const SiftedCandidate& sifted, const RemovedSamples& removed) {
  constexpr double kBrightSigma = 30.0;
  constexpr double kMinClippedFraction = 0.005;
  return sifted.best_search_sigma > kBrightSigma &&
         static_cast<double>(removed.clipped) >
             kMinClippedFraction * static_cast<double>(removed.read);
}

CandidateList::CandidateList(const Beam& beam, std::span<TrialResult> trials,
                             const ListSettings& settings)
    : beam_(beam), known_(settings.known), names_(accel_names(beam)), settings_(settings.sifting) {
  const BeamPlan& plan = beam.plan();
  const Observation& observation = beam.raw().observation();
  const double sweep_s_per_dm = beam.sweep_s_per_dm();
  for (Index trial = 0; trial < plan.trials(); ++trial) {
    searches_.push_back({plan.dm(trial), plan.series_shape(plan.row_of(trial)).duration_s,
                         sweep_s_per_dm, std::move(trials[trial].candidates),
                         SkyPosition{observation.ra_deg, observation.dec_deg},
                         beam.is_barycentric()});
  }
  if (settings.noise_limit) {
    // In a short observation, the baseline gives "periods" that do not even repeat.
    settings_.max_period_s =
        std::min(settings_.max_period_s,
                 std::max(0.5 * searches_.front().duration_s, 2.0 * settings_.min_period_s));
  }
  alarms_ = whole_search(beam, settings_);
  if (settings.noise_limit) {
    settings_.min_search_sigma = sigma_for(alarms_, *settings.noise_limit);
  }
  sift_and_label();
}

void CandidateList::sift_and_label() {
  std::vector<MeasuredDm> measured;
  for (const auto& [place, fold] : folds_) {
    if (fold && (fold->sigma > kMinTrustedFoldSigma || fold->dm <= settings_.low_dm)) {
      measured.push_back({place, fold->dm, fold->dm_error});
    }
  }
  result_ = sift(searches_, settings_, measured);
  notes_ = label_known(known_, searches_, result_);
  for (std::size_t i = 0; i < notes_.size(); ++i) {
    const Index place = result_.kept[i];
    notes_[i].expected_noise = alarms_.expected(result_.all[place].best_search_sigma);
    if (const auto fold = folds_.find(place); fold != folds_.end()) {
      notes_[i].fold = fold->second;
    }
  }
}

std::vector<Index> CandidateList::unfolded(Index count) const {
  std::vector<Index> places(result_.kept.begin(),
                            result_.kept.begin() + std::min(count, std::ssize(result_.kept)));
  std::erase_if(places, [this](Index place) { return folds_.contains(place); });
  return places;
}

std::vector<Index> CandidateList::low_dm_suspects(Index count) const {
  std::vector<Index> places;
  for (Index place = 0; settings_.keep_unresolved_dm && place < std::ssize(result_.all); ++place) {
    const SiftedCandidate& sifted = result_.all[place];
    if (sifted.verdict == Verdict::low_dm ||
        (sifted.verdict == Verdict::kept && sifted.near_dm_zero)) {
      places.push_back(place);
    }
  }
  std::ranges::stable_sort(places, {}, [this](Index place) { return -result_.all[place].sigma; });
  places.resize(std::min(count, std::ssize(places)));
  return places;
}

void CandidateList::add_folds(std::span<const Index> places,
                              std::span<const std::optional<FoldNote>> folds) {
  for (std::size_t i = 0; i < places.size(); ++i) {
    folds_[places[i]] = folds[i];
  }
  sift_and_label();
}

const SiftedCandidate* CandidateList::best_rejected(Verdict verdict, Index least_hits) const {
  const SiftedCandidate* best = nullptr;
  for (const SiftedCandidate& sifted : result_.all) {
    if (sifted.verdict == verdict && sifted.hits.size() >= least_hits &&
        sifted.dm > settings_.low_dm &&
        (best == nullptr || sifted.best_search_sigma > best->best_search_sigma)) {
      best = &sifted;
    }
  }
  return best;
}

std::optional<std::string> CandidateList::describe_best_noise() const {
  const auto describe = [](const SiftedCandidate& sifted, double count, std::string_view remedy) {
    return fmt::format("{:.6f} ms at DM {:.2f}; noise would give {:.2g} as strong, and {} lists it",
                       1000.0 / sifted.frequency_hz, sifted.dm, count, remedy);
  };
  // Between DMs that are far apart, a fast pulsar has one hit however clear it is.
  if (const SiftedCandidate* lone = best_rejected(Verdict::few_dms, 1)) {
    SiftSettings relaxed = settings_;
    relaxed.min_hits = 1;
    if (const double count = whole_search(beam_, relaxed).expected(lone->best_search_sigma);
        count <= kMaxNoiseWithFewHits) {
      return describe(*lone, count, "--min-num-dms 1");
    }
  }
  const SiftedCandidate* best = best_rejected(Verdict::noise, settings_.min_hits);
  if (best == nullptr || alarms_.expected(best->best_search_sigma) > kMaxNoiseToMention) {
    return std::nullopt;
  }
  return describe(*best, alarms_.expected(best->best_search_sigma), "a higher --noise-limit");
}

}  // namespace stretto
