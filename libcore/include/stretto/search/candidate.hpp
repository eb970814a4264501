// The record of a candidate, whichever search found it. A search fills in what it measured;
// sifting, folding and labelling add the rest.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "stretto/search/fourier_candidate.hpp"
#include "stretto/search/pulse_event.hpp"
#include "stretto/search/source_evidence.hpp"
#include "stretto/timing/phase_model.hpp"

namespace stretto {

/// Users see it as FILE:NUMBER.
struct CandidateId {
  std::string file;  ///< See SearchedSeries.
  Index number = 0;  ///< Its number in that file, from 1.

  friend bool operator==(const CandidateId&, const CandidateId&) = default;
};

/// Each statistic has its own name. One that a method does not measure stays 0.
struct Scores {
  double search_sigma = 0.0;  ///< From the search's grid, corrected for the trials in one series.
  double best_search_sigma = 0.0;  ///< The highest search_sigma of its hits.
  /// The sigma of `power`, or a coherent S/N, with no correction for trials. Lists are ranked by
  /// it.
  double single_trial_sigma = 0.0;
  double power = 0.0;  ///< The refined powers of its harmonics, summed.
  double snr = 0.0;
  Index hits = 0;  ///< How often it was detected, at all DMs together.
  /// How many candidates this strong the whole search would find in noise.
  std::optional<double> expected_noise = {};
};

/// One detection of a periodic candidate, at one trial DM.
struct Hit {
  CandidateId id;
  double dm = 0.0;
  double frequency_hz = 0.0;
  double single_trial_sigma = 0.0;
  double snr = 0.0;
};

/// How a source moved in one segment of the observation.
struct Sighting {
  double start_s = 0.0;
  double end_s = 0.0;
  double period_s = 0.0;
  double acceleration_m_s2 = 0.0;
  double snr = 0.0;
};

/// The first test that a candidate failed. The tests are made in this order.
enum class Verdict {
  kept,
  long_period,
  short_period,
  known_birdie,
  low_sigma,
  weak_harmonics,
  rogue_harmonic,  ///< One high harmonic has most of the power.
  duplicate,       ///< It is a hit of a stronger candidate.
  noise,
  few_dms,
  low_dm,
  dm_gaps,
  harmonic,
  interference,  ///< By the evidence of its fold.
  unconfirmed,   ///< The raw data do not show it.
};

/// The candidate's frequency is the pulsar's times numerator over denominator.
struct KnownMatch {
  std::string name;
  int numerator = 1;
  int denominator = 1;
};

/// What the fold of a candidate measured.
struct FoldResult {
  /// The best point of the fold's grid, at the first folded sample and in the candidate's frame.
  SpinPeriod period;
  double grid_dm = 0.0;
  /// The DM fitted with fractional shifts, so it is not limited to the grid, which is coarse for a
  /// slow pulsar. It is meaningful only if `sigma` is above what noise gives.
  double dm = 0.0;
  double dm_error = 0.0;  ///< One standard deviation; infinite if the fold cannot tell.
  double reduced_chi_squared = 0.0;
  double sigma = 0.0;     ///< For a single trial. Noise reaches about 6 somewhere in a grid.
  std::string pfd = {};   ///< The names of its files.
  std::string plot = {};  ///< Empty if none was drawn.
};

struct Candidate {
  CandidateId id = {};
  double dm = 0.0;              ///< The trial at which it was found.
  double sweep_s_per_dm = 0.0;  ///< See SearchedSeries.
  double sample_time_s = 0.0;   ///< Likewise.
  Stretch stretch = {};         ///< When it was seen.
  PhaseModel phase = {};        ///< All 0 for a single pulse.
  Scores scores = {};
  std::variant<FourierCandidate, PulseCluster> detail = {};  ///< In its method's own terms.

  Verdict verdict = Verdict::kept;
  /// It passed the low-DM test only because the search cannot resolve its DM.
  bool dm_unresolved = false;
  /// It has not been folded, and its DM may be that of interference. It is kept, but listed last.
  bool near_dm_zero = false;
  /// For a duplicate or a harmonic: the candidate that it belongs to.
  std::optional<CandidateId> stronger = {};
  /// Its detections by rising DM, itself included. Empty if it was rejected before the DM tests.
  std::vector<Hit> hits = {};
  /// In order of time. Empty unless it is kept, and segments were searched.
  std::vector<Sighting> sightings = {};

  std::optional<KnownMatch> known = {};
  std::shared_ptr<const SourceEvidence> evidence = {};  ///< Null until it has been folded.
  std::shared_ptr<const FoldResult> fold = {};  ///< The fold that was saved and drawn, if any.
  std::string par = {};                         ///< The file of its starting ephemeris, if any.

  // What a list shows: the fold's values if there are any, and otherwise the search's.
  const PhaseModel& best_phase() const { return evidence ? evidence->phase : phase; }
  double best_dm() const { return evidence ? evidence->dm : dm; }

  const FourierCandidate& fourier() const { return std::get<FourierCandidate>(detail); }
  const PulseCluster& pulse() const { return std::get<PulseCluster>(detail); }
};

/// The record of a candidate of a Fourier search of `duration_s`. Its id and DM are left unset.
Candidate to_candidate(FourierCandidate found, double duration_s);
std::vector<Candidate> to_candidates(std::vector<FourierCandidate> found, double duration_s);

}  // namespace stretto
