// The search for slow pulsars, behind the Search interface that a beam runs.
#pragma once

#include <memory>

#include "stretto/ffa/ffa_plan.hpp"
#include "stretto/search/segments.hpp"
#include "stretto/spectrum/zapping.hpp"

namespace stretto {

/// Ends the name of the file that lists a series' candidates.
inline constexpr const char* kFfaSuffix = "_FFA";

/// The search takes each band of periods at only the DMs that it needs. `duration_s` is that of the
/// observation. Throws UsageError.
std::shared_ptr<const PeriodicSearch> make_slow_search(const FfaSettings& settings,
                                                       ZapSettings zapping, double sweep_s_per_dm,
                                                       double duration_s,
                                                       const Segmentation& stretch = {});

}  // namespace stretto
