// The result of sifting: PRESTO's list, and our JSON, which also says why each candidate went.
// docs/candidates.md describes both.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/candidates/known_pulsars.hpp"
#include "stretto/candidates/sifting.hpp"
#include "stretto/formats/base/file.hpp"
#include "stretto/formats/base/provenance.hpp"

namespace stretto {

inline constexpr std::string_view kSiftJsonFormat = "stretto-sift";

/// The best that a fold found. The period is that at the start, in the frame of the search.
struct FoldNote {
  double period_s = 0.0;
  double period_derivative = 0.0;
  double dm = 0.0;
  double dm_error = 0.0;
  double reduced_chi_squared = 0.0;
  double sigma = 0.0;
  Path pfd;   ///< Both are relative to the folder of the list.
  Path plot;  ///< Empty if none could be drawn.
};

/// What is learnt of a candidate after it is kept.
struct CandidateNotes {
  std::optional<KnownMatch> known;
  /// How many candidates this strong the whole search would find in noise.
  std::optional<double> expected_noise;
  std::optional<FoldNote> fold;
};

/// As "B0329+54", or "B0329+54 (frequency x 3/2)".
std::string describe(const KnownMatch& match);

/// One sifting, as its files describe it.
struct SiftRecord {
  std::span<const Path> files;  ///< [series]: the ACCEL file of each search.
  std::span<const SearchedSeries> searches;
  const SiftSettings& settings;
  const SiftResult& result;
  std::span<const CandidateNotes> notes = {};  ///< Like result.kept, or empty.

  const Candidate& original(const SiftedCandidate& sifted) const {
    return searches[sifted.series].candidates[sifted.rank];
  }
  const CandidateNotes& notes_at(std::size_t position) const;
  /// As "beam_DM12.50_ACCEL_200:3".
  std::string name_of(const SiftedCandidate& sifted) const;
};

std::string format_sifted_list(const SiftRecord& record);
std::string format_sift_json(const SiftRecord& record, const Provenance& provenance);

/// The kept candidates, a row for each.
std::string format_sifted_csv(const SiftRecord& record);

/// As "kept 3 of 90 from 24 DMs; rejected: duplicate 80, harmonic 7".
std::string summarise(const SiftResult& result);

/// The word for a verdict in the JSON and in messages.
std::string_view name_of(Verdict verdict);

/// A row of the list, or a kept candidate of the JSON.
struct SiftedRow {
  double dm = 0.0;
  double snr = 0.0;
  Index hits = 0;
  Candidate candidate;  ///< With sifting's sigma and summed power, and no fits.
  double period_s = 0.0;
  std::optional<bool> barycentric;  ///< Only the JSON has the frame of the period.
};

/// Whether `text`, the start of a file, has the list's line of titles.
bool is_sifted_list(std::string_view text);

/// Passes over whatever precedes the titles, such as PRESTO's progress lines. `text` is as
/// read_text() gives it; `origin` names it in errors. Throws InputError.
std::vector<SiftedRow> parse_sifted_list(std::string_view text, const Path& origin);
std::vector<SiftedRow> parse_sift_json(std::string_view text, const Path& origin);

}  // namespace stretto
