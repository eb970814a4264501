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
  /// Reports each of its rows. Their `workload` is filled in afterwards.
  std::function<void(const Bench&)> run;
  /// For a workload of one row that a Tunable can name: makes its input.
  std::function<Trial(const Bench&)> prepare = {};
  bool uses_cufft = false;
};

const std::vector<Workload>& all_workloads();

}  // namespace stretto
