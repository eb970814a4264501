// From the peaks of one search to a list of distinct signals.
#pragma once

#include <span>
#include <vector>

#include "stretto/accel/accel_plan.hpp"
#include "stretto/accel/peak.hpp"

namespace stretto {

/// Going from the most significant peak down, keeps each whose fundamental is at least 15 bins from
/// all that are kept. The order of `peaks` does not matter.
std::vector<FourierCandidate> merge_peaks(const AccelPlan& plan, std::span<const Peak> peaks);

/// Going down a list, each survivor removes the later candidates that lie within 1.5 bins of a
/// simple ratio of its own frequency.
std::vector<FourierCandidate> remove_harmonics(std::span<const FourierCandidate> candidates);

}  // namespace stretto
