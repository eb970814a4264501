#include <fmt/format.h>

#include <cmath>

#include "stretto/formats/candidates/evidence_text.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"

namespace stretto {
namespace {

constexpr std::string_view kHeading =
    "rank,name,period_s,frequency_hz,fdot_hz_s,acceleration_m_s2,dm,sigma,search_sigma,snr,"
    "harmonics,r,z,w,hits,expected_noise,near_dm_zero,known,fold_period_s,fold_period_derivative,"
    "fold_dm,fold_dm_error,fold_reduced_chi_squared,fold_sigma,plot,";
constexpr std::size_t kFoldColumns = 7;

/// A spreadsheet would run text that begins like a formula, so an apostrophe goes before it.
std::string text_field(std::string_view text) {
  std::string field = text.find_first_of("=+-@") == 0 ? "'" : "";
  for (const char c : text) {
    field.append(c == '"' ? 2 : 1, c);
  }
  return text.find_first_of(",;\"\n\r") == std::string_view::npos ? field : '"' + field + '"';
}

std::string number_field(std::optional<double> value) {
  return value && std::isfinite(*value) ? fmt::format("{}", *value + 0.0) : "";
}

std::string fold_fields(const FoldResult* fold) {
  if (fold == nullptr) {
    return {std::string(kFoldColumns - 1, ',')};
  }
  std::string fields;
  for (const double value : {fold->period.period_s, fold->period.pdot, fold->dm, fold->dm_error,
                             fold->reduced_chi_squared, fold->sigma}) {
    fields += number_field(value) + ',';
  }
  return fields + text_field(fold->plot);
}

std::string evidence_fields(const SourceEvidence* evidence) {
  std::string fields;
  for (const auto& [name, value] :
       named_numbers(evidence != nullptr ? *evidence : SourceEvidence())) {
    fields += (evidence != nullptr ? number_field(value) : "") + ',';
  }
  return fields + (evidence != nullptr ? fmt::format("{},{}", name_of(evidence->nature),
                                                     text_field(explain(*evidence)))
                                       : ",");
}

}  // namespace

std::string format_sifted_csv(const CandidateList& list) {
  std::string text(kHeading);
  for (const auto& [name, value] : named_numbers({})) {
    text.append(name).append(1, ',');
  }
  text += "nature,explanation\n";
  Index rank = 0;
  for (const Candidate& candidate : list.kept()) {
    const FourierCandidate fourier = at_best_phase(candidate);
    const PhaseModel& phase = candidate.best_phase();
    const Scores& scores = candidate.scores;
    text += fmt::format("{},{},", ++rank, text_field(name_of(candidate.id)));
    for (const double value :
         {phase.period_s(), phase.mean.freq_hz, phase.mean.fdot_hz_s, phase.acceleration_m_s2(),
          candidate.best_dm(), scores.single_trial_sigma, scores.search_sigma, scores.snr,
          1.0 * fourier.harmonics, fourier.r, fourier.z, fourier.w}) {
      text += number_field(value) + ',';
    }
    text += fmt::format(
        "{},{},{},{},{},{}\n", scores.hits, number_field(scores.expected_noise),
        candidate.near_dm_zero, candidate.known ? text_field(describe(*candidate.known)) : "",
        fold_fields(candidate.fold.get()), evidence_fields(candidate.evidence.get()));
  }
  return text;
}

}  // namespace stretto
