// Extra tests of the CPU backend: the instruction sets that this host would not choose by default,
// and shapes at the edges of its tiles.
#include <hwy/targets.h>

#include "conformance/accel/search_example.hpp"
#include "conformance/dedisp/dedispersion_example.hpp"
#include "conformance/harness.hpp"

namespace stretto::test {
namespace {

using enum SampleType;

bool cpu_is_under_test() {
  return backend_or_skip() && backend().info().is_host;
}

/// Runs `body` once for each instruction set that the host supports.
void for_each_target(const std::string& name, const std::function<void()>& body) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    example(fmt::format("{}, with {}", name, hwy::TargetName(target)), body);
  }
  hwy::SetSupportedTargetsForTest(0);
}

void check_dedispersion(const std::vector<DedispersionSpec>& specs) {
  for (const DedispersionSpec& spec : specs) {
    const DedispersionExample subject(spec);
    for_each_target(spec.describe(), [&] { subject.check_backend(backend()); });
  }
}

void check_search(const std::vector<SearchSpec>& specs) {
  for (const SearchSpec& spec : specs) {
    const SearchExample subject(spec);
    for_each_target(spec.describe(), [&] { subject.check(subject.run(backend(), 1, 1.0)); });
  }
}

TEST_CASE("CPU: every instruction set dedisperses every type of sample") {
  if (!cpu_is_under_test()) {
    return;
  }
  for (const SampleType type : {u1, u2, u4, u8, i8, u16, i16, f32}) {
    const int channels = sample_bits(type) < 8 ? 552 : 77;
    check_dedispersion({{.layout = {channels, type, true, true}, .spectra = 700, .trials = 5},
                        {.layout = {channels, type}, .trials = 5, .downsample = 3}});
  }
  check_dedispersion({{.layout = {70, i16},
                       .spectra = 20000,
                       .trials = 2,
                       .last_sweep = 5.0,
                       .downsample = 1000,
                       .sum_type = SumType::real}});
}

TEST_CASE("CPU: dedispersion in several blocks, batches and pieces") {
  if (cpu_is_under_test()) {
    check_dedispersion(
        {{.layout = {24}, .spectra = 1100, .trials = 1030, .group_channels = 4},
         {.layout = {300}, .spectra = 4000, .trials = 9, .last_sweep = 3000, .group_channels = 1},
         {.layout = {600},
          .spectra = 600,
          .trials = 3,
          .group_channels = 40,
          .samples = DedispersionSpec::Samples::largest}});
  }
}

TEST_CASE("CPU: every instruction set searches with every length of segment") {
  if (cpu_is_under_test()) {
    check_search({{.bins = 2301, .zmax = 0, .harmonics = 32, .every_peak_window = false},
                  {.bins = 1101, .zmax = 14, .harmonics = 16},
                  {.bins = 2101, .zmax = 22, .every_peak_window = false},
                  {.bins = 4001, .zmax = 900, .harmonics = 1, .low_bin = 2001, .high_bin = 2030}});
  }
}

TEST_CASE("CPU: bounds hold for powers in every range of their code") {
  if (cpu_is_under_test()) {
    for (const double signal : {4.0, 30.0, 1e3, 1e4}) {
      check_search({{.bins = 1501, .zmax = 18, .signal = signal, .every_peak_window = false}});
    }
  }
}

}  // namespace
}  // namespace stretto::test
