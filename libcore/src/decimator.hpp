// Downsampling after the shifts, for plans whose delays are finer than an output sample.
#pragma once

#include <memory>

#include "stretto/schedule.hpp"

namespace stretto {

/// The lane's Dedisperser for a pass, except that run() counts its samples after the plan's
/// decimation. The series are decimated on the host, so all their samples cross the bus.
std::unique_ptr<Dedisperser> make_decimating_dedisperser(Lane& lane, const DedispersionPlan& plan,
                                                         const DedispersionPass& pass);

}  // namespace stretto
