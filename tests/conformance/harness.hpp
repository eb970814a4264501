// One suite for every backend. The environment chooses what it runs on:
//
//     STRETTO_BACKEND      cpu (the default) or cuda
//     STRETTO_TEST_METHOD  fused (the default), cufft or tensor
//     STRETTO_REQUIRE_GPU  if set, a CUDA backend that does not open is a failure, not a skip
//
// The suite "sanitize" is a small subset that runs every kernel, for use with compute-sanitizer.
#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <functional>
#include <string>
#include <vector>

#include "stretto/backend/backend.hpp"

namespace stretto::test {

/// Opens the backend under test, or reports the test case as skipped and returns false.
bool backend_or_skip();

/// The backend under test. Call backend_or_skip() first.
Backend& backend();

/// Runs one example. Its failures carry its name, and an exception ends only this example.
void example(const std::string& name, const std::function<void()>& body);

/// Runs one example for each value of each tuning parameter that affects `workloads`.
void for_each_tuning(const std::vector<std::string>& workloads,
                     const std::function<void(Backend&)>& body);

/// When testing a GPU, runs `body` on the CPU backend and with another correlation method.
void for_each_other_backend(const std::function<void(Backend&)>& body);

/// Measures the device memory allocated since the meter was constructed.
class MemoryMeter {
 public:
  explicit MemoryMeter(Backend& backend);

  void check_within(Index budget_bytes) const;

 private:
  Backend& backend_;
  Index held_bytes_;
};

}  // namespace stretto::test
