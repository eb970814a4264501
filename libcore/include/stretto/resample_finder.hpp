#pragma once

#include "stretto/rows.hpp"

namespace stretto {

class ResampleFinder {
 public:
  virtual ~ResampleFinder() = default;
};

}  // namespace stretto
