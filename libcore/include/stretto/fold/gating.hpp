// Finds the sources that are made of another's pulses.
//
// Where pulses vary strongly, a few bright ones line up at many unrelated periods, and give those
// folds a real, dispersed pulse. Such a fold is empty once the pulsar is gated out: once the
// samples of all its pulses are left out. A second pulsar loses only that share of its samples.
#pragma once

#include <span>
#include <vector>

#include "stretto/search/candidate.hpp"

namespace stretto {

struct DedispersedSeries {
  std::vector<float> samples;  ///< In the frame of the search, and without padding.
  double sample_time_s = 0.0;
  double dm = 0.0;
};

/// Sorts out the sources that could share pulses: those that vary, in groups of two or more near
/// one DM. All must have evidence. Their order is kept.
std::vector<std::vector<const Candidate*>> varying_neighbours(
    std::span<const Candidate* const> sources);

/// [source]: the source whose pulses it is made of, or null. They come strongest first, and the
/// series is near their DMs.
std::vector<const Candidate*> find_pulse_owners(DedispersedSeries series,
                                                std::span<const Candidate* const> sources,
                                                int threads);

}  // namespace stretto
