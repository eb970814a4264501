#include "fold/subtract_tones.hpp"

#include <cmath>
#include <complex>
#include <map>
#include <numbers>
#include <numeric>
#include <vector>

#include "base/profile_harmonics.hpp"

namespace stretto {
namespace {

using Rotation = std::vector<std::complex<double>>;  // [subint]

std::complex<double> overlap(const Rotation& unit, const Rotation& other) {
  return std::inner_product(unit.begin(), unit.end(), other.begin(), std::complex<double>(),
                            std::plus<>(), [](auto a, auto b) { return std::conj(a) * b; });
}

/// Adds to an orthonormal basis the part of `rotation` that it lacks, unless that is negligible.
void extend(std::vector<Rotation>& basis, Rotation rotation) {
  constexpr double kNegligible = 1e-3;
  for (const Rotation& unit : basis) {
    const std::complex<double> amount = overlap(unit, rotation);
    for (std::size_t i = 0; i < rotation.size(); ++i) {
      rotation[i] -= amount * unit[i];
    }
  }
  const double power = overlap(rotation, rotation).real();
  if (power > kNegligible * static_cast<double>(rotation.size())) {
    for (std::complex<double>& value : rotation) {
      value /= std::sqrt(power);
    }
    basis.push_back(std::move(rotation));
  }
}

/// By harmonic: the rotations that the tones can give it.
std::map<int, std::vector<Rotation>> find_rotations(std::span<const Tone> tones,
                                                    const FoldCube& fold, double duration_s,
                                                    int harmonics) {
  const double turns = fold.spec.spin.turns(duration_s);
  std::map<int, std::vector<Rotation>> bases;
  for (const Tone& tone : tones) {
    const double k = std::round(tone.freq_hz * duration_s / turns);
    // A tone is somewhere within the outermost bins of its peak. Steps of half a bin follow it.
    const int steps = static_cast<int>(std::round(tone.width_hz * duration_s));
    for (int step = -steps; step <= steps && k >= 1 && k <= harmonics; ++step) {
      const double r = tone.freq_hz * duration_s + 0.5 * step;
      // A faster rotation cancels within each subint, and would alias onto the pulsar.
      if (std::abs(r - k * turns) > 0.5 * fold.subints) {
        continue;
      }
      Rotation rotation;
      for (int subint = 0; subint < fold.subints; ++subint) {
        const double time = (subint + 0.5) / fold.subints;
        rotation.push_back(std::polar(
            1.0,
            2.0 * std::numbers::pi * (r * time - k * fold.spec.spin.turns(time * duration_s))));
      }
      extend(bases[static_cast<int>(k)], std::move(rotation));
    }
  }
  return bases;
}

}  // namespace

void subtract_tones(const FoldGeometry& geometry, std::span<const Tone> tones, FoldCube& fold) {
  const Index bins = fold.spec.bins;
  const ProfileHarmonics harmonics(fold.spec.bins);
  for (const auto& [k, basis] :
       find_rotations(tones, fold, geometry.duration_s(), harmonics.count())) {
    for (int subband = 0; subband < fold.subbands; ++subband) {
      const auto profile = [&](int subint) {
        return std::span(fold.profiles)
            .subspan((Index{subint} * fold.subbands + subband) * bins, bins);
      };
      Rotation measured(fold.subints);
      for (int subint = 0; subint < fold.subints; ++subint) {
        measured[subint] = harmonics.of(profile(subint), k);
      }
      for (const Rotation& unit : basis) {
        const std::complex<double> amount = overlap(unit, measured);
        for (int subint = 0; subint < fold.subints; ++subint) {
          harmonics.add(profile(subint), k, -amount * unit[subint]);
        }
      }
    }
  }
}

}  // namespace stretto
