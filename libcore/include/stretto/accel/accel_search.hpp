// The acceleration searches as searches of a beam.
#pragma once

#include <memory>
#include <string>

#include "stretto/accel/accel_plan.hpp"
#include "stretto/search/search.hpp"
#include "stretto/spectrum/zapping.hpp"

namespace stretto {

/// The search that the settings ask for: by correlation in the Fourier domain, or by resampling.
/// `threads` make its templates. Throws UsageError.
std::shared_ptr<const PeriodicSearch> make_accel_search(const AccelSettings& settings,
                                                        ZapSettings zapping, int threads);

/// As "_ACCEL_200", "_ACCEL_100_JERK_300" or "_ACCEL_0_RESAMPLE_500". The last has the largest
/// acceleration rounded up to tens of m/s^2, because PRESTO's scripts look for *ACCEL_*0.
std::string accel_file_suffix(const AccelSettings& settings);

/// The rough time for each sample of a series that is transformed and searched once.
double sample_search_time_s(const AccelSettings& settings, const ProcessorSpeed& speed);

}  // namespace stretto
