// The results of searching one spectrum: peaks on the grid, and the candidates made from them.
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

/// Both lists are sorted by falling sigma.
struct SearchResult {
  std::vector<FourierCandidate> merged;      ///< Before harmonics are removed, and not refined.
  std::vector<FourierCandidate> candidates;  ///< The final list.
};

}  // namespace stretto
