#include "base/rotation_kernels.hpp"

#include <algorithm>
#include <array>

#include "stretto/base/phasor.hpp"
#include "stretto/base/vector_clones.hpp"

namespace stretto {
namespace {

/// So many consecutive harmonics are rotated at once.
constexpr std::size_t kLanes = 8;

struct Lanes {
  std::array<double, kLanes> real;
  std::array<double, kLanes> imaginary;
};

/// Each lane starts with one of `first_factors`, and multiplies that by the step as it moves along.
/// `harmonics` has real and imaginary parts in turn.
STRETTO_VECTOR_CLONES void add_rotated(const double* __restrict harmonics, std::size_t count,
                                       const Lanes& first_factors, double step_real,
                                       double step_imaginary, Lanes* __restrict sums) {
  Lanes factors = first_factors;
  std::array<double, 2 * kLanes> rest{};  // Zeros fill the last lanes.
  const std::size_t whole = count / kLanes;
  std::copy(harmonics + 2 * whole * kLanes, harmonics + 2 * count, rest.data());
  for (std::size_t group = 0; group <= whole; ++group) {
    const double* parts = group < whole ? harmonics + 2 * group * kLanes : rest.data();
#pragma omp simd
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const double x = factors.real[lane];
      const double y = factors.imaginary[lane];
      sums[group].real[lane] += parts[2 * lane] * x - parts[2 * lane + 1] * y;
      sums[group].imaginary[lane] += parts[2 * lane] * y + parts[2 * lane + 1] * x;
      factors.real[lane] = x * step_real - y * step_imaginary;
      factors.imaginary[lane] = x * step_imaginary + y * step_real;
    }
  }
}

void add_shifted(const ShiftedProfile& profile, std::size_t count, Lanes* sums) {
  const std::complex<double> turn = phasor(profile.turns);
  std::complex<double> step = 1.0;
  Lanes factors;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    step = times(step, turn);
    factors.real[lane] = profile.weight * step.real();
    factors.imaginary[lane] = profile.weight * step.imag();
  }
  add_rotated(reinterpret_cast<const double*>(profile.harmonics), count, factors, step.real(),
              step.imag(), sums);
}

}  // namespace

std::vector<std::complex<double>> sum_shifted(std::span<const ShiftedProfile> profiles,
                                              std::size_t count) {
  std::vector<Lanes> sums(count / kLanes + 1);
  for (const ShiftedProfile& profile : profiles) {
    if (profile.weight != 0.0) {
      add_shifted(profile, count, sums.data());
    }
  }
  std::vector<std::complex<double>> result(count);
  for (std::size_t i = 0; i < count; ++i) {
    result[i] = {sums[i / kLanes].real[i % kLanes], sums[i / kLanes].imaginary[i % kLanes]};
  }
  return result;
}

}  // namespace stretto
