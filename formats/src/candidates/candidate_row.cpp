#include "stretto/formats/candidates/candidate_row.hpp"

#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

#include "stretto/formats/base/text.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "stretto/formats/search/evidence_text.hpp"

namespace stretto {
namespace {

/// Scripts may count the columns, so new ones go after `plot`.
constexpr std::string_view kColumns =
    "rank,name,period_s,frequency_hz,fdot_hz_s,acceleration_m_s2,dm,sigma,search_sigma,snr,"
    "harmonics,r,z,w,hits,expected_noise,near_dm_zero,known,fold_period_s,fold_period_derivative,"
    "fold_dm,fold_dm_error,fold_reduced_chi_squared,fold_sigma,plot,fold_snr,period_error_s,"
    "dm_error,duty_cycle,scattering_s,log10_odds_dm_zero,band_fraction,time_fraction,"
    "brightest_moment,beam,ra_deg,dec_deg,start_mjd,duration_s,barycentric,orbit_period_s,"
    "orbit_radius_s,pfd,par,nature,explanation";

std::size_t place_of(std::string_view column) {
  static const auto places = [] {
    std::unordered_map<std::string_view, std::size_t> all;
    for (const std::string_view name : CandidateRow::columns()) {
      all.emplace(name, all.size());
    }
    return all;
  }();
  return places.at(column);
}

void set_numbers(CandidateRow& row,
                 const std::vector<std::pair<std::string_view, double>>& numbers) {
  for (const auto& [column, value] : numbers) {
    row[column] = number_cell(value);
  }
}

void set_findings(CandidateRow& row, const Candidate& candidate) {
  if (candidate.known) {
    row["known"] = describe(*candidate.known);
  }
  if (const std::optional<Orbit>& orbit = candidate.best_phase().orbit) {
    set_numbers(row, {{"orbit_period_s", orbit->period_s}, {"orbit_radius_s", orbit->radius_s}});
  }
  if (const auto& fold = candidate.fold) {
    set_numbers(row, {{"fold_period_s", fold->period.period_s},
                      {"fold_period_derivative", fold->period.pdot},
                      {"fold_dm", fold->dm},
                      {"fold_dm_error", fold->dm_error},
                      {"fold_reduced_chi_squared", fold->reduced_chi_squared},
                      {"fold_sigma", fold->sigma}});
    row["plot"] = fold->plot;
    row["pfd"] = fold->pfd;
  }
  if (const auto& evidence = candidate.evidence) {
    set_numbers(row, named_numbers(*evidence));
    row["nature"] = std::string(name_of(evidence->nature));
    row["explanation"] = explain(*evidence);
  }
  row["par"] = candidate.par;
}

}  // namespace

std::span<const std::string_view> CandidateRow::columns() {
  static const std::vector<std::string_view> names = split_at(kColumns, ',');
  return names;
}

CandidateRow::CandidateRow(const RowOrigin& origin) : CandidateRow() {
  (*this)["beam"] = origin.beam;
  set_numbers(*this, {{"ra_deg", origin.position.ra_deg}, {"dec_deg", origin.position.dec_deg}});
}

CandidateRow::CandidateRow(const Candidate& candidate, Index rank, const RowOrigin& origin)
    : CandidateRow(origin) {
  const FourierCandidate fourier = at_best_phase(candidate);
  const PhaseModel& phase = candidate.best_phase();
  const Scores& scores = candidate.scores;
  const Stretch& stretch = candidate.stretch;
  CandidateRow& row = *this;
  row["rank"] = rank;
  row["name"] = name_of(candidate.id);
  row["harmonics"] = Index{fourier.harmonics};
  row["hits"] = scores.hits;
  row["near_dm_zero"] = candidate.near_dm_zero;
  row["barycentric"] = stretch.barycentric ? TableCell(*stretch.barycentric) : TableCell();
  set_numbers(row, {{"period_s", phase.period_s()},
                    {"frequency_hz", phase.mean.freq_hz},
                    {"fdot_hz_s", phase.mean.fdot_hz_s},
                    {"acceleration_m_s2", phase.acceleration_m_s2()},
                    {"dm", candidate.best_dm()},
                    {"sigma", scores.single_trial_sigma},
                    {"search_sigma", scores.search_sigma},
                    {"snr", scores.snr},
                    {"r", fourier.r},
                    {"z", fourier.z},
                    {"w", fourier.w},
                    {"expected_noise", scores.expected_noise.value_or(NAN)},
                    {"start_mjd",
                     stretch.epoch ? stretch.epoch->plus_seconds(stretch.start_s).days() : NAN},
                    {"duration_s", stretch.duration_s()}});
  set_findings(row, candidate);
}

TableCell& CandidateRow::operator[](std::string_view column) {
  return cells[place_of(column)];
}

const TableCell& CandidateRow::operator[](std::string_view column) const {
  return cells[place_of(column)];
}

double CandidateRow::number(std::string_view column) const {
  const TableCell& cell = (*this)[column];
  if (const auto* whole = std::get_if<Index>(&cell)) {
    return static_cast<double>(*whole);
  }
  return std::holds_alternative<double>(cell) ? std::get<double>(cell) : NAN;
}

std::string CandidateRow::text(std::string_view column) const {
  const auto* value = std::get_if<std::string>(&(*this)[column]);
  return value != nullptr ? *value : "";
}

std::string format_sifted_csv(const CandidateList& list, const RowOrigin& origin) {
  std::string text = fmt::format("{}\n", kColumns);
  Index rank = 0;
  for (const Candidate& candidate : list.kept()) {
    append_csv_row(text, CandidateRow(candidate, ++rank, origin).cells);
  }
  return text;
}

}  // namespace stretto
