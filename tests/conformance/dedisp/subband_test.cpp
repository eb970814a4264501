#include "conformance/comparison.hpp"
#include "conformance/dedisp/dedispersion_example.hpp"
#include "conformance/harness.hpp"

namespace stretto::test {
namespace {

using Spec = DedispersionSpec;
using enum SampleType;

void check_examples(const std::vector<Spec>& specs) {
  if (backend_or_skip()) {
    for (const Spec& spec : specs) {
      example(spec.describe(), [&] { DedispersionExample(spec).check_backend(backend()); });
    }
  }
}

/// Every kind of sum, with and without downsampling, with a gap and a late start.
std::vector<Spec> subband_examples() {
  std::vector<Spec> specs;
  for (const SampleType type : {u2, i8, i16, f32}) {
    for (const auto& [subbands, downsample] : {std::pair{1, 4}, {8, 1}, {6, 3}, {48, 2}}) {
      specs.push_back({.layout = {48, type, true},
                       .spectra = 2101,
                       .first_sweep = 30.0,
                       .downsample = downsample,
                       .subbands = subbands,
                       .first_spectrum = subbands == 8 ? 0 : 37,
                       .gaps = {{700, 741}}});
    }
  }
  return specs;
}

}  // namespace

TEST_CASE("two-stage dedispersion shifts within sub-bands, averages, and shifts again") {
  check_examples(subband_examples());
}

TEST_CASE("two-stage dedispersion is right when groups straddle sub-bands") {
  // At the lowest DM, delays rise at the edge of each sub-band.
  check_examples({{.subbands = 4, .group_channels = 16},
                  {.downsample = 5, .subbands = 8, .group_channels = 6},
                  {.layout = {512, u8}, .subbands = 2, .samples = Spec::Samples::largest}});
}

TEST_CASE("kept sub-bands are the first stage alone") {
  std::vector<Spec> specs = subband_examples();
  specs.push_back({.first_sweep = 60.0, .subbands = 5, .group_channels = 2});
  for (Spec& spec : specs) {
    spec.trials = 1;
    spec.keep_subbands = true;
  }
  check_examples(specs);
}

TEST_CASE("decimated series are barycentred, and do not depend on the schedule") {
  if (!backend_or_skip()) {
    return;
  }
  const DedispersionExample subject({.layout = {16, u8},
                                     .spectra = 70001,
                                     .trials = 9,
                                     .downsample = 7,
                                     .subbands = 4,
                                     .drift_samples = 6.3});
  subject.check_backend(backend());
  subject.check("series in little memory",
                subject.run_to_sink(backend(), subject.all_trials(), 3, kMebibyte),
                subject.all_trials(), {0, subject.plan().output_samples()});
}

TEST_SUITE("sanitize") {
  TEST_CASE("sub-bands, summed and kept") {
    check_examples({{.downsample = 2, .subbands = 4, .group_channels = 8},
                    {.trials = 1, .first_sweep = 50.0, .subbands = 10, .keep_subbands = true}});
  }
}

}  // namespace stretto::test
