// Made-up candidates, and the series and files that hold them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "stretto/candidates/candidate_list.hpp"
#include "stretto/formats/series/inf.hpp"
#include "stretto/search/fourier_candidate.hpp"
#include "support/files.hpp"

namespace stretto::test {

/// A refined candidate with one harmonic for each power. Its sigma assumes a million trials.
FourierCandidate make_candidate(double r, const std::vector<double>& powers, double z = 0.0);

/// One series, and what a Fourier search found in it.
struct FourierSearch {
  double dm = 0.0;
  double duration_s = 0.0;
  double sweep_s_per_dm = 0.0;
  std::vector<FourierCandidate> candidates;
  std::string file = {};
};

/// Merges the candidates of the searches into one list, and sifts it.
CandidateList sifted(const std::vector<FourierSearch>& searches, const SiftSettings& settings = {});

/// An .inf for 65536 samples of 1 ms, in a band from 1200 to 1500 MHz.
InfFile make_search_inf(double dm);

/// Writes an ACCEL text file without its JSON, as PRESTO would, and the .inf of its series. With no
/// candidates it writes only the .inf.
void write_accel_text(const ScratchFolder& folder, const std::string& root, double dm,
                      const std::vector<FourierCandidate>& candidates);

/// A signal of equal harmonics. Each has the expected normalised power `power`.
struct Tone {
  double r = 0.0;
  double z = 0.0;
  int harmonics = 1;
  double power = 0.0;
};

/// Writes ROOT.dat and ROOT.inf: Gaussian noise of variance 1, and the tones.
void write_tones(const ScratchFolder& folder, const std::string& root, std::uint64_t seed,
                 const std::vector<Tone>& tones, double dm = 0.0);

/// The evidence of a fold that agrees with a candidate's search, and shows a sinusoid.
inline std::shared_ptr<const SourceEvidence> make_evidence(const Candidate& candidate,
                                                           Nature nature, double snr) {
  return std::make_shared<SourceEvidence>(
      SourceEvidence{.nature = nature,
                     .phase = candidate.phase,
                     .dm = candidate.dm,
                     .snr = snr,
                     .duty_cycle = 0.3,
                     .harmonic_powers = {0.5 * snr * snr, 1.0, 1.0, 1.0}});
}

}  // namespace stretto::test
