// The result of sifting: PRESTO's list, and our JSON, which also says why
// each candidate was rejected. docs/candidates.md describes them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stretto/candidates/candidate_list.hpp"
#include "stretto/formats/base/file.hpp"
#include "stretto/formats/base/provenance.hpp"

namespace stretto {

inline constexpr std::string_view kSiftJsonFormat = "stretto-sift";
inline constexpr int kBeamJsonVersion = 2;

/// As "B0329+54", or "B0329+54 (frequency x 3/2)".
std::string describe(const KnownMatch& match);

/// As "beam_DM12.50_ACCEL_200:3", without the folder.
std::string name_of(const CandidateId& id);

/// The word for a verdict in the JSON and in messages.
std::string_view name_of(Verdict verdict);

std::string format_sifted_list(const CandidateList& list);
std::string format_sift_json(const CandidateList& list, const Provenance& provenance);

/// What a beam's JSON says of the beam, beyond what its search.json has.
struct BeamFacts {
  std::string name;
  std::string source = {};
  double beam_arcsec = 0.0;
  std::optional<double> masked_fraction = {};
  std::string unfinished = {};  ///< What the results still lack. It is empty once they are whole.
};

/// The same for a beam, as version 2. Of the rejected, it has only the sources that stood above the
/// noise, without their hits.
std::string format_beam_json(const CandidateList& list, const BeamFacts& facts,
                             const Provenance& provenance);

struct SavedBeamList {
  std::optional<BeamFacts> facts;    ///< Version 1 has none.
  std::vector<Candidate> kept;       ///< Best first, with their folds and evidence.
  std::vector<Candidate> set_aside;  ///< As CandidateList::set_aside().
};

/// Reads every version. Throws InputError.
SavedBeamList parse_beam_json(std::string_view text, const Path& origin);

/// As "kept 3 of 90 from 24 DMs; rejected: duplicate 80, harmonic 7".
std::string summarise(const CandidateList& list);

/// Whether `text`, the start of a file, has the list's line of titles.
bool is_sifted_list(std::string_view text);

// Both return the kept candidates, without their hits or the fits of their harmonics. Only the JSON
// has epochs and frames. `text` is as read_text() gives it; `origin` names it in errors. They throw
// InputError.

/// Passes over whatever precedes the titles, such as PRESTO's progress lines.
std::vector<Candidate> parse_sifted_list(std::string_view text, const Path& origin);
std::vector<Candidate> parse_sift_json(std::string_view text, const Path& origin);

/// The candidate's Fourier detail, with the r, z and w of its best_phase().
FourierCandidate at_best_phase(const Candidate& candidate);

/// The Fourier detail of a candidate that was read from a list, with the list's sigma and power.
FourierCandidate as_listed(const Candidate& candidate);

/// The DM of each search in sift's JSON, in order. Throws InputError.
std::vector<double> parse_searched_dms(std::string_view text, const Path& origin);

}  // namespace stretto
