// Interpolates the harmonics of a batch of grids, and then gives each grid to a thread.
#include "stretto/accel/pulse_scorer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <vector>

#include "backend/arithmetic.hpp"
#include "backend/fftw.hpp"
#include "backend/parallel.hpp"
#include "backend/stages.hpp"
#include "stretto/search/gaussian_pulse.hpp"

namespace stretto::cpu {
namespace {

constexpr Index kBatchHarmonics = 1024;
constexpr int kMaxPhases = phases_for(kMaxPulseHarmonics);
constexpr int kLanes = 8;

/// A value for each subint, laid out so that loops over them vectorise.
struct Subints {
  std::array<float, kInterpolationSubints> real;
  std::array<float, kInterpolationSubints> imag;
};

Subints split(const InterpolatedPoint& point) {
  Subints subints{};
  for (int i = 0; i < kInterpolationSubints; ++i) {
    subints.real[i] = point.subints[i].real();
    subints.imag[i] = point.subints[i].imag();
  }
  return subints;
}

/// Fills amplitudes [k - 1] at an offset from the grid's centre.
void sum_subints(std::span<const Subints> harmonics, const RzwPoint& offset, Complex* amplitudes) {
  Subints turn{};
  for (int i = 0; i < kInterpolationSubints; ++i) {
    const auto angle = static_cast<float>(-2.0 * std::numbers::pi * offset_turns(offset, i));
    turn.real[i] = std::cos(angle);
    turn.imag[i] = std::sin(angle);
  }
  Subints turned = turn;
  for (const Subints& own : harmonics) {
    Subints terms;
    for (int i = 0; i < kInterpolationSubints; ++i) {
      const float real = turned.real[i];
      const float imag = turned.imag[i];
      terms.real[i] = own.real[i] * real - own.imag[i] * imag;
      terms.imag[i] = own.real[i] * imag + own.imag[i] * real;
      turned.real[i] = real * turn.real[i] - imag * turn.imag[i];
      turned.imag[i] = real * turn.imag[i] + imag * turn.real[i];
    }
    const auto sum = [](const std::array<float, kInterpolationSubints>& values) {
      std::array<float, kLanes> lanes{};
      for (int first = 0; first < kInterpolationSubints; first += kLanes) {
        for (int lane = 0; lane < kLanes; ++lane) {
          lanes[lane] += values[first + lane];
        }
      }
      return std::reduce(lanes.begin(), lanes.end());
    };
    *amplitudes++ = {sum(terms.real), sum(terms.imag)};
  }
}

void limit_powers(std::span<Complex> amplitudes) {
  std::array<float, kMaxPulseHarmonics> powers;
  const auto count = static_cast<int>(amplitudes.size());
  std::ranges::transform(amplitudes, powers.begin(), [](Complex one) { return power_of(one); });
  for (int i = 0; i < count; ++i) {
    if (const float limit = power_limit(powers.data(), count, i); powers[i] > limit) {
      amplitudes[i] *= std::sqrt(limit / powers[i]);
    }
  }
}

class CpuPulseScorer final : public PulseScorer {
 public:
  explicit CpuPulseScorer(const Context& context)
      : threads_(context.threads), interpolator_(Stages::make<FourierInterpolator>(context, {})) {
    for (int phases = phases_for(1); phases <= kMaxPhases; phases *= 2) {
      transforms_.try_emplace(phases, phases, Direction::backward);
    }
  }

  void run(DeviceRows<const Complex> spectrum, std::span<const PulseGrid> grids,
           std::span<PulseScore> scores) override {
    require(grids.size() == scores.size(), "each grid needs a score");
    for (std::size_t first = 0; first < grids.size();) {
      std::vector<RzwPoint> points;
      std::vector<std::size_t> starts;
      while (first + starts.size() < grids.size() &&
             std::ssize(points) < kBatchHarmonics * threads_) {
        const PulseGrid& grid = grids[first + starts.size()];
        starts.push_back(points.size());
        for (int k = 1; k <= grid.harmonics; ++k) {
          points.push_back(grid.harmonic(k));
        }
      }
      interpolated_.resize(points.size());
      interpolator_->run(spectrum, points, interpolated_);
      parallel_items(threads_, std::ssize(starts), [&](Index i, int /*thread*/) {
        const PulseGrid& grid = grids[first + i];
        scores[first + i] =
            score(grid, std::span(interpolated_).subspan(starts[i], grid.harmonics));
      });
      first += starts.size();
    }
  }

 private:
  PulseScore score(const PulseGrid& grid, std::span<const InterpolatedPoint> interpolated) const {
    std::vector<Subints> harmonics(grid.harmonics);
    std::ranges::transform(interpolated, harmonics.begin(), split);
    std::vector<Complex> amplitudes(grid.harmonics);
    const Allocation scratch =
        allocate_aligned(2 * Index{phases_for(grid.harmonics)} * kBytes<Complex>);
    const int widths = widths_for(grid.harmonics);
    PulseScore best;
    for (int point = 0; point < grid.points(); ++point) {
      sum_subints(harmonics, grid.offset(point), amplitudes.data());
      limit_powers(amplitudes);
      for (int width = 0; width < widths; ++width) {
        if (const float snr = filter(amplitudes, width, reinterpret_cast<Complex*>(scratch.get()));
            snr > best.snr) {
          best = {snr, point, width};
        }
      }
    }
    return best;
  }

  /// Returns the S/N at the best phase. `scratch` is aligned, and holds two values for each phase.
  float filter(std::span<const Complex> amplitudes, int width, Complex* scratch) const {
    const std::span<const double> weights = pulse_weights(width);
    const auto count = static_cast<int>(std::min(amplitudes.size(), weights.size()));
    const int phases = phases_for(count);
    std::fill_n(scratch, phases, Complex());
    float squares = 0.0F;
    for (int i = 0; i < count; ++i) {
      const auto weight = static_cast<float>(weights[i]);
      scratch[i + 1] = weight * amplitudes[i];
      squares += weight * weight;
    }
    const Complex* profile = scratch + phases;
    transforms_.at(phases).run(scratch, scratch + phases);
    std::array<float, kLanes> highest{};
    for (int first = 0; first < phases; first += kLanes) {
      for (int lane = 0; lane < kLanes; ++lane) {
        highest[lane] = std::max(highest[lane], profile[first + lane].real());
      }
    }
    return std::ranges::max(highest) * std::sqrt(2.0F / squares);
  }

  int threads_;
  std::unique_ptr<FourierInterpolator> interpolator_;
  std::map<int, FftwPlan> transforms_;  // By the number of phases.
  std::vector<InterpolatedPoint> interpolated_;
};

}  // namespace

template <>
std::unique_ptr<PulseScorer> Stages::make<PulseScorer>(const Context& context,
                                                       const PulseScorer::Spec& /*spec*/) {
  return std::make_unique<CpuPulseScorer>(context);
}

template <>
Footprint Stages::footprint<PulseScorer>(int threads, const PulseScorer::Spec& /*spec*/) {
  return {(kBatchHarmonics * threads + kMaxPulseHarmonics) * kBytes<InterpolatedPoint>};
}

}  // namespace stretto::cpu
