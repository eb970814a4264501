// Seeded raw data, a plan for them, and the reference's answer.
#pragma once

#include <optional>
#include <string>

#include "reference/base/types.hpp"
#include "support/memory_source.hpp"

namespace stretto::test {

struct DedispersionSpec {
  enum class Samples { random, largest, smallest };

  RawLayout layout = {.channels = 40};
  Index spectra = 1500;
  Index trials = 12;
  /// The delays across the band, in output samples, of the first trial and the last.
  double first_sweep = 0.0;
  double last_sweep = 100.0;
  int downsample = 1;
  int subbands = 0;
  bool keep_subbands = false;  ///< This and the next option need `subbands`.
  Index first_spectrum = 0;
  int group_channels = 0;
  Index output_samples = 0;
  std::vector<Range> gaps = {};
  /// If not 0, the data are barycentred with a drift that swings this many samples each way.
  double drift_samples = 0.0;
  Samples samples = Samples::random;
  bool shuffle_dms = false;
  std::optional<SumType> sum_type = {};  ///< The sum type that the example is meant to exercise.
  std::uint64_t seed = 1;

  std::string describe() const;
};

inline constexpr Index kAmpleBytes = 512 * kMebibyte;

/// Results are [trial - trials.begin][sample].
class DedispersionExample {
 public:
  explicit DedispersionExample(const DedispersionSpec& spec);

  const DedispersionPlan& plan() const { return plan_; }
  const MemorySource& source() const { return source_; }
  Range all_trials() const { return {0, plan_.trials()}; }

  /// Both ways of running fail the test case if the backend takes more than `memory_bytes`.
  std::vector<float> run_to_sink(Backend& backend, Range trials, int threads,
                                 Index memory_bytes) const;
  std::vector<float> run_to_block(Backend& backend, Range trials, int threads,
                                  Index memory_bytes) const;

  /// Compares some samples of some trials with the reference: exactly, if the sums are integers.
  void check(const std::string& what, std::span<const float> got, Range trials,
             Range samples) const;

  /// Runs all the trials both ways, and checks them.
  void check_backend(Backend& backend) const;

 private:
  MemorySource source_;
  DedispersionPlan plan_;
  std::vector<reference::Series> expected_;
};

}  // namespace stretto::test
