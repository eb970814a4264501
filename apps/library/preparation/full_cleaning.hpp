// Makes the measurements that full cleaning needs.
#pragma once

#include "stretto/backend/resources.hpp"
#include "stretto/formats/raw/raw_data.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {

/// Finds the bursts and the tones. `has_own_mask` says that the settings' mask was made for full
/// cleaning, so that its statistics can be used. Otherwise the data are read once more for them.
Interference measure_interference(const Resources& resources, const RawData& raw,
                                  const CleaningSettings& settings, bool has_own_mask);

void add_interference(Interference interference, const RawData& raw, int threads,
                      CleaningSettings& settings);

/// Completes settings that ask for full cleaning, as psrsearch would by default: with a mask,
/// unless they have one, and with the interference.
void prepare_full_cleaning(const Resources& resources, const RawData& raw,
                           CleaningSettings& settings);

}  // namespace stretto
