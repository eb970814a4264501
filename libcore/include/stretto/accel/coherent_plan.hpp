// The plan of a coherent acceleration search: how deep its screens go, and how much noise it finds.
#pragma once

#include <cmath>

#include "stretto/accel/accel_plan.hpp"
#include "stretto/search/pulse_trials.hpp"
#include "stretto/search/related_trials.hpp"

namespace stretto {

/// Lowers the thresholds of a plan to those of a screen. If it sums 8 or 16 harmonics, this also
/// adds the narrow screen, which sums the rest up to 32.
void plan_screens(AccelPlan& plan);

/// About how many peaks noise puts above the thresholds of a screen.
double screened_peaks(const AccelPlan& screen);

/// Counts the trials of one series, or of many DMs, at frequencies between two bins.
PulseTrials count_coherent_trials(const AccelPlan& plan, const RelatedTrials& dms = {},
                                  double low_r = 0.0, double high_r = HUGE_VAL);

}  // namespace stretto
