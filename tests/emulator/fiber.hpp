// Threads of execution that take turns on one host thread.
#pragma once

#include <cstddef>

/// Saves the caller's context in `from`, and resumes the context `to`.
extern "C" void emulator_switch(void** from, void* to);

namespace emulator {

class Fiber {
 public:
  /// Its stack is never freed.
  Fiber();

  /// The next resume() calls `entry`, which must never return.
  void restart(void (*entry)());
  /// Runs the fiber until it calls suspend().
  void resume() { emulator_switch(&caller_, place_); }
  void suspend() { emulator_switch(&place_, caller_); }

 private:
  std::byte* stack_top_;
  void* place_ = nullptr;
  void* caller_ = nullptr;
};

}  // namespace emulator
