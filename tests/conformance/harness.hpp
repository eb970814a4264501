// One suite for every backend. The environment chooses what it runs on:
//
//     STRETTO_BACKEND      cpu (the default) or cuda
//     STRETTO_TEST_METHOD  fused (the default) or cufft
//     STRETTO_REQUIRE_GPU  if set, a CUDA backend that does not open is a failure, not a skip
//
// The test suite "sanitize" is a small part that reaches every kernel, for compute-sanitizer.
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

/// After backend_or_skip().
Backend& backend();

/// Runs one example. Its failures carry its name, and an exception ends only this example.
void example(const std::string& name, const std::function<void()>& body);

/// An example for each choice of each of the backend's tunables that bear on some workloads.
void for_each_tuning(const std::vector<std::string>& workloads,
                     const std::function<void(Backend&)>& body);

/// On a GPU, an example for the CPU backend and one for the other correlation method.
void for_each_other_backend(const std::function<void(Backend&)>& body);

/// Measures the device memory that is taken, over what was held when it was made.
class MemoryMeter {
 public:
  explicit MemoryMeter(Backend& backend);

  void check_within(Index budget_bytes) const;

 private:
  Backend& backend_;
  Index held_bytes_;
};

}  // namespace stretto::test
