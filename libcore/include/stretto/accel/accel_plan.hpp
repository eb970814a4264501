// The science of an acceleration or jerk search: grid, normalisation and thresholds.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "stretto/accel/template_bank.hpp"

namespace stretto {

class FalseAlarms;

inline constexpr int kMaxHarmonicLevels = 6;
inline constexpr int kMaxHarmonics = 1 << (kMaxHarmonicLevels - 1);
inline constexpr int kMaxZ = 1200;
inline constexpr int kMaxW = 4000;

/// A search keeps the best point of each peak window: this many half bins, from a multiple of it,
/// at every z and w. A peak window is narrower than the distance within which candidates are merged
/// anyway.
inline constexpr int kPeakWindowHalfBins = 16;

/// The level of a bin, by whose root its amplitude is divided before the search.
enum class Normalisation {
  median,       ///< The median power, over ln 2, of its NormalisationWindow.
  local_power,  ///< The sum of the powers 6 to 15 bins away on both sides, times a factor.
  photon,       ///< The real part of bin 0: the number of counts.
};

/// Positive for a rising frequency.
struct AccelerationRange {
  double low_m_s2 = 0.0;
  double high_m_s2 = 0.0;
};

struct AccelSettings {
  int zmax = 200;  ///< Rounded up to an even number.
  int harmonics = 8;
  double sigma = 2.0;
  double low_hz = 1.0;  ///< The range is that of the highest harmonic summed.
  double high_hz = 10000.0;
  std::optional<double> low_bin;  ///< If set, these replace low_hz and high_hz.
  std::optional<double> high_bin;
  Normalisation normalisation = Normalisation::median;
  bool remove_harmonics = true;
  bool polish_together = true;  ///< Refine the harmonics as one signal, not each alone.
  int wmax = 0;                 ///< Rounded up to a multiple of kWStep.
  /// If set, the search resamples the series for each acceleration (resample_plan.hpp) in place of
  /// correlating the spectrum. zmax then has no part in it, and wmax must be 0.
  std::optional<AccelerationRange> resample;

  int max_z_index() const { return resample ? 0 : (zmax + 1) / 2; }
  int max_w_index() const { return (wmax + kWStep - 1) / kWStep; }
  /// Throws UsageError if any setting is out of range.
  void validate() const;
};

/// A spectrum in memory is `bins.end` values, of which those before `bins.begin` are zero.
struct SpectrumShape {
  Range bins;
  double duration_s = 0.0;

  friend bool operator==(const SpectrumShape&, const SpectrumShape&) = default;
};

struct NormalisationWindow {
  Range scaled;    ///< The bins that take this level.
  Range measured;  ///< The bins whose median gives it.
};

/// value * k / h on the grid. Halves round away from zero.
constexpr Index subharmonic(Index value, int k, int h) {
  return value < 0 ? -((-value * k + h / 2) / h) : (value * k + h / 2) / h;
}

/// With P the squared amplitude (template_bank.hpp) of the normalised spectrum, the sum of h
/// harmonics at a grid point is
///
///     sum over k = 1 ... h of P at the subharmonic(..., k, h) of half_bin, z_index and w_index
///
/// Level s of the search sums h = 2^s.
struct AccelPlan {
  static constexpr int kLocalPowerNear = 6;
  static constexpr int kLocalPowerFar = 15;
  /// Normalised real and imaginary parts are cut here, which keeps every sum of powers finite.
  static constexpr float kLargestAmplitude = 1e15F;

  AccelSettings settings;
  SpectrumShape spectrum;
  std::shared_ptr<const TemplateBank> bank;

  Range half_bins;  ///< The points searched.
  /// With settings.resample: the accelerations searched, in steps from 0.
  Range resample_trials;
  /// The normalised spectrum is 0 outside these bins, and wherever the level is not positive.
  /// They leave out bin 0, which holds the mean, and the few above it, which hold its drift.
  Range used_bins;
  std::vector<NormalisationWindow> windows;  ///< Their `scaled` ranges tile used_bins.
  /// For Normalisation::local_power, a bin outside these takes the level of the nearest inside.
  Range local_power_bins;
  double local_power_factor = 0.0;

  std::vector<double> trials;     ///< [level]: the number of independent points.
  std::vector<float> thresholds;  ///< [level]: a peak's power is greater than this; not negative.
  /// How many candidates noise would give. search() sets it, since it knows what it whitens.
  std::shared_ptr<const FalseAlarms> false_alarms;

  int levels() const { return static_cast<int>(thresholds.size()); }
  int max_z_index() const { return settings.max_z_index(); }
  int max_w_index() const { return settings.max_w_index(); }
  Range peak_windows() const {
    return {half_bins.begin / kPeakWindowHalfBins, ceil_div(half_bins.end, kPeakWindowHalfBins)};
  }
};

/// Throws UsageError for impossible settings, and InputError if they leave nothing to search.
/// `bank` must reach exactly as far as the settings; plans of any length can share it.
AccelPlan plan_accel_search(const AccelSettings& settings, const SpectrumShape& spectrum,
                            std::shared_ptr<const TemplateBank> bank);

}  // namespace stretto
