#include "fold/stray_lines.hpp"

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

/// Collects the rotations that stray lines can give each harmonic of a fold, and subtracts them.
class StrayLines {
 public:
  StrayLines(const Spin& spin, double duration_s, FoldCube& fold)
      : spin_(spin), duration_s_(duration_s), fold_(fold), harmonics_(fold.spec.bins) {}

  /// Adds a line, unless it leaves a power of under 1 in the nearest harmonic.
  void add(const Spin& line, double power = HUGE_VAL) {
    const double k = std::round(line.turns(duration_s_) / own_turns(duration_s_));
    const auto turns = [&](double time) {
      return line.turns(time * duration_s_) - k * own_turns(time * duration_s_);
    };
    // A faster rotation cancels within each subint, and would alias onto the pulsar.
    const double apart = std::abs(turns(1.0));
    if (k < 1 || k > harmonics_.count() || apart > 0.5 * fold_.subints || power < apart * apart) {
      return;
    }
    Rotation rotation;
    for (int subint = 0; subint < fold_.subints; ++subint) {
      rotation.push_back(
          std::polar(1.0, 2.0 * std::numbers::pi * turns((subint + 0.5) / fold_.subints)));
    }
    extend(bases_[static_cast<int>(k)], std::move(rotation));
  }

  void subtract() const {
    for (const auto& [k, basis] : bases_) {
      for (int subband = 0; subband < fold_.subbands; ++subband) {
        subtract(k, basis, subband);
      }
    }
  }

 private:
  double own_turns(double time_s) const {
    return spin_.turns(time_s) + (fold_.spec.extra_turns ? fold_.spec.extra_turns(time_s) : 0.0);
  }

  void subtract(int k, const std::vector<Rotation>& basis, int subband) const {
    const Index bins = fold_.spec.bins;
    const auto profile = [&](int subint) {
      return std::span(fold_.profiles)
          .subspan((Index{subint} * fold_.subbands + subband) * bins, bins);
    };
    Rotation measured(fold_.subints);
    for (int subint = 0; subint < fold_.subints; ++subint) {
      measured[subint] = harmonics_.of(profile(subint), k);
    }
    Rotation fitted(fold_.subints);
    for (const Rotation& unit : basis) {
      const std::complex<double> amount = overlap(unit, measured);
      for (int subint = 0; subint < fold_.subints; ++subint) {
        fitted[subint] += amount * unit[subint];
      }
    }
    for (int subint = 0; subint < fold_.subints; ++subint) {
      harmonics_.add(profile(subint), k, -fitted[subint]);
    }
  }

  Spin spin_;
  double duration_s_;
  FoldCube& fold_;
  ProfileHarmonics harmonics_;
  std::map<int, std::vector<Rotation>> bases_;  // By harmonic.
};

}  // namespace

void subtract_tones(const FoldGeometry& geometry, std::span<const Tone> tones, FoldCube& fold) {
  const double duration_s = geometry.duration_s();
  StrayLines lines(fold.spec.spin, duration_s, fold);
  for (const Tone& tone : tones) {
    // A tone is somewhere within the outermost bins of its peak. Steps of half a bin follow it.
    const int steps = static_cast<int>(std::round(tone.width_hz * duration_s));
    for (int step = -steps; step <= steps; ++step) {
      lines.add({tone.freq_hz + 0.5 * step / duration_s});
    }
  }
  lines.subtract();
}

void subtract_sources(double duration_s, std::span<const StraySource> sources, const Spin& spin,
                      FoldCube& fold) {
  constexpr double kLeastPower = 8.0;  // Weaker harmonics may be noise.
  StrayLines lines(spin, duration_s, fold);
  for (const StraySource& source : sources) {
    for (std::size_t k = 1; k <= source.powers.size(); ++k) {
      if (const double power = source.powers[k - 1]; power > kLeastPower) {
        lines.add(source.spin.scaled(static_cast<double>(k)), power);
      }
    }
  }
  lines.subtract();
}

}  // namespace stretto
