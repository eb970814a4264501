#include <dlfcn.h>
#include <doctest/doctest.h>

#include "support/messages.hpp"
#include "support/process.hpp"
#include "support/series.hpp"

namespace stretto::test {
namespace {

namespace fs = std::filesystem;

/// Runs a tool on x.dat with every GPU hidden.
Outcome run_on_series(const ScratchFolder& folder, const std::string& tool,
                      const std::string& default_backend, const std::vector<std::string>& options) {
  return run(folder, Words{"/usr/bin/env", "CUDA_VISIBLE_DEVICES=", "STRETTO_CUDA_MODULE=",
                           "STRETTO_BACKEND=" + default_backend, tool_path(tool), "x.dat"} +
                         options);
}

Outcome run_without_gpu(const ScratchFolder& folder, const std::string& default_backend,
                        const std::vector<std::string>& options) {
  write_floats(folder / "x.dat", noisy_series(16));
  return run_on_series(folder, "realfft", default_backend, options);
}

/// The first thing that CUDA lacks here, found without the product's help.
std::string what_is_missing() {
  if (!fs::exists(tool_path("realfft").parent_path() / "../lib/stretto/libstretto_cuda.so")) {
    return "this build has no CUDA module";
  }
  void* driver = ::dlopen("libcuda.so.1", RTLD_LAZY);
  return driver == nullptr ? "no NVIDIA driver (libcuda.so.1" : "no GPU is visible";
}

TEST_CASE("backend: cuda never falls back, and says what is missing") {
  const ScratchFolder folder;
  for (const Outcome& outcome : {run_without_gpu(folder, "cpu", {"--backend", "cuda"}),
                                 run_without_gpu(folder, "cuda", {})}) {
    CHECK(outcome.status == 3);
    CHECK(count_lines(outcome.err) == 1);
    CHECK_HAS(outcome.err, "realfft: CUDA is unavailable: ");
    CHECK_HAS(outcome.err, what_is_missing());
  }
  CHECK(folder.names() == std::vector<std::string>{"x.dat"});
}

TEST_CASE("backend: auto says why it chose the CPU") {
  const ScratchFolder folder;
  const Outcome outcome = run_without_gpu(folder, "", {"--device", "0"});
  CHECK(outcome.status == 0);
  CHECK_HAS(outcome.err, "using the CPU: ");
  CHECK_HAS(outcome.err, what_is_missing());
  CHECK(fs::exists(folder / "x.fft"));
  CHECK(run_without_gpu(folder, "cuda", {"--backend", "cpu"}).err == "");
  CHECK(run_without_gpu(folder, "gpu", {}).status == 2);
}

TEST_CASE("backend: auto does not look for a GPU to transform under 64 MiB") {
  const ScratchFolder folder;
  CHECK_HAS(run_without_gpu(folder, "", {}).err, "using the CPU: a GPU would take longer");
  write_floats(folder / "large.dat", noisy_series(16));
  fs::resize_file(folder / "large.dat", 64 << 20);  // With x.dat, it is over the limit.
  CHECK_HAS(run_without_gpu(folder, "", {"large.dat"}).err, what_is_missing());
}

TEST_CASE("backend: auto does not look for a GPU for a brief search") {
  const ScratchFolder folder;
  write_plain_series(folder / "x", noisy_series(262144));
  const auto notes = [&](const std::string& tool, const std::vector<std::string>& options) {
    const Outcome outcome = run_on_series(folder, tool, "", options);
    CHECK(outcome.status == 0);
    return outcome.err;
  };
  CHECK_HAS(notes("single_pulse_search", {"--noplot"}), "a GPU would take longer");
  CHECK_HAS(notes("accelsearch", {"-zmax", "50"}), "a GPU would take longer");
  CHECK_HAS(notes("accelsearch", {"-zmax", "50", "--method", "cufft"}), what_is_missing());
  CHECK_HAS(notes("accelsearch", {"-zmax", "900", "-rlo", "9000", "-rhi", "9100"}),
            what_is_missing());
}

}  // namespace
}  // namespace stretto::test
