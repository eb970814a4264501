#include <fmt/format.h>

#include <cmath>

#include "stretto/formats/candidates/sifted_list.hpp"

namespace stretto {
namespace {

constexpr std::string_view kHeading =
    "rank,name,period_s,frequency_hz,fdot_hz_s,acceleration_m_s2,dm,sigma,search_sigma,snr,"
    "harmonics,r,z,w,hits,expected_noise,near_dm_zero,known,fold_period_s,fold_period_derivative,"
    "fold_dm,fold_dm_error,fold_reduced_chi_squared,fold_sigma,plot\n";
constexpr std::size_t kFoldColumns = 7;

/// A spreadsheet would run text that begins like a formula, so an apostrophe goes before it.
std::string text_cell(std::string_view text) {
  std::string cell = text.find_first_of("=+-@") == 0 ? "'" : "";
  for (const char c : text) {
    cell.append(c == '"' ? 2 : 1, c);
  }
  return text.find_first_of(",;\"\n\r") == std::string_view::npos ? cell : '"' + cell + '"';
}

std::string number_cell(std::optional<double> value) {
  return value && std::isfinite(*value) ? fmt::format("{}", *value + 0.0) : "";
}

std::string fold_cells(const std::optional<FoldNote>& fold) {
  if (!fold) {
    return {std::string(kFoldColumns - 1, ',')};
  }
  std::string cells;
  for (const double value : {fold->period_s, fold->period_derivative, fold->dm, fold->dm_error,
                             fold->reduced_chi_squared, fold->sigma}) {
    cells += number_cell(value) + ',';
  }
  return cells + text_cell(fold->plot.native());
}

}  // namespace

std::string format_sifted_csv(const SiftRecord& record) {
  std::string text(kHeading);
  for (std::size_t i = 0; i < record.result.kept.size(); ++i) {
    const SiftedCandidate& sifted = record.result.all[record.result.kept[i]];
    const Candidate& candidate = record.original(sifted);
    const CandidateNotes& notes = record.notes_at(i);
    const double duration_s = record.searches[sifted.series].duration_s;
    text += fmt::format("{},{},", i + 1, text_cell(record.name_of(sifted)));
    for (const double value :
         {duration_s / candidate.r, sifted.frequency_hz, fdot_hz_s(candidate, duration_s),
          acceleration_m_s2(candidate, duration_s), sifted.dm, sifted.sigma, candidate.sigma,
          sifted.snr, 1.0 * candidate.harmonics, candidate.r, candidate.z, candidate.w}) {
      text += number_cell(value) + ',';
    }
    text += fmt::format("{},{},{},{},{}\n", sifted.hits.size(), number_cell(notes.expected_noise),
                        sifted.near_dm_zero, notes.known ? text_cell(describe(*notes.known)) : "",
                        fold_cells(notes.fold));
  }
  return text;
}

}  // namespace stretto
