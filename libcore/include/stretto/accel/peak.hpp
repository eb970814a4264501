// What the search of one spectrum gives: peaks on its grid, and then candidates.
#pragma once

#include <cstdint>
#include <vector>

#include "stretto/search/fourier_candidate.hpp"

namespace stretto {

/// The best point of one peak window at one level, in the grid of the highest harmonic summed.
struct Peak {
  Index half_bin = 0;
  std::int32_t z_index = 0;
  std::int32_t harmonics = 0;
  float power = 0.0F;
  std::int32_t w_index = 0;
};

/// Both lists run from the highest sigma down.
struct SearchResult {
  std::vector<FourierCandidate> merged;      ///< Before harmonics are removed, and not refined.
  std::vector<FourierCandidate> candidates;  ///< The result.
};

}  // namespace stretto
