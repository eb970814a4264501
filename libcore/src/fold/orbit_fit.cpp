// At a given orbital period, the phase is linear in the spin frequency and in the two components of
// the orbit's radius. Made orthonormal, those three can be climbed one at a time. That leaves a
// search in the period alone.
#include "fold/orbit_fit.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <utility>
#include <vector>

#include "fold/maximise.hpp"
#include "fold/pulse_shape.hpp"
#include "stretto/orbit/orbit_bank.hpp"
#include "timing/orthonormal_basis.hpp"

namespace stretto {
namespace {

using Values = std::vector<double>;  // [subint]

/// The phase at each subint, and the logarithm of its likelihood.
struct Curve {
  Values turns;
  double likelihood = 0.0;
};

class OrbitFitter {
 public:
  OrbitFitter(const SubintHarmonics& subints, double duration_s, const Spin& spin,
              const Orbit& orbit)
      : subints_(subints.whitened(subints.noise())),
        shape_(subints_.sum()),
        harmonics_(std::max(2 * shape_.useful_harmonics(subints_.sum()), 4)),
        duration_s_(duration_s),
        orbit_(orbit) {
    for (Index i = 0; i < std::ssize(subints.subints); ++i) {
      times_s_.push_back((time_of_subint(i, std::ssize(subints.subints)) + 0.5) * duration_s);
    }
    folded_ = at_times([&](double time_s) { return spin.turns(orbit.pulsar_time_s(time_s)); });
  }

  OrbitFit run() const {
    // The bank's choice of a template has already fitted some noise.
    constexpr double kNeededGain = 6.0;
    // Where the data say little of the period, it stays near the template's.
    constexpr double kPriorWidth = 0.3;
    const auto curve_at = [&](double log_ratio) {
      return climb(orbital_basis(with_period(log_ratio), orbit_), folded_);
    };
    const double log_ratio = maximise(
        [&](double one) { return curve_at(one).likelihood - 0.5 * std::pow(one / kPriorWidth, 2); },
        0.0, 0.08, 6);
    const Curve best = curve_at(log_ratio);

    OrthonormalBasis parabola = straight_basis();
    parabola.add(at_times([](double time_s) { return 0.5 * time_s * time_s; }));
    if (const Curve plain = climb(parabola, best.turns);
        plain.likelihood > best.likelihood - kNeededGain) {
      const Values factors = parabola.fit(plain.turns);
      return {{factors[1], factors[2]}, std::nullopt, true};
    }
    OrbitFit fit = orbit_through(best.turns, with_period(log_ratio));
    fit.is_much_better = best.likelihood > 1.01 * likelihood(folded_) + 1.0;
    return fit;
  }

 private:
  Values at_times(const std::function<double(double)>& function) const {
    Values values(times_s_.size());
    std::ranges::transform(times_s_, values.begin(), function);
    return values;
  }

  double likelihood(Values turns) const {
    std::ranges::transform(turns, folded_, turns.begin(), std::minus<>());
    return shape_(subints_.sum_turned_by(turns, harmonics_));
  }

  /// The orbit keeps its mean anomaly in the middle of the data.
  Orbit with_period(double log_ratio) const {
    Orbit orbit = orbit_.from(0.5 * duration_s_);
    orbit.period_s *= std::exp(log_ratio);
    orbit.periastron_s *= std::exp(log_ratio);
    return orbit.from(-0.5 * duration_s_);
  }

  OrthonormalBasis straight_basis() const {
    OrthonormalBasis basis;
    basis.add(Values(times_s_.size(), 1.0));
    basis.add(times_s_);
    return basis;
  }

  /// Adds the delays of a unit radius, with the periastron at 0 and at 90 degrees. `clock` tells
  /// when each pulse left.
  OrthonormalBasis orbital_basis(Orbit orbit, const Orbit& clock) const {
    OrthonormalBasis basis = straight_basis();
    orbit.radius_s = 1.0;
    for (const double periastron_rad : {0.0, 0.5 * std::numbers::pi}) {
      orbit.periastron_rad = periastron_rad;
      basis.add(
          at_times([&](double time_s) { return orbit.delay_s(clock.pulsar_time_s(time_s)); }));
    }
    return basis;
  }

  /// Starts from the curve of the basis that is nearest to `start`.
  Curve climb(const OrthonormalBasis& basis, const Values& start) const {
    Values turns(start.size());
    for (std::size_t unit = 0; unit < basis.size(); ++unit) {
      basis.add_unit(unit, basis.amount(unit, start), turns);
    }
    for (std::size_t unit = 1; unit < basis.size(); ++unit) {
      const auto moved = [&](double step) {
        Values trial = turns;
        basis.add_unit(unit, step, trial);
        return trial;
      };
      turns = moved(maximise([&](double step) { return likelihood(moved(step)); }, 0.0,
                             0.1 / static_cast<double>(harmonics_), 4));
    }
    return {turns, likelihood(turns)};
  }

  /// The phase is f (t - delay), and the delay depends a little on the orbit that is being fitted.
  OrbitFit orbit_through(const Values& turns, Orbit orbit) const {
    constexpr int kRounds = 4;
    Spin spin;
    Orbit clock = orbit_;
    for (int round = 0; round < kRounds && clock.top_speed() < kMaxTemplateSpeed; ++round) {
      const Values factors = orbital_basis(orbit, clock).fit(turns);
      spin = {factors[1]};
      orbit.radius_s = std::hypot(factors[2], factors[3]) / spin.freq_hz;
      orbit.periastron_rad = std::atan2(-factors[3], -factors[2]);
      clock = orbit;
    }
    if (orbit.eccentricity == 0.0) {
      orbit = orbit.from(orbit.period_s * orbit.periastron_rad / (2.0 * std::numbers::pi));
      orbit.periastron_rad = 0.0;
    }
    return {spin, orbit};
  }

  SubintHarmonics subints_;
  PulseShape shape_;
  Index harmonics_;
  double duration_s_;
  Orbit orbit_;
  Values times_s_;
  Values folded_;
};

}  // namespace

OrbitFit refine_orbit(const SubintHarmonics& subints, double duration_s, const Spin& spin,
                      const Orbit& orbit) {
  constexpr std::size_t kMinSubints = 8;
  if (subints.subints.size() < kMinSubints || orbit.top_speed() >= kMaxTemplateSpeed) {
    return {spin, orbit};
  }
  const OrbitFit fit = OrbitFitter(subints, duration_s, spin, orbit).run();
  const bool is_sound =
      fit.spin.freq_hz > 0.0 && (!fit.orbit || fit.orbit->top_speed() < kMaxTemplateSpeed);
  return is_sound ? fit : OrbitFit{spin, orbit};
}

}  // namespace stretto
