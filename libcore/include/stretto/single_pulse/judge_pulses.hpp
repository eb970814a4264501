// Measures single pulses in the raw data, and says whether they come from the sky.
#pragma once

#include <span>
#include <vector>

#include "stretto/single_pulse/raw_pulse.hpp"

namespace stretto {

class CleaningPlan;

struct JudgedPulse {
  RawPulse pulse;          ///< At its best DM, time and width, with its S/N there.
  double arrival_s = 0.0;  ///< Of its middle in the highest channel, from the start of the data.
  BurstEvidence evidence = {};
};

/// A pulse with no usable data is absent, with an S/N of 0. A DM under `lowest_dm` is that of
/// interference; if it is negative, none is.
std::vector<JudgedPulse> judge_pulses(const RawSource& source, const CleaningPlan* cleaning,
                                      std::span<const RawPulse> pulses, double lowest_dm,
                                      int threads, GranuleSums* granules = nullptr);

}  // namespace stretto
