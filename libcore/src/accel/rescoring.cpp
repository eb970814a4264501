#include "stretto/accel/rescoring.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <set>
#include <tuple>
#include <utility>

#include "accel/pulse_checks.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/accel/refinement.hpp"
#include "stretto/base/parallel.hpp"
#include "stretto/search/gaussian_pulse.hpp"

namespace stretto {
namespace {

/// The steps of the grids, in bins at the highest harmonic. Only the first grid is wide.
constexpr std::array kSpacings = {0.7, 0.5, 0.25};
constexpr int kFirstReach = 2;
/// How much a score can still rise after each of those grids.
constexpr std::array kMargins = {0.7, 0.4, 0.2};

/// The harmonics that lie within the spectrum, and drift less than the interpolation reaches.
int usable_harmonics(const RzwPoint& point, int wanted, Index bins) {
  constexpr double kMaxDrift = (kMaxInterpolationBins - kMinInterpolationBins) / 1.1;
  const double drift = std::abs(point.z) + std::abs(point.w) / 6.0;
  const double most =
      std::min({static_cast<double>(bins) / point.r, kMaxDrift / std::max(drift, 1.0),
                1.0 * std::min(wanted, kMaxPulseHarmonics)});
  return std::max(1, static_cast<int>(most));
}

/// A pulse keeps most of its power when its harmonics are summed in phase, and noise does not.
bool is_in_phase(const Nomination& nomination, double snr, double least_snr) {
  constexpr double kShare = 0.68;
  const double excess = nomination.summed_power - nomination.summed_harmonics + 0.5;
  return snr * snr > std::min(2.0 * kShare * excess, 0.8 * least_snr * least_snr);
}

/// Appends the points that checked_snr() takes: the harmonics, and then any beside them.
void add_points(const PulseGrid& grid, const PulseScore& score, std::vector<RzwPoint>& points) {
  for (int k = 1; k <= grid.harmonics; ++k) {
    points.push_back(grid.harmonic(k));
  }
  if (needs_noise_beside(score.snr, grid.centre.r, score.width)) {
    for (int k = 1; k <= std::min(grid.harmonics, harmonics_of(score.width)); ++k) {
      for (const double offset : kBesideOffsets) {
        points.emplace_back(grid.harmonic(k)).r += offset;
      }
    }
  }
}

FourierCandidate candidate_at(const RzwPoint& point, std::span<const InterpolatedPoint> harmonics,
                              std::span<const InterpolatedPoint> beside, int width,
                              const PulseTrials& trials) {
  // A bright pulsar has detail beyond its Gaussian's harmonics, which grouping needs to know.
  constexpr double kBrightSnr = 30.0;
  FourierCandidate candidate;
  candidate.r = point.r;
  candidate.z = point.z;
  candidate.w = point.w;
  candidate.snr = checked_snr(harmonics, beside, point.r, width);
  candidate.duty_cycle = duty_cycle_of(width);
  candidate.sigma =
      trials.sigma_of(trials.ranked_snr(candidate.snr, point.r, candidate.duty_cycle));
  candidate.harmonics = std::min({harmonics_of(width) * (candidate.snr > kBrightSnr ? 2 : 1),
                                  static_cast<int>(harmonics.size()), kMaxHarmonics});
  measure_in_place(harmonics, candidate);
  for (const HarmonicFit& fit : candidate.fits) {
    candidate.power += fit.power;
  }
  return candidate;
}

}  // namespace

Rescorer::Rescorer(Worker& worker, const RescoringSettings& settings)
    : settings_(settings),
      least_snr_(settings.trials.snr_of(settings.least_sigma)),
      scorer_(worker.make<PulseScorer>()),
      interpolator_(worker.make<FourierInterpolator>()) {}

PulseGrid Rescorer::grid_at(const RzwPoint& centre, int harmonics, double spacing,
                            int reach) const {
  // A step on any axis smears the pulse as much as a step in r.
  const double r = spacing / harmonics;
  return {centre,
          harmonics,
          {r, settings_.fits_z ? r * std::sqrt(kVarianceOfR / kVarianceOfZ) : 0.0,
           settings_.fits_w ? r * std::sqrt(kVarianceOfR / kVarianceOfW) : 0.0},
          reach};
}

/// Most peaks are dropped here, for the cost of one point.
std::vector<PulseGrid> Rescorer::first_grids(DeviceRows<const Complex> spectrum,
                                             std::span<const Nomination> nominations) {
  std::vector<PulseGrid> points;
  for (const Nomination& one : nominations) {
    points.push_back({one.point, std::max(one.summed_harmonics, 1)});
  }
  std::vector<PulseScore> scores(points.size());
  scorer_->run(spectrum, points, scores);
  std::vector<PulseGrid> grids;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Nomination& one = nominations[i];
    if (one.point.r >= kLeastScoredR &&
        (one.summed_harmonics == 0 || is_in_phase(one, scores[i].snr, least_snr_))) {
      grids.push_back(grid_at(one.point,
                              usable_harmonics(one.point, one.harmonics, spectrum.columns()),
                              kSpacings[0], kFirstReach));
    }
  }
  return grids;
}

