// The acceleration searches, behind the Search interface that a beam runs.
#pragma once

#include <memory>
#include <string>

#include "stretto/accel/accel_plan.hpp"
#include "stretto/search/segments.hpp"
#include "stretto/spectrum/zapping.hpp"

namespace stretto {

/// Makes the search that the settings ask for: by correlation in the Fourier domain, or by
/// resampling for accelerations or orbits. Its templates are computed on `threads` threads. Throws
/// UsageError.
std::shared_ptr<const PeriodicSearch> make_accel_search(const AccelSettings& settings,
                                                        ZapSettings zapping, int threads,
                                                        const Segmentation& segmentation = {});

inline constexpr const char* kOrbitSuffix = "_ORBITS";

/// Returns kOrbitSuffix, "_ACCEL_200", "_ACCEL_100_JERK_300" or "_ACCEL_0_RESAMPLE_500". The last
/// ends in the largest acceleration rounded up to 10 m/s^2, because PRESTO's scripts look for
/// *ACCEL_*0.
std::string accel_file_suffix(const AccelSettings& settings);

/// Estimates the seconds per sample to transform a series and search it once.
double sample_search_time_s(const AccelSettings& settings, const ProcessorSpeed& speed);

}  // namespace stretto
