#include <algorithm>
#include <array>
#include <numeric>

#include "backend/arithmetic.hpp"
#include "backend/fftw.hpp"
#include "backend/parallel.hpp"
#include "backend/stages.hpp"
#include "stretto/accel/fourier_interpolator.hpp"
#include "stretto/base/phasor.hpp"

namespace stretto::cpu {
namespace {

constexpr Index kPointsPerPiece = 16;

using Wide = std::complex<double>;

/// Multiplies values [n] by exp(2 pi i (a + b n + c n^2)). Their number is a multiple of the lanes.
/// Each lane follows its own recurrence, so that the loop vectorises.
void multiply_by_chirp(double a, double b, double c, std::span<Complex> values) {
  constexpr int kLanes = 4;
  std::array<double, kLanes> real{};
  std::array<double, kLanes> imag{};
  std::array<double, kLanes> step_real{};
  std::array<double, kLanes> step_imag{};
  const Wide bend = phasor(2.0 * c);
  const Wide lane_bend = times(times(bend, bend), times(bend, bend));
  const Wide long_bend = times(times(lane_bend, lane_bend), times(lane_bend, lane_bend));
  Wide value = phasor(a);
  Wide step = phasor(b + c);
  Wide long_step = phasor(kLanes * (b + kLanes * c));
  for (int lane = 0; lane < kLanes; ++lane) {
    real[lane] = value.real();
    imag[lane] = value.imag();
    step_real[lane] = long_step.real();
    step_imag[lane] = long_step.imag();
    value = times(value, step);
    step = times(step, bend);
    long_step = times(long_step, lane_bend);
  }
  auto* parts = reinterpret_cast<float*>(values.data());
  for (const float* end = parts + 2 * values.size(); parts != end; parts += 2 * Index{kLanes}) {
#pragma omp simd
    for (Index lane = 0; lane < kLanes; ++lane) {
      const double x = real[lane];
      const double y = imag[lane];
      const double step_x = step_real[lane];
      const double step_y = step_imag[lane];
      const float own_x = parts[2 * lane];
      const float own_y = parts[2 * lane + 1];
      parts[2 * lane] = own_x * static_cast<float>(x) - own_y * static_cast<float>(y);
      parts[2 * lane + 1] = own_x * static_cast<float>(y) + own_y * static_cast<float>(x);
      real[lane] = x * step_x - y * step_y;
      imag[lane] = x * step_y + y * step_x;
      step_real[lane] = step_x * long_bend.real() - step_y * long_bend.imag();
      step_imag[lane] = step_x * long_bend.imag() + step_y * long_bend.real();
    }
  }
}

/// Interpolates at the points whose RzwPoint::bins() equals length().
class Interpolator {
 public:
  explicit Interpolator(int length)
      : length_(length),
        to_time_(length, Direction::backward),
        to_bins_(length, Direction::forward),
        half_sample_(length, 1.0F / static_cast<float>(length)) {
    multiply_by_chirp(0.0, 0.5 / length, 0.0, half_sample_);
  }

  int length() const { return length_; }

  /// `scratch` holds 2 * length() values.
  InterpolatedPoint run(std::span<const Complex> spectrum, RzwPoint point, Complex* scratch) const {
    Complex* bins = scratch;
    Complex* series = scratch + length_;
    const Index first = point.first_bin();
    const Range readable = intersect({1 - first, std::ssize(spectrum) - first}, {0, length_});
    if (readable.size() < length_) {
      std::fill_n(bins, length_, Complex());
    }
    for (Index j = readable.begin; j < readable.end; ++j) {
      bins[j] = times(spectrum[first + j], half_sample_[j]);
    }
    to_time_.run(bins, series);
    if (point.w != 0.0) {
      for (int n = 0; n < length_; ++n) {
        series[n] = times(series[n], Complex(phasor(-point.w * jerk_turns((n + 0.5) / length_))));
      }
    }

    // The phase still to remove is linear * m + square * m^2 turns, where m = n + 1/2.
    const double step = 1.0 / length_;
    const double linear = (static_cast<double>(first) - point.r + 0.5 * point.z) * step;
    const double square = -0.5 * point.z * step * step;
    multiply_by_chirp(0.5 * linear + 0.25 * square, linear + square, square,
                      {series, series + length_});
    InterpolatedPoint result;
    const Index per_subint = length_ / kInterpolationSubints;
    for (Index i = 0; i < kInterpolationSubints; ++i) {
      result.subints[i] = std::reduce(series + i * per_subint, series + (i + 1) * per_subint);
    }

    to_bins_.run(series, bins);
    for (const Range& offsets : kLocalNoiseOffsets) {
      for (Index offset = offsets.begin; offset < offsets.end; ++offset) {
        result.local_power += power_of(bins[offset & (length_ - 1)]) / kLocalNoiseCount;
      }
    }
    return result;
  }

 private:
  int length_;
  FftwPlan to_time_;
  FftwPlan to_bins_;
  std::vector<Complex> half_sample_;  // [bin]: shifts by half a sample, and divides by length_
};

class CpuFourierInterpolator final : public FourierInterpolator {
 public:
  explicit CpuFourierInterpolator(const Context& context) : threads_(context.threads) {
    for (int length = kMinInterpolationBins; length <= kMaxInterpolationBins; length *= 2) {
      interpolators_.emplace_back(length);
    }
  }

  void run(DeviceRows<const Complex> spectrum, std::span<const RzwPoint> points,
           std::span<InterpolatedPoint> results) override {
    require(spectrum.rows() == 1 && points.size() == results.size(),
            "an interpolator takes one spectrum, and a result for each point");
    const std::span bins(spectrum.data(), spectrum.columns());
    parallel_pieces(threads_, {0, std::ssize(points)}, kPointsPerPiece, [&](Range piece, int) {
      alignas(kAlignment) std::array<float, 4 * Index{kMaxInterpolationBins}> scratch;
      for (Index index = piece.begin; index < piece.end; ++index) {
        const RzwPoint point = points[index];
        const Interpolator& interpolator =
            *std::ranges::find(interpolators_, point.bins(), &Interpolator::length);
        results[index] = interpolator.run(bins, point, reinterpret_cast<Complex*>(scratch.data()));
      }
    });
  }

 private:
  int threads_;
  std::vector<Interpolator> interpolators_;
};

}  // namespace

template <>
std::unique_ptr<FourierInterpolator> Stages::make<FourierInterpolator>(
    const Context& context, const FourierInterpolator::Spec& /*spec*/) {
  return std::make_unique<CpuFourierInterpolator>(context);
}

}  // namespace stretto::cpu