/// Searches ever finer grids, each around the best point of the last, with twice the harmonics that
/// its best pulse has. Returns the score of each peak that is left.
std::vector<PulseScore> Rescorer::climb(DeviceRows<const Complex> spectrum,
                                        std::vector<PulseGrid>& grids) {
  std::vector<PulseScore> kept;
  for (std::size_t round = 0; round < kSpacings.size(); ++round) {
    std::vector<PulseScore> scores(grids.size());
    scorer_->run(spectrum, grids, scores);
    const double spacing = kSpacings[std::min(round + 1, kSpacings.size() - 1)];
    std::vector<PulseGrid> next;
    kept.clear();
    for (std::size_t i = 0; i < grids.size(); ++i) {
      const RzwPoint& centre = grids[i].centre;
      const RzwPoint offset = grids[i].offset(scores[i].point);
      const RzwPoint best{centre.r + offset.r, centre.z + offset.z, centre.w + offset.w};
      const int wanted = 2 * std::min(harmonics_of(scores[i].width), grids[i].harmonics);
      if (settings_.trials.ranked_snr(scores[i].snr, best.r, duty_cycle_of(scores[i].width)) >
          least_snr_ - kMargins[round]) {
        kept.push_back(scores[i]);
        next.push_back(
            grid_at(best, usable_harmonics(best, wanted, spectrum.columns()), spacing, 1));
      }
    }
    grids = std::move(next);
  }
  return kept;
}

std::vector<FourierCandidate> Rescorer::measure(DeviceRows<const Complex> spectrum,
                                                std::span<const PulseGrid> grids,
                                                std::span<const PulseScore> scores) {
  std::vector<RzwPoint> points;
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < grids.size(); ++i) {
    starts.push_back(points.size());
    add_points(grids[i], scores[i], points);
  }
  starts.push_back(points.size());
  std::vector<InterpolatedPoint> interpolated(points.size());
  interpolator_->run(spectrum, points, interpolated);
  std::vector<FourierCandidate> candidates(grids.size());
  constexpr Index kGridsPerThread = 64;
  const int threads = threads_for(std::ssize(grids), kGridsPerThread, settings_.threads);
  parallel_for(std::ssize(grids), threads, [&](Index i) {
    const auto own = std::span(interpolated).subspan(starts[i], starts[i + 1] - starts[i]);
    candidates[i] =
        candidate_at(grids[i].centre, own.first(grids[i].harmonics),
                     own.subspan(grids[i].harmonics), scores[i].width, settings_.trials);
  });
  return candidates;
}

std::vector<FourierCandidate> Rescorer::run(DeviceRows<const Complex> spectrum,
                                            std::span<const Nomination> nominations) {
  std::vector<PulseGrid> grids = first_grids(spectrum, nominations);
  const std::vector<PulseScore> scores = climb(spectrum, grids);
  std::vector<FourierCandidate> candidates;
  constexpr std::size_t kBatch = 256;
  for (std::size_t first = 0; first < grids.size(); first += kBatch) {
    const auto batch = std::span(grids).subspan(first, std::min(kBatch, grids.size() - first));
    std::ranges::copy_if(
        measure(spectrum, batch, std::span(scores).subspan(first)), std::back_inserter(candidates),
        [this](const FourierCandidate& one) { return one.sigma > settings_.least_sigma; });
  }
  rank_by_sigma(candidates);
  return candidates;
}

void rank_by_sigma(std::vector<FourierCandidate>& candidates) {
  constexpr double kSamePeak_bins = 0.5;
  std::ranges::sort(candidates, {}, [](const FourierCandidate& one) {
    return std::tuple(-one.sigma, one.r, one.z, one.w);
  });
  std::set<double> taken;
  std::vector<FourierCandidate> distinct;
  for (FourierCandidate& candidate : candidates) {
    if (const auto next = taken.lower_bound(candidate.r - kSamePeak_bins);
        next == taken.end() || *next > candidate.r + kSamePeak_bins) {
      taken.insert(candidate.r);
      distinct.push_back(std::move(candidate));
    }
  }
  candidates = std::move(distinct);
}

}  // namespace stretto
