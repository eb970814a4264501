// The benchmarks, by name.
#pragma once

#include <vector>

#include "psrbench/bench.hpp"

namespace stretto {

struct Workload {
  std::string name;
  std::string group;
  std::string summary;
  bool needs_gpu = false;
  /// Reports one measurement for each printed row. The caller fills in their `workload` field.
  std::function<void(const Bench&)> run;
  /// Generates the input. It is set only for a single-row workload, which a Tunable can name.
  std::function<PreparedCase(const Bench&)> prepare = {};
  bool uses_cufft = false;
};

const std::vector<Workload>& all_workloads();

/// Times every choice of each of the backend's tunables in turn, keeps the best so far, and reports
/// every timing. A default is replaced only by a choice that is at least 2% faster.
Tuning find_tuning(const Bench& full_bench);

/// Reports the rate of each available FFT, counting 5 N log2 N operations for N complex points and
/// half that for N real points.
void compare_ffts(const Bench& full_bench);

}  // namespace stretto
