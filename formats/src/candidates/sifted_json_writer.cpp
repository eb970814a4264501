#include <cmath>
#include <functional>

#include "candidates/candidate_json.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "stretto/formats/search/evidence_text.hpp"

namespace stretto {
namespace {

constexpr int kSiftVersion = 1;
constexpr Index kBytesPerCandidate = 300;

using Layout = JsonWriter::Layout;

void write_birdies(JsonWriter& json, std::span<const Birdie> birdies) {
  json.open_array(Layout::line);
  for (const Birdie& birdie : birdies) {
    json.open_object(Layout::line);
    json.key("centre").number(birdie.centre);
    json.key("half_width").number(birdie.half_width);
    json.close();
  }
  json.close();
}

void write_settings(JsonWriter& json, const SiftSettings& settings) {
  json.open_object(Layout::block);
  json.key("sigma_threshold").number(settings.min_sigma);
  json.key("c_pow_threshold").number(settings.min_coherent_power);
  json.key("harm_pow_cutoff").number(settings.min_harmonic_power);
  json.key("short_period_s").number(settings.min_period_s);
  json.key("long_period_s").number(settings.max_period_s);
  write_birdies(json.key("known_birds_hz"), settings.birdies_hz);
  write_birdies(json.key("known_birds_ms"), settings.birdies_ms);
  json.key("r_err").number(settings.r_tolerance);
  json.key("min_num_dms").integer(settings.min_hits);
  json.key("min_search_sigma").number(settings.min_search_sigma);
  json.key("low_dm_cutoff").number(settings.low_dm);
  json.key("low_dm_reach").number(settings.low_dm_reach);
  json.key("strict_low_dm").boolean(settings.is_strict);
  json.key("keep_harmonics").boolean(!settings.remove_harmonics);
  json.close();
}

void write_search(JsonWriter& json, const SearchedSeries& series) {
  json.key("file").string(series.file);
  json.key("dm").number(series.dm);
  json.key("duration_s").number(series.stretch.duration_s());
  json.key("candidates").integer(series.candidates);
}

void write_id(JsonWriter& json, const CandidateId& id) {
  json.key("file").string(id.file);
  json.key("number").integer(id.number);
}

void write_strength(JsonWriter& json, double dm, double single_trial_sigma, double snr) {
  json.key("dm").number(dm);
  json.key("sigma").number(single_trial_sigma);
  json.key("snr").number(snr);
}

void write_signal(JsonWriter& json, const Candidate& candidate) {
  const FourierCandidate fourier = at_best_phase(candidate);
  const PhaseModel& phase = candidate.best_phase();
  json.key("search_sigma").number(candidate.scores.search_sigma);
  json.key("period_s").number(phase.period_s());
  json.key("frequency_hz").number(phase.mean.freq_hz);
  json.key("fdot_hz_s").number(phase.mean.fdot_hz_s);
  json.key("acceleration_m_s2").number(phase.acceleration_m_s2());
  json.key("r").number(fourier.r);
  json.key("z").number(fourier.z);
  json.key("w").number(fourier.w);
  json.key("harmonics").integer(fourier.harmonics);
  json.key("power").number(candidate.scores.power);
  json.key("coherent_power").number(fourier.coherent_power);
  if (fourier.is_coherent()) {
    json.key("search_duty_cycle").number(fourier.duty_cycle);
  }
  write_orbit(json, phase.orbit);
}

void write_hit(JsonWriter& json, const Hit& hit) {
  write_id(json, hit.id);
  write_strength(json, hit.dm, hit.single_trial_sigma, hit.snr);
}

void write_sighting(JsonWriter& json, const Sighting& sighting) {
  json.key("start_s").number(sighting.start_s);
  json.key("end_s").number(sighting.end_s);
  json.key("period_s").number(sighting.period_s);
  json.key("acceleration_m_s2").number(sighting.acceleration_m_s2);
  json.key("snr").number(sighting.snr);
}

void write_evidence(JsonWriter& json, const Candidate& candidate) {
  const SourceEvidence& evidence = *candidate.evidence;
  json.key("search_period_s").number(candidate.phase.period_s());
  json.key("search_dm").number(candidate.dm);
  json.key("evidence").open_object(Layout::line);
  json.key("nature").string(name_of(evidence.nature));
  json.key("explanation").string(explain(evidence));
  for (const auto& [name, value] : named_numbers(evidence)) {
    json.key(name).number(value);
  }
  json.close();
}

/// The members that only a kept candidate has.
void write_findings(JsonWriter& json, const Candidate& candidate) {
  if (const auto& expected_noise = candidate.scores.expected_noise) {
    json.key("expected_noise").number(*expected_noise);
  }
  if (const auto& known = candidate.known) {
    json.key("known").open_object(Layout::line);
    json.key("name").string(known->name);
    json.key("numerator").integer(known->numerator);
    json.key("denominator").integer(known->denominator);
    json.close();
  }
  if (const auto& fold = candidate.fold) {
    json.key("fold").open_object(Layout::line);
    json.key("period_s").number(fold->period.period_s);
    json.key("period_derivative").number(fold->period.pdot);
    json.key("dm").number(fold->dm);
    json.key("dm_error").number(fold->dm_error);
    json.key("reduced_chi_squared").number(fold->reduced_chi_squared);
    json.key("sigma").number(fold->sigma);
    json.key("pfd").string(fold->pfd);
    json.key("plot").string(fold->plot);
    json.close();
  }
  if (!candidate.par.empty()) {
    json.key("par").string(candidate.par);
  }
  if (!candidate.sightings.empty()) {
    json.key("segments").objects(candidate.sightings, write_sighting);
  }
  if (const auto& barycentric = candidate.stretch.barycentric) {
    json.key("barycentric").boolean(*barycentric);
  }
  if (const auto& epoch = candidate.stretch.epoch) {
    json.start_mjd(epoch->plus_seconds(candidate.stretch.start_s));
  }
}

void write_without_hits(JsonWriter& json, const Candidate& candidate) {
  write_id(json, candidate.id);
  if (candidate.verdict != Verdict::kept) {
    json.key("reason").string(name_of(candidate.verdict));
  }
  if (candidate.stronger) {
    json.key("of").open_object(Layout::line);
    write_id(json, *candidate.stronger);
    json.close();
  }
  write_strength(json, candidate.best_dm(), candidate.scores.single_trial_sigma,
                 candidate.scores.snr);
  write_signal(json, candidate);
  if (candidate.verdict == Verdict::kept) {
    write_findings(json, candidate);
  }
  if (candidate.evidence) {
    write_evidence(json, candidate);
  }
}

void write_candidate(JsonWriter& json, const Candidate& candidate) {
  write_without_hits(json, candidate);
  if (!candidate.hits.empty()) {
    json.key("dm_unresolved").boolean(candidate.dm_unresolved);
    json.key("near_dm_zero").boolean(candidate.near_dm_zero);
    json.key("hits").objects(candidate.hits, write_hit);
  }
}

void write_kept(JsonWriter& json, const CandidateList& list, const Provenance& provenance) {
  json.key("provenance").provenance(provenance);
  write_settings(json.key("settings"), list.settings);
  json.key("searches").objects(list.searches, write_search);
  json.key("candidates").objects(list.kept(), write_candidate);
}

}  // namespace

std::string format_beam_json(const CandidateList& list, const BeamFacts& facts,
                             const Provenance& provenance) {
  JsonWriter json(kSiftJsonFormat, kBeamJsonVersion, 0);
  json.key("beam").open_object(Layout::line);
  json.key("name").string(facts.name);
  json.key("source").string(facts.source);
  json.key("beam_arcsec").number(facts.beam_arcsec);
  json.key("masked_fraction").number(facts.masked_fraction.value_or(NAN));
  json.key("unfinished").string(facts.unfinished);
  json.close();
  write_kept(json, list, provenance);
  json.key("rejected").objects(list.set_aside(), write_without_hits);
  json.key("rejected_counts").open_object(Layout::block);
  for (const auto& [verdict, count] : list.rejection_counts()) {
    json.key(name_of(verdict)).integer(count);
  }
  json.close();
  return std::move(json).finish();
}

std::string format_sift_json(const CandidateList& list, const Provenance& provenance) {
  JsonWriter json(kSiftJsonFormat, kSiftVersion, std::ssize(list.all) * kBytesPerCandidate);
  write_kept(json, list, provenance);
  std::vector<std::reference_wrapper<const Candidate>> rejected(list.all.begin(), list.all.end());
  std::erase_if(rejected, [](const Candidate& one) { return one.verdict == Verdict::kept; });
  json.key("rejected").objects(rejected, write_candidate);
  return std::move(json).finish();
}

}  // namespace stretto
