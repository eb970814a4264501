// Measures each harmonic of a candidate at its best position off the grid.
#pragma once

#include <optional>
#include <span>

#include "stretto/accel/fourier_interpolator.hpp"
#include "stretto/accel/resample_finder.hpp"
#include "stretto/accel/resample_plan.hpp"
#include "stretto/base/rows.hpp"

namespace stretto {

struct RefinementSettings {
  bool together = true;           ///< Fit one (r, z, w) to all harmonics, not one to each.
  std::optional<double> photons;  ///< If set, it replaces every local power.
  int threads = 1;
  bool jerk = false;  ///< Whether w is refined too.
};

/// Sets `fits` and `coherent_power`, and nothing else. The spectrum is interpolated at each
/// harmonic's grid point, the host maximises the power nearby, and the spectrum is interpolated
/// again at that maximum.
void refine(FourierInterpolator& interpolator, DeviceRows<const Complex> spectrum,
            const RefinementSettings& settings, std::span<FourierCandidate> candidates);

/// Sets the same from the spectrum at the candidate's own harmonics, where its noise power is 1.
void measure_in_place(std::span<const InterpolatedPoint> harmonics, FourierCandidate& candidate);

/// Refines the candidates that `finder` has just found. Each is measured in the normalised spectrum
/// of its own trial, where it hardly drifts however large its z.
void refine_resampled(FourierInterpolator& interpolator, ResampleFinder& finder,
                      const ResamplePlan& plan, RefinementSettings settings,
                      std::span<FourierCandidate> candidates);

}  // namespace stretto
