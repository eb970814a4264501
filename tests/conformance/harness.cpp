#include "conformance/harness.hpp"

#include <algorithm>
#include <cstdlib>
#include <exception>

#include "library/host/backends.hpp"
#include "support/skip.hpp"

namespace stretto::test {
namespace {

/// Returns whether the environment variable is set to `second` rather than `first`.
bool chooses(const char* variable, const std::string& first, const std::string& second) {
  const char* text = std::getenv(variable);
  const std::string value = text == nullptr || *text == '\0' ? first : text;
  if (value != first && value != second) {
    throw UsageError(fmt::format("{} must be {} or {}", variable, first, second));
  }
  return value == second;
}

bool tests_cuda() {
  return chooses("STRETTO_BACKEND", "cpu", "cuda");
}

bool tests_cufft() {
  return chooses("STRETTO_TEST_METHOD", "fused", "cufft");
}

std::unique_ptr<Backend> open_cuda(bool cufft) {
  return open_cuda_backend({.method = cufft ? CorrelationMethod::cufft : CorrelationMethod::fused});
}

std::unique_ptr<Backend> open_backend() {
  return tests_cuda() ? open_cuda(tests_cufft()) : open_cpu_backend();
}

/// Never destroyed: the CUDA runtime may have shut down before static objects are.
Backend* opened = nullptr;

}  // namespace

bool backend_or_skip() {
  try {
    if (opened == nullptr) {
      opened = open_backend().release();
    }
  } catch (const DeviceError& error) {
    if (!tests_cuda() || std::getenv("STRETTO_REQUIRE_GPU") != nullptr) {
      throw;
    }
    report_skipped(error.what());
  }
  return opened != nullptr;
}

Backend& backend() {
  require(opened != nullptr, "call backend_or_skip() first");
  return *opened;
}

void example(const std::string& name, const std::function<void()>& body) {
  INFO(name);
  try {
    body();
  } catch (const std::exception& error) {
    FAIL_CHECK("threw: " << std::string(error.what()));
  }
}

void for_each_tuning(const std::vector<std::string>& workloads,
                     const std::function<void(Backend&)>& body) {
  for (const Tunable& tunable : backend().tunables()) {
    CHECK_MESSAGE(!tunable.choices.empty(), tunable.name);
    if (std::count(workloads.begin(), workloads.end(), tunable.workload) == 0) {
      continue;
    }
    for (const Index choice : tunable.choices) {
      example(fmt::format("tuned with {} = {}", tunable.name, choice), [&] {
        const std::unique_ptr<Backend> tuned = open_backend();
        tuned->tune({{tunable.name, choice}});
        body(*tuned);
      });
    }
  }
  example("tuned with a name and values that are not on offer", [&] {
    Tuning tuning = {{"no such tunable", 1}};
    for (const Tunable& tunable : backend().tunables()) {
      tuning[tunable.name] = -12345;
    }
    const std::unique_ptr<Backend> tuned = open_backend();
    tuned->tune(tuning);
    body(*tuned);
  });
}

void for_each_other_backend(const std::function<void(Backend&)>& body) {
  if (tests_cuda()) {
    example("against the CPU", [&] { body(*open_cpu_backend()); });
    example("against the other method", [&] { body(*open_cuda(!tests_cufft())); });
  }
}

MemoryMeter::MemoryMeter(Backend& backend) : backend_(backend) {
  backend.take_peak_bytes();
  held_bytes_ = backend.take_peak_bytes();
}

void MemoryMeter::check_within(Index budget_bytes) const {
  const Index taken_bytes = backend_.take_peak_bytes() - held_bytes_;
  CHECK(taken_bytes <= budget_bytes);
}

}  // namespace stretto::test
