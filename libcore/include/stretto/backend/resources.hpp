#pragma once

#include "stretto/backend/backend.hpp"
#include "stretto/base/monitor.hpp"

namespace stretto {

class RawCache;

/// What a pipeline may use. Resources affect its speed, and never its result.
struct Resources {
  Backend& backend;
  Monitor& monitor;
  int threads = 1;
  Index memory_bytes = 0;         ///< The limit on the device memory of all workers together.
  RawCache* raw_cache = nullptr;  ///< Spares reading its source again.
};

}  // namespace stretto
