#include <algorithm>
#include <cmath>
#include <limits>

#include "candidates/candidate_json.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "stretto/formats/search/evidence_text.hpp"

namespace stretto {
namespace {

constexpr Range kNumbers{1, std::numeric_limits<Index>::max()};

CandidateId read_id(const JsonObject& json) {
  return {json.string("file"), json.integer("number", kNumbers)};
}

Candidate read_candidate(const JsonObject& json) {
  FourierCandidate fourier = read_fourier_candidate(json);
  fourier.sigma = json.finite("search_sigma");
  Candidate candidate = to_candidate(fourier, json.positive("period_s") * fourier.r);
  candidate.id = read_id(json);
  candidate.dm = json.finite("dm");
  candidate.stretch.epoch = json.start_mjd();
  candidate.stretch.barycentric = json.boolean("barycentric");
  candidate.scores.single_trial_sigma = json.finite("sigma");
  candidate.scores.power = json.finite("power");
  candidate.scores.snr = json.finite("snr");
  candidate.scores.hits = json.has("hits") ? std::ssize(json.objects("hits")) : 0;
  return candidate;
}

/// An infinite error is written as null.
double read_error(const JsonObject& json, const char* key) {
  const double error = json.number(key);
  return std::isnan(error) ? HUGE_VAL : error;
}

SourceEvidence read_evidence(const JsonObject& json, const Candidate& candidate) {
  const std::optional<Nature> nature = nature_named(json.string("nature"));
  if (!nature) {
    json.reject("nature", "one that a search gives");
  }
  return {
      .nature = *nature,
      .phase = candidate.phase,
      .freq_error_hz = json.number("period_error_s") * std::pow(candidate.phase.mean.freq_hz, 2),
      .dm = candidate.dm,
      .dm_error = read_error(json, "dm_error"),
      .scattering_s = json.number("scattering_s"),
      .snr = json.number("fold_snr"),
      .duty_cycle = json.number("duty_cycle"),
      .log10_odds_dm_zero = json.number("log10_odds_dm_zero"),
      .band_fraction = json.number("band_fraction"),
      .time_fraction = json.number("time_fraction"),
      .brightest_moment = json.number("brightest_moment")};
}

FoldResult read_fold(const JsonObject& json) {
  return {.period = {json.number("period_s"), json.number("period_derivative")},
          .dm = json.number("dm"),
          .dm_error = read_error(json, "dm_error"),
          .reduced_chi_squared = json.number("reduced_chi_squared"),
          .sigma = json.number("sigma"),
          .pfd = json.string("pfd"),
          .plot = json.string("plot")};
}

Candidate read_with_findings(const JsonObject& json) {
  Candidate candidate = read_candidate(json);
  candidate.near_dm_zero = json.boolean("near_dm_zero").value_or(false);
  if (json.has("expected_noise")) {
    candidate.scores.expected_noise = json.number("expected_noise");
  }
  if (json.has("of")) {
    candidate.stronger = read_id(json.object("of"));
  }
  if (json.has("known")) {
    const JsonObject known = json.object("known");
    candidate.known = {known.string("name"),
                       static_cast<int>(known.integer("numerator", {1, 1000})),
                       static_cast<int>(known.integer("denominator", {1, 1000}))};
  }
  if (json.has("evidence")) {
    candidate.evidence =
        std::make_shared<const SourceEvidence>(read_evidence(json.object("evidence"), candidate));
  }
  if (json.has("fold")) {
    candidate.fold = std::make_shared<const FoldResult>(read_fold(json.object("fold")));
  }
  candidate.par = json.has("par") ? json.string("par") : "";
  return candidate;
}

BeamFacts read_facts(const JsonObject& json) {
  const double masked = json.number("masked_fraction");
  return {json.string("name"), json.string("source"), json.finite("beam_arcsec"),
          std::isnan(masked) ? std::nullopt : std::optional(masked), json.string("unfinished")};
}

}  // namespace

std::vector<Candidate> parse_sift_json(std::string_view text, const Path& origin) {
  const JsonDocument document(text, origin, kSiftJsonFormat, kBeamJsonVersion);
  std::vector<Candidate> candidates;
  for (const JsonObject& json : document.root().objects("candidates")) {
    candidates.push_back(read_candidate(json));
  }
  return candidates;
}

SavedBeamList parse_beam_json(std::string_view text, const Path& origin) {
  const JsonDocument document(text, origin, kSiftJsonFormat, kBeamJsonVersion);
  const JsonObject root = document.root();
  SavedBeamList list;
  if (root.has("beam")) {
    list.facts = read_facts(root.object("beam"));
  }
  for (const JsonObject& json : root.objects("candidates")) {
    list.kept.push_back(read_with_findings(json));
  }
  for (const JsonObject& json : root.objects("rejected")) {
    const std::string reason = json.string("reason");
    for (const Verdict verdict :
         {Verdict::harmonic, Verdict::low_dm, Verdict::interference, Verdict::unconfirmed}) {
      if (reason == name_of(verdict)) {
        list.set_aside.emplace_back(read_with_findings(json)).verdict = verdict;
      }
    }
  }
  std::ranges::stable_sort(list.set_aside, {},
                           [](const Candidate& one) { return -one.scores.search_sigma; });
  return list;
}

std::vector<double> parse_searched_dms(std::string_view text, const Path& origin) {
  const JsonDocument document(text, origin, kSiftJsonFormat, kBeamJsonVersion);
  std::vector<double> dms;
  for (const JsonObject& json : document.root().objects("searches")) {
    dms.push_back(json.finite("dm"));
  }
  return dms;
}

}  // namespace stretto
