// A small step in (r, z, w) turns each part of a probe by a phase that is nearly constant across
// it. So the power nearby, and its derivatives, are short sums, and Newton's method finds the top.
#include "accel/maximise_power.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

namespace stretto {
namespace {

using std::numbers::pi;
using Parts = std::array<double, kInterpolationSubints>;

// In bins at the highest harmonic. A peak is about four times as wide in z as in r, and forty in w.
constexpr double kZPerR = 4.0;
constexpr double kWPerR = 40.0;
constexpr double kLongestStep = 0.4;
constexpr double kShortestStep = 1e-3;
constexpr double kFurthest = 4.0;  // Beyond it the parts are too coarse.
constexpr int kMaxSteps = 30;
/// A step in w is mostly made up for by one in r. The climb goes along that ridge, so that its
/// three directions are independent.
constexpr double kRidgeRPerW = 1.0 / 60.0;

/// The radians that each part turns for a unit step in each direction, less their means.
struct PhaseSlopes {
  Parts r{};
  Parts z{};
  Parts w{};
};

constexpr PhaseSlopes kSlopes = [] {
  PhaseSlopes slopes;
  for (int part = 0; part < kInterpolationSubints; ++part) {
    const double v = part_time(part) - 0.5;
    slopes.r[part] = 2.0 * pi * v;
    slopes.z[part] = pi * (v * v - 1.0 / 12.0);
    slopes.w[part] = 2.0 * pi * v * (v * v / 6.0 - 1.0 / 24.0 + kRidgeRPerW);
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

/// Adds one harmonic, whose turned parts are (re, im). Only sums against its own total matter.
template <bool Jerk>
void add_harmonic(const Parts& re, const Parts& im, double k, double weight, Surface& surface) {
  std::complex<double> total;
  for (int part = 0; part < kInterpolationSubints; ++part) {
    total += std::complex(re[part], im[part]);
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
  for (int part = 0; part < kInterpolationSubints; ++part) {
    const std::complex value(re[part], im[part]);
    const double along = total.real() * re[part] + total.imag() * im[part];
    by_r += kSlopes.r[part] * value;
    by_z += kSlopes.z[part] * value;
    rr += kSlopes.r[part] * kSlopes.r[part] * along;
    rz += kSlopes.r[part] * kSlopes.z[part] * along;
    zz += kSlopes.z[part] * kSlopes.z[part] * along;
    if constexpr (Jerk) {
      by_w += kSlopes.w[part] * value;
      rw += kSlopes.r[part] * kSlopes.w[part] * along;
      zw += kSlopes.z[part] * kSlopes.w[part] * along;
      ww += kSlopes.w[part] * kSlopes.w[part] * along;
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
Surface survey(std::span<const InterpolatedPoint> probes, ClimbStep at) {
  Parts turn_re;  // The turn of the fundamental.
  Parts turn_im;
  for (int part = 0; part < kInterpolationSubints; ++part) {
    const double angle = kSlopes.r[part] * at.r + kSlopes.z[part] * at.z + kSlopes.w[part] * at.w;
    turn_re[part] = std::cos(angle);
    turn_im[part] = -std::sin(angle);
  }
  Parts own_re = turn_re;  // Its k-th power.
  Parts own_im = turn_im;
  Surface surface{.ww = Jerk ? 0.0 : -1.0};  // Without jerk, any w is at the top of a dome.
  double k = 1.0;
  for (const InterpolatedPoint& probe : probes) {
    Parts re;
    Parts im;
    for (int part = 0; part < kInterpolationSubints; ++part) {
      const double c = own_re[part];
      const double s = own_im[part];
      re[part] = probe.parts[part].real() * c - probe.parts[part].imag() * s;
      im[part] = probe.parts[part].real() * s + probe.parts[part].imag() * c;
      own_re[part] = c * turn_re[part] - s * turn_im[part];
      own_im[part] = c * turn_im[part] + s * turn_re[part];
    }
    add_harmonic<Jerk>(re, im, k++, probe.local_power > 0.0 ? 1.0 / probe.local_power : 0.0,
                       surface);
  }
  return surface;
}

double length_of(ClimbStep step) {
  return std::hypot(std::hypot(step.r, step.z / kZPerR), step.w / kWPerR);
}

/// The step to the top of the quadratic with these derivatives, if that is a dome.
std::optional<ClimbStep> newton_step(const Surface& surface) {
  if (!(surface.ww < 0.0)) {
    return std::nullopt;
  }
  // The derivatives in r and z, when w follows them to its own top.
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
  ClimbStep step{(rz * z - zz * r) / determinant, (rz * r - rr * z) / determinant};
  step.w = w_per_r * step.r + w_per_z * step.z - surface.w / surface.ww;
  return step;
}

/// Newton's step where the surface is a dome, and else the steepest; at most `reach` long.
ClimbStep uphill(const Surface& surface, double reach) {
  const std::optional<ClimbStep> to_top = newton_step(surface);
  const ClimbStep step = to_top.value_or(
      ClimbStep{surface.r, kZPerR * kZPerR * surface.z, kWPerR * kWPerR * surface.w});
  const double length = length_of(step);
  if (!(length > 0.0 && std::isfinite(length))) {
    return {};
  }
  const double scale = to_top ? std::min(1.0, reach / length) : reach / length;
  return {scale * step.r, scale * step.z, scale * step.w};
}

template <bool Jerk>
ClimbStep climb(std::span<const InterpolatedPoint> probes) {
  const auto harmonics = static_cast<double>(probes.size());
  double reach = kLongestStep / harmonics;
  ClimbStep at;
  Surface here = survey<Jerk>(probes, at);
  for (int count = 0; count < kMaxSteps; ++count) {
    const ClimbStep step = uphill(here, reach);
    const ClimbStep next{at.r + step.r, at.z + step.z, at.w + step.w};
    if (length_of(step) * harmonics < kShortestStep) {
      return next;
    }
    if (length_of(next) * harmonics > kFurthest) {
      break;
    }
    if (const Surface there = survey<Jerk>(probes, next); there.height > here.height) {
      at = next;
      here = there;
    } else {
      reach = 0.5 * length_of(step);
    }
  }
  return at;
}

}  // namespace

ClimbStep maximise_power(std::span<const InterpolatedPoint> probes, bool jerk) {
  const ClimbStep step = jerk ? climb<true>(probes) : climb<false>(probes);
  return {step.r + kRidgeRPerW * step.w, step.z, step.w};
}

}  // namespace stretto
