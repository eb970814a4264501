// How a beam's trials are cut into passes. Like any schedule, it never changes the result.
#pragma once

#include <span>
#include <vector>

#include "stretto/backend/resources.hpp"
#include "stretto/beam/beam_plan.hpp"

namespace stretto {

/// Trials of one range whose whole series are on a device together.
struct BeamPass {
  Index range = 0;
  Range trials;  ///< Numbered as in the BeamPlan.
  Index block_bytes = 0;
};

/// The device memory that the stages take beside the block, for one range.
Footprint beam_stage_bytes(const Resources& resources, const BeamPlan& plan, Index range);

/// Passes that make up some ascending stretches of trials, and each fit on any of the devices.
/// Throws DeviceError if one series does not, and InputError if a range leaves nothing to search.
std::vector<BeamPass> schedule_beam(std::span<const Resources> devices, const BeamPlan& plan,
                                    std::span<const Range> trials);

}  // namespace stretto
