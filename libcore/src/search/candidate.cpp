#include "stretto/search/candidate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "stretto/base/significance.hpp"

namespace stretto {

Candidate to_candidate(FourierCandidate found, double duration_s) {
  Candidate candidate{.stretch = {0.0, duration_s}};
  candidate.phase.mean = {found.r / duration_s, fdot_hz_s(found, duration_s),
                          found.w / (duration_s * duration_s * duration_s)};
  candidate.phase.orbit = found.orbit;
  Scores& scores = candidate.scores;
  scores.search_sigma = found.sigma;
  for (const HarmonicFit& fit : found.fits) {
    scores.power += fit.power;
    scores.snr += std::sqrt(std::max(fit.power - 1.0, 0.0));
  }
  if (found.is_coherent()) {
    scores.snr = scores.single_trial_sigma = found.snr;
  } else if (!found.fits.empty()) {
    scores.single_trial_sigma = sigma_of_power(scores.power, found.harmonics, 1.0);
  }
  candidate.detail = std::move(found);
  return candidate;
}

std::vector<Candidate> to_candidates(std::vector<FourierCandidate> found, double duration_s) {
  std::vector<Candidate> candidates;
  candidates.reserve(found.size());
  for (FourierCandidate& one : found) {
    candidates.push_back(to_candidate(std::move(one), duration_s));
  }
  return candidates;
}

}  // namespace stretto
