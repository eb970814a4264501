// Timed searches of a batch of time series in device memory, as a beam runs them. Each reports the
// time for one series, from its transform to its candidates.
#pragma once

#include "psrbench/bench.hpp"

namespace stretto {

/// The search of the workload `accel`, scored coherently with that many screened peaks, or by sums
/// of powers if that is 0.
PreparedCase accel_batch(const Bench& bench, int peaks);

/// The search for slow pulsars, from 0.2 to 120 s with trial periods one bin apart; or with all its
/// defaults.
PreparedCase slow_batch(const Bench& bench, bool with_defaults);

}  // namespace stretto
