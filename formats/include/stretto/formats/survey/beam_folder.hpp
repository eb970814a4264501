// Reads the results in a folder of psrsearch, of any release.
#pragma once

#include <string>
#include <vector>

#include "stretto/formats/base/file.hpp"
#include "stretto/formats/candidates/candidate_row.hpp"
#include "stretto/spectrum/zapping.hpp"
#include "stretto/survey/survey.hpp"

namespace stretto {

/// A weaker candidate that belongs to a signal.
struct HarmonicRecord {
  double period_s = 0.0;
  double dm = 0.0;
  double sigma = 0.0;
};

/// A periodic candidate or a burst. A burst's start_mjd is its arrival, and its duration_s its
/// width.
struct SignalRecord {
  enum class Role {
    candidate,
    rejected,  ///< Its beam took it for interference, or could not confirm it.
    pulse,     ///< A single pulse of a pulsar that its beam lists.
  };

  bool is_burst = false;
  Role role = Role::candidate;
  CandidateRow row = {};
  std::vector<HarmonicRecord> harmonics = {};  ///< The strongest few.
};

struct BeamFolder {
  SurveyBeam beam;
  /// The periodic candidates by rank, the bursts, and then the strongest of what was rejected.
  std::vector<SignalRecord> signals = {};
  std::vector<ZapBand> tones = {};  ///< Topocentric.
};

/// A folder that is absent or damaged gives a beam in that state, and is no error.
BeamFolder read_beam_folder(const Path& folder);

/// Changes whenever the results in the folder do. It is quick, since it reads no file.
std::string fingerprint_of(const Path& folder);

/// The page of a burst, within its beam's folder.
Path burst_page_name(Index rank);

std::string_view name_of(BeamState state);
std::string_view name_of(SignalRecord::Role role);

}  // namespace stretto
