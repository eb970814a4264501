#include "conformance/harness.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <exception>

#include "library/host/backends.hpp"
#include "support/skip.hpp"

namespace stretto::test {
namespace {

/// The value of an environment variable, which must be one of `choices`. The first is the default.
std::string chosen(const char* variable, const std::vector<std::string>& choices) {
  const char* text = std::getenv(variable);
  std::string value = text == nullptr || *text == '\0' ? choices.front() : text;
  if (std::ranges::count(choices, value) == 0) {
    throw UsageError(fmt::format("{} must be one of {}", variable, fmt::join(choices, ", ")));
  }
  return value;
}

bool tests_cuda() {
  return chosen("STRETTO_BACKEND", {"cpu", "cuda"}) == "cuda";
}

CorrelationMethod tested_method() {
  return correlation_method(chosen("STRETTO_TEST_METHOD", {"fused", "cufft", "tensor"}));
}

std::unique_ptr<Backend> open_backend() {
  return tests_cuda() ? open_cuda_backend({.method = tested_method()}) : open_cpu_backend();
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
    using enum CorrelationMethod;
    const CudaOptions other = {.method = tested_method() == fused ? cufft : fused};
    example("against another method", [&] { body(*open_cuda_backend(other)); });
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
