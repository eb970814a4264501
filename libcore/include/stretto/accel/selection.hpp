// Reduces the peaks of one search to a list of distinct signals.
#pragma once

#include <span>
#include <vector>

#include "stretto/accel/accel_plan.hpp"
#include "stretto/accel/peak.hpp"

namespace stretto {

/// Takes the peaks by falling significance, and keeps each whose fundamental is at least `bins`
/// from all those already kept. The order of `peaks` does not matter.
std::vector<FourierCandidate> merge_peaks(const AccelPlan& plan, std::span<const Peak> peaks,
                                          double bins = 15.0);

/// In list order, each remaining candidate removes the later ones that lie within 1.5 bins of a
/// simple ratio times its own frequency.
std::vector<FourierCandidate> remove_harmonics(std::span<const FourierCandidate> candidates);

}  // namespace stretto
