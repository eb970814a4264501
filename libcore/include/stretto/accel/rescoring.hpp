// Gives the peaks of a screen their coherent scores. docs/science.md describes the method.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "stretto/accel/pulse_scorer.hpp"
#include "stretto/backend/backend.hpp"
#include "stretto/search/fourier_candidate.hpp"
#include "stretto/search/pulse_trials.hpp"

namespace stretto {

/// A signal must repeat this often to be told from a drifting baseline.
inline constexpr double kLeastScoredR = 8.0;

/// A peak that a screen puts forward.
struct Nomination {
  RzwPoint point;
  int harmonics = 1;  ///< How many to begin with. More are taken if the pulse is narrow.
  /// If the screen summed powers: how many, and their sum.
  int summed_harmonics = 0;
  double summed_power = 0.0;
  int trial = 0;  ///< As in FourierCandidate.
};

struct RescoringSettings {
  const PulseTrials& trials;  ///< Those of one series.
  double least_sigma = 2.0;
  bool fits_z = false;
  bool fits_w = false;
  int threads = 1;
};

class Rescorer {
 public:
  Rescorer(Worker& worker, const RescoringSettings& settings);

  /// Moves each nomination to the top of its peak, and returns those that reach the least sigma.
  /// `spectrum` is one row, whitened as plan_wide_whitening() says.
  std::vector<FourierCandidate> run(DeviceRows<const Complex> spectrum,
                                    std::span<const Nomination> nominations);

 private:
  std::vector<PulseGrid> first_grids(DeviceRows<const Complex> spectrum,
                                     std::span<const Nomination> nominations);
  std::vector<PulseScore> climb(DeviceRows<const Complex> spectrum, std::vector<PulseGrid>& grids);
  PulseGrid grid_at(const RzwPoint& centre, int harmonics, double spacing, int reach) const;
  std::vector<FourierCandidate> measure(DeviceRows<const Complex> spectrum,
                                        std::span<const PulseGrid> grids,
                                        std::span<const PulseScore> scores);

  RescoringSettings settings_;
  double least_snr_;
  std::unique_ptr<PulseScorer> scorer_;
  std::unique_ptr<FourierInterpolator> interpolator_;
};

/// Sorts by falling sigma, and drops each candidate that climbed to the same peak as a better one.
void rank_by_sigma(std::vector<FourierCandidate>& candidates);

}  // namespace stretto
