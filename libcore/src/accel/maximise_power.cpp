// A small step in (r, z, w) rotates each subint of an interpolated point by a phase that is nearly
// constant across it. So the power nearby and its derivatives are short sums, and Newton's method
// finds the maximum.
#include "accel/maximise_power.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

namespace stretto {
namespace {

using std::numbers::pi;
using PerSubint = std::array<double, kInterpolationSubints>;

// In bins at the highest harmonic. A peak is about four times as wide in z as in r, and forty in w.
constexpr double kZPerR = 4.0;
constexpr double kWPerR = 40.0;
constexpr double kLongestStep = 0.4;
constexpr double kShortestStep = 1e-3;
constexpr double kMaxOffset = 4.0;  // Further away, the subints are too coarse.
constexpr int kMaxSteps = 30;
/// A step in w is largely cancelled by a step in r. The third axis follows that ridge, so that the
/// three axes are independent.
constexpr double kRidgeRPerW = 1.0 / 60.0;

/// The phase in radians that a unit step along each axis adds to each subint, minus its mean.
struct PhaseSlopes {
  PerSubint r{};
  PerSubint z{};
  PerSubint w{};
};

constexpr PhaseSlopes kSlopes = [] {
  PhaseSlopes slopes;
  for (int subint = 0; subint < kInterpolationSubints; ++subint) {
    const double v = subint_time(subint) - 0.5;
    slopes.r[subint] = 2.0 * pi * v;
    slopes.z[subint] = pi * (v * v - 1.0 / 12.0);
    slopes.w[subint] = 2.0 * pi * v * (v * v / 6.0 - 1.0 / 24.0 + kRidgeRPerW);
  }
  return slopes;
}();

/// The summed power at a point, with its first and second derivatives.
struct Surface {
  double height = 0.0;
  double r = 0.0;
  double z = 0.0;
  double rr = 0.0;
  double rz = 0.0;
  double zz = 0.0;
  double w = 0.0;
  double rw = 0.0;
  double zw = 0.0;
  double ww = 0.0;
};

/// Adds the power and derivatives of harmonic k, whose rotated subints are (re, im).
template <bool Jerk>
void add_harmonic(const PerSubint& re, const PerSubint& im, double k, double weight,
                  Surface& surface) {
  std::complex<double> total;
  for (int subint = 0; subint < kInterpolationSubints; ++subint) {
    total += std::complex(re[subint], im[subint]);
  }
  std::complex<double> by_r;
  std::complex<double> by_z;
  std::complex<double> by_w;
  double rr = 0.0;
  double rz = 0.0;
  double zz = 0.0;
  double rw = 0.0;
  double zw = 0.0;
  double ww = 0.0;
  for (int subint = 0; subint < kInterpolationSubints; ++subint) {
    const std::complex value(re[subint], im[subint]);
    const double along = total.real() * re[subint] + total.imag() * im[subint];
    by_r += kSlopes.r[subint] * value;
    by_z += kSlopes.z[subint] * value;
    rr += kSlopes.r[subint] * kSlopes.r[subint] * along;
    rz += kSlopes.r[subint] * kSlopes.z[subint] * along;
    zz += kSlopes.z[subint] * kSlopes.z[subint] * along;
    if constexpr (Jerk) {
      by_w += kSlopes.w[subint] * value;
      rw += kSlopes.r[subint] * kSlopes.w[subint] * along;
      zw += kSlopes.z[subint] * kSlopes.w[subint] * along;
      ww += kSlopes.w[subint] * kSlopes.w[subint] * along;
    }
  }
  surface.height += weight * std::norm(total);
  surface.r += 2.0 * k * weight * (std::conj(total) * by_r).imag();
  surface.z += 2.0 * k * weight * (std::conj(total) * by_z).imag();
  surface.rr += 2.0 * k * k * weight * (std::norm(by_r) - rr);
  surface.rz += 2.0 * k * k * weight * ((std::conj(by_r) * by_z).real() - rz);
  surface.zz += 2.0 * k * k * weight * (std::norm(by_z) - zz);
  if constexpr (Jerk) {
    surface.w += 2.0 * k * weight * (std::conj(total) * by_w).imag();
    surface.rw += 2.0 * k * k * weight * ((std::conj(by_r) * by_w).real() - rw);
    surface.zw += 2.0 * k * k * weight * ((std::conj(by_z) * by_w).real() - zw);
    surface.ww += 2.0 * k * k * weight * (std::norm(by_w) - ww);
  }
}

template <bool Jerk>
Surface evaluate(std::span<const InterpolatedPoint> interpolated, RzwPoint at) {
  PerSubint turn_re;  // The rotation of the fundamental.
  PerSubint turn_im;
  for (int subint = 0; subint < kInterpolationSubints; ++subint) {
    const double angle =
        kSlopes.r[subint] * at.r + kSlopes.z[subint] * at.z + kSlopes.w[subint] * at.w;
    turn_re[subint] = std::cos(angle);
    turn_im[subint] = -std::sin(angle);
  }
  PerSubint own_re = turn_re;  // The rotation of harmonic k, its k-th power.
  PerSubint own_im = turn_im;
  Surface surface{.ww = Jerk ? 0.0 : -1.0};  // Without jerk, the step in w comes out as 0.
  double k = 1.0;
  for (const InterpolatedPoint& data : interpolated) {
    PerSubint re;
    PerSubint im;
    for (int subint = 0; subint < kInterpolationSubints; ++subint) {
      const double c = own_re[subint];
      const double s = own_im[subint];
      re[subint] = data.subints[subint].real() * c - data.subints[subint].imag() * s;
      im[subint] = data.subints[subint].real() * s + data.subints[subint].imag() * c;
      own_re[subint] = c * turn_re[subint] - s * turn_im[subint];
      own_im[subint] = c * turn_im[subint] + s * turn_re[subint];
    }
    add_harmonic<Jerk>(re, im, k++, data.local_power > 0.0 ? 1.0 / data.local_power : 0.0, surface);
  }
  return surface;
}

double length_of(RzwPoint step) {
  return std::hypot(std::hypot(step.r, step.z / kZPerR), step.w / kWPerR);
}

/// The step to the maximum of the quadratic with these derivatives, if it has a maximum.
std::optional<RzwPoint> newton_step(const Surface& surface) {
  if (!(surface.ww < 0.0)) {
    return std::nullopt;
  }
  // The derivatives in r and z, with w kept at its own maximum.
  const double w_per_r = -surface.rw / surface.ww;
  const double w_per_z = -surface.zw / surface.ww;
  const double r = surface.r + w_per_r * surface.w;
  const double z = surface.z + w_per_z * surface.w;
  const double rr = surface.rr + w_per_r * surface.rw;
  const double rz = surface.rz + w_per_r * surface.zw;
  const double zz = surface.zz + w_per_z * surface.zw;
  const double determinant = rr * zz - rz * rz;
  if (!(rr < 0.0 && determinant > 0.0)) {
    return std::nullopt;
  }
  RzwPoint step{(rz * z - zz * r) / determinant, (rz * r - rr * z) / determinant};
  step.w = w_per_r * step.r + w_per_z * step.z - surface.w / surface.ww;
  return step;
}

/// Newton's step if there is one, and otherwise the steepest ascent. It is at most `reach` long.
RzwPoint ascent_step(const Surface& surface, double reach) {
  const std::optional<RzwPoint> newton = newton_step(surface);
  const RzwPoint step = newton.value_or(
      RzwPoint{surface.r, kZPerR * kZPerR * surface.z, kWPerR * kWPerR * surface.w});
  const double length = length_of(step);
  if (!(length > 0.0 && std::isfinite(length))) {
    return {};
  }
  const double scale = newton ? std::min(1.0, reach / length) : reach / length;
  return {scale * step.r, scale * step.z, scale * step.w};
}

template <bool Jerk>
RzwPoint climb(std::span<const InterpolatedPoint> interpolated) {
  const auto harmonics = static_cast<double>(interpolated.size());
  double reach = kLongestStep / harmonics;
  RzwPoint at;
  Surface here = evaluate<Jerk>(interpolated, at);
  for (int count = 0; count < kMaxSteps; ++count) {
    const RzwPoint step = ascent_step(here, reach);
    const RzwPoint next{at.r + step.r, at.z + step.z, at.w + step.w};
    if (length_of(step) * harmonics < kShortestStep) {
      return next;
    }
    if (length_of(next) * harmonics > kMaxOffset) {
      break;
    }
    if (const Surface there = evaluate<Jerk>(interpolated, next); there.height > here.height) {
      at = next;
      here = there;
    } else {
      reach = 0.5 * length_of(step);
    }
  }
  return at;
}

}  // namespace

RzwPoint maximise_power(std::span<const InterpolatedPoint> interpolated, bool jerk) {
  const RzwPoint step = jerk ? climb<true>(interpolated) : climb<false>(interpolated);
  return {step.r + kRidgeRPerW * step.w, step.z, step.w};
}

}  // namespace stretto
