#pragma once

#include "stretto/rows.hpp"

namespace stretto {

class PulseFinder {
 public:
  virtual ~PulseFinder() = default;
};

}  // namespace stretto
