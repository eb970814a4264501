// The orbits that a search tries, and how to choose them. docs/orbits.md describes the method.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "stretto/timing/orbit.hpp"

namespace stretto {

inline constexpr Index kMaxOrbitTemplates = Index{1} << 20;
/// The limit on a template's v / c. Below it, resampling never leaves a series.
inline constexpr double kMaxTemplateSpeed = 0.01;

/// An orbit in the terms of peasoup's banks: the mean anomaly is rate_rad_s t - phase_rad.
struct OrbitTemplate {
  double rate_rad_s = 0.0;
  double radius_s = 0.0;
  double phase_rad = 0.0;
  double periastron_rad = 0.0;
  double eccentricity = 0.0;

  Orbit orbit() const;
};

/// The circular orbits that a bank must cover. They are taken to be uniform in orbital frequency,
/// in phase, and in radius up to that which the heaviest companion gives.
struct OrbitRange {
  static constexpr double kPulsar_msun = 1.2;

  double shortest_s = 0.0;
  std::optional<double> longest_s = {};  ///< By default ten observations, or twice the shortest.
  double companion_msun = 0.0;
  double spin_s = 0.0;    ///< The shortest spin period, at which the mismatch holds.
  double mismatch = 0.2;  ///< The share of a sinusoid's power that a template may lose.
  double coverage = 0.9;  ///< The share of the orbits that must be within it.

  double longest_for(double duration_s) const;
};

inline constexpr Index kMaxDesignedTemplates = Index{1} << 17;

/// The same range and duration always give the same bank. Throws UsageError if the range is empty,
/// or has orbits shorter than half the duration, or needs more than kMaxDesignedTemplates.
std::vector<OrbitTemplate> design_bank(const OrbitRange& range, double duration_s);

/// A bank to design, or one that was read.
using OrbitRequest = std::variant<OrbitRange, std::vector<OrbitTemplate>>;

class OrbitBank {
 public:
  OrbitBank(const OrbitRequest& request, double duration_s);

  std::span<const OrbitTemplate> templates() const { return templates_; }
  Index size() const { return std::ssize(templates_); }
  double duration_s() const { return duration_s_; }
  /// What it was designed for, unless it was read.
  const std::optional<OrbitRange>& range() const { return range_; }

  /// How many templates are left if those whose delays differ by under this, in root mean square,
  /// count as one.
  double distinct(double resolution_s) const;

 private:
  static constexpr double kFinest_s = 1e-6;
  static constexpr int kOctaves = 28;

  std::vector<OrbitTemplate> templates_;
  double duration_s_;
  std::optional<OrbitRange> range_;
  std::array<double, kOctaves> log_distinct_{};  // [octave above kFinest_s]
};

}  // namespace stretto
