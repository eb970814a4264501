// The plan of an acceleration or jerk search: its grid, normalisation and thresholds.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "stretto/accel/template_bank.hpp"
#include "stretto/orbit/orbit_bank.hpp"

namespace stretto {

class FalseAlarms;

inline constexpr int kMaxHarmonicLevels = 6;
inline constexpr int kMaxHarmonics = 1 << (kMaxHarmonicLevels - 1);
inline constexpr int kMaxZ = 1200;
inline constexpr int kMaxW = 4000;

/// A search keeps only the best point in each peak window. A window starts at a multiple of this
/// many half bins, and covers every z and w. It is narrower than the distance at which peaks merge.
inline constexpr int kPeakWindowHalfBins = 16;

/// How to estimate the noise power of a bin, which is scaled to 1 before the search.
enum class Normalisation {
  median,       ///< The median power, over ln 2, of its NormalisationWindow.
  local_power,  ///< The sum of the powers 6 to 15 bins away on both sides, times a factor.
  photon,       ///< The real part of bin 0: the number of counts.
  whitened,     ///< It is 1 already. The plan of a coherent search has this.
};

/// Accelerations are positive for a rising frequency.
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
  bool polish_together = true;  ///< Refine the harmonics as one signal, not separately.
  int wmax = 0;                 ///< Rounded up to a multiple of kWStep.
  /// If set, the search resamples the series for each acceleration (resample_plan.hpp) instead of
  /// correlating the spectrum. zmax is then ignored, and wmax must be 0.
  std::optional<AccelerationRange> resample;
  /// The sums of powers only nominate peaks, and a matched filter scores them (coherent_plan.hpp).
  bool coherent = false;
  /// How many peaks of noise the screen would pass in 2^23 samples at zmax 200.
  int screened_peaks = 2400;
  /// If set, the search resamples the series for each of these orbits. It must be coherent, with
  /// no wmax and no `resample`.
  std::shared_ptr<const OrbitBank> orbits = nullptr;

  bool resamples() const { return resample || orbits; }
  int max_z_index() const { return resamples() ? 0 : (zmax + 1) / 2; }
  int max_w_index() const { return (wmax + kWStep - 1) / kWStep; }
  /// The search of a bank of orbits, with these harmonics, frequencies and threshold.
  AccelSettings for_orbits(std::shared_ptr<const OrbitBank> bank) const;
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
  Range scaled;    ///< The bins that are normalised by this window.
  Range measured;  ///< The bins whose median power is taken.
};

/// Returns value * k / h, rounded to the grid. Halves round away from zero.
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
  /// Normalised real and imaginary parts are clamped to this, so that sums of powers stay finite.
  static constexpr float kLargestAmplitude = 1e15F;

  AccelSettings settings;
  SpectrumShape spectrum;
  std::shared_ptr<const TemplateBank> bank;

  Range half_bins;  ///< The points searched.
  /// With resampling: the accelerations searched, in steps from 0; or the bank's templates.
  Range resample_trials;
  /// The normalised spectrum is 0 outside these bins, and wherever the noise power is not positive.
  /// They leave out bin 0 (the mean) and the few bins above it (the baseline's drift).
  Range used_bins;
  std::vector<NormalisationWindow> windows;  ///< If any, their `scaled` ranges tile used_bins.
  /// With local_power normalisation, a bin outside these uses the noise power of the nearest one.
  Range local_power_bins;
  double local_power_factor = 0.0;

  std::vector<double> trials;     ///< [level]: the number of independent points.
  std::vector<float> thresholds;  ///< [level]: the power that a peak must exceed; at least 0.
  /// How many candidates noise would give. It depends on whitening, so search() sets it.
  std::shared_ptr<const FalseAlarms> false_alarms;
  /// In a coherent search: a further screen for narrow pulses, with no drift. It may be null.
  std::shared_ptr<const AccelPlan> narrow;

  int levels() const { return static_cast<int>(thresholds.size()); }
  int max_z_index() const { return settings.max_z_index(); }
  int max_w_index() const { return settings.max_w_index(); }
  Range peak_windows() const {
    return {half_bins.begin / kPeakWindowHalfBins, ceil_div(half_bins.end, kPeakWindowHalfBins)};
  }
};

/// Throws UsageError for impossible settings, and InputError if they leave nothing to search.
/// `bank` must have the same zmax and wmax as the settings. Plans of any length can share it.
AccelPlan plan_accel_search(const AccelSettings& settings, const SpectrumShape& spectrum,
                            std::shared_ptr<const TemplateBank> bank);

}  // namespace stretto
