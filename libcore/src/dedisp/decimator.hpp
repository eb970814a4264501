// Downsampling after the shifts, for plans whose delays are finer than an output sample.
#pragma once

#include <memory>

#include "stretto/dedisp/dedisperser.hpp"
#include "stretto/dedisp/dedispersion_schedule.hpp"

namespace stretto {

/// Makes the worker's Dedisperser for a pass. Its run() counts samples after the plan's decimation.
/// Decimation happens on the host, so all the undecimated samples are downloaded.
std::unique_ptr<Dedisperser> make_decimating_dedisperser(Worker& worker,
                                                         const DedispersionPlan& plan,
                                                         const DedispersionPass& pass);

}  // namespace stretto
