// Downsampling after the shifts, for plans whose delays are finer than an output sample.
#pragma once

#include <memory>

#include "stretto/backend/schedule.hpp"
#include "stretto/dedisp/dedisperser.hpp"
#include "stretto/dedisp/dedispersion_schedule.hpp"

namespace stretto {

/// The worker's Dedisperser for a pass, except that run() counts its samples after the plan's
/// decimation. The series are decimated on the host, so all their samples cross the bus.
std::unique_ptr<Dedisperser> make_decimating_dedisperser(Worker& worker,
                                                         const DedispersionPlan& plan,
                                                         const DedispersionPass& pass);

}  // namespace stretto
