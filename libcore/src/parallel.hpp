// Host threads for libcore's own work, with exceptions brought back to the caller.
#pragma once

#include <atomic>
#include <exception>

#include "stretto/types.hpp"

namespace stretto {

/// Keeps the first exception of several threads, and tells the others to stop.
class FirstFailure {
 public:
  template <class Work>
  void guard(const Work& work) noexcept {
    try {
      work();
    } catch (...) {
      if (!happened_.exchange(true)) {
        error_ = std::current_exception();
      }
    }
  }

  bool happened() const { return happened_; }

  /// Call it once the threads have ended.
  void rethrow() const {
    if (error_) {
      std::rethrow_exception(error_);
    }
  }

 private:
  std::atomic<bool> happened_ = false;
  std::exception_ptr error_;
};

/// Calls body(i) for i = 0 ... count - 1, in any order.
template <class Body>
void parallel_for(Index count, int threads, const Body& body) {
  FirstFailure failure;
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (count > 1)
  for (Index i = 0; i < count; ++i) {
    failure.guard([&] { body(i); });
  }
  failure.rethrow();
}

}  // namespace stretto
