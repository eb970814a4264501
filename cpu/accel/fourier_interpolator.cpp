#include <algorithm>
#include <numbers>

#include "backend/arithmetic.hpp"
#include "backend/fftw.hpp"
#include "backend/parallel.hpp"
#include "backend/stages.hpp"
#include "stretto/accel/fourier_interpolator.hpp"

namespace stretto::cpu {
namespace {

constexpr Index kPointsPerPiece = 16;

using Wide = std::complex<double>;

Wide phasor(double turns) {
  return std::polar(1.0, 2.0 * std::numbers::pi * turns);
}

/// Generates exp(2 pi i (a + b n + c n^2)) for n = 0, 1, ..., with two complex multiplies each.
class Chirp {
 public:
  Chirp(double a, double b, double c)
      : value_(phasor(a)), step_(phasor(b + c)), bend_(phasor(2.0 * c)) {}

  Complex next() {
    const Complex current(value_);
    value_ = times(value_, step_);
    step_ = times(step_, bend_);
    return current;
  }

 private:
  Wide value_;
  Wide step_;
  Wide bend_;
};

/// Interpolates at the points whose RzwPoint::bins() equals length().
class Interpolator {
 public:
  explicit Interpolator(int length)
      : length_(length),
        to_time_(length, Direction::backward),
        to_bins_(length, Direction::forward),
        half_sample_(length) {
    Chirp turn(0.0, 0.5 / length, 0.0);
    for (Complex& factor : half_sample_) {
      factor = turn.next() / static_cast<float>(length);
    }
  }

  int length() const { return length_; }

  /// `scratch` holds 2 * length() values.
  InterpolatedPoint run(std::span<const Complex> spectrum, RzwPoint point, Complex* scratch) const {
    Complex* bins = scratch;
    Complex* series = scratch + length_;
    const Index first = point.first_bin();
    const Range readable{1, std::ssize(spectrum)};
    for (int j = 0; j < length_; ++j) {
      bins[j] =
          readable.contains(first + j) ? times(spectrum[first + j], half_sample_[j]) : Complex{};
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
    Chirp chirp(0.5 * linear + 0.25 * square, linear + square, square);
    InterpolatedPoint result;
    Complex* sample = series;
    for (Complex& subint : result.subints) {
      for (int n = 0; n < length_ / kInterpolationSubints; ++n, ++sample) {
        *sample = times(*sample, chirp.next());
        subint += *sample;
      }
    }

    to_bins_.run(series, bins);
    for (const Range& offsets : kLocalNoiseOffsets) {
      for (Index offset = offsets.begin; offset < offsets.end; ++offset) {
        result.local_power += power_of(bins[(offset + length_) % length_]) / kLocalNoiseCount;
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
      alignas(kAlignment) std::array<Complex, 2 * Index{kMaxInterpolationBins}> scratch;
      for (Index index = piece.begin; index < piece.end; ++index) {
        const RzwPoint point = points[index];
        const Interpolator& interpolator =
            *std::ranges::find(interpolators_, point.bins(), &Interpolator::length);
        results[index] = interpolator.run(bins, point, scratch.data());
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
