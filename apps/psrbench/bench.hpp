// The settings that every workload receives, and the timing loop.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>

#include "stretto/backend/buffer.hpp"
#include "stretto/backend/resources.hpp"
#include "stretto/formats/backend/benchmark_report.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

/// A workload's minimum memory traffic and arithmetic, to compare with a device's PeakRates.
struct Demand {
  double memory_bytes = 0.0;
  double shared_bytes = 0.0;
  double flops = 0.0;
};

std::optional<BindingLimit> binding_limit(const Demand& demand, const PeakRates& peak);

struct Bench {
  /// The energy counter updates too rarely to measure a shorter time than this.
  static constexpr double kEnergyTime_s = 1.0;

  Resources chosen;                ///< The backend that --backend selects.
  std::optional<Resources> cufft;  ///< The same GPU with --method cufft; empty without a GPU.
  Resources cpu;
  int device = 0;
  std::string method;  ///< As --method names it.
  Index shrink = 1;
  int runs = 5;
  double min_time_s = kEnergyTime_s;
  Path scratch;  ///< The folder for workloads' files; empty for the temporary folder.
  Path presto;   ///< The folder of PRESTO's executables, or empty.
  std::function<void(const Measurement&)> report;

  void report_as(std::string variant, Measurement measurement) const {
    measurement.variant = std::move(variant);
    report(measurement);
  }

  /// Returns the thread counts to time: 1, and the maximum if that is more than 1.
  std::vector<int> thread_counts() const {
    return cpu.threads > 1 ? std::vector{1, cpu.threads} : std::vector{1};
  }

  /// A whole process runs long enough to be timed well in a few runs.
  int process_runs() const { return std::min(runs, 3); }

  bool has_gpu() const { return cufft.has_value(); }

  /// Returns a copy with a short minimum time, for sweeps over many cases. It is usually too short
  /// to measure energy.
  Bench brief() const {
    Bench copy = *this;
    copy.min_time_s = 0.05;
    return copy;
  }

  /// Returns `full` divided by --shrink and made even, but not shrunk below `minimum`.
  Index length(Index full, Index minimum) const;

  /// Runs `work` once to warm up, then at least `runs` times and for at least `min_time_s` /
  /// `shrink`. The result holds the run times, the time of each step, the energy and the peak
  /// memory. `set_up` is called before each run, and is not timed.
  Measurement time(
      const Resources& resources, const std::function<void()>& work,
      const std::function<void()>& set_up = [] {}) const;
};

/// A workload whose input is already generated, so that it can be run repeatedly, as tuning does.
/// If its output is wrong, it throws WrongResult and reports no time.
using PreparedCase = std::function<Measurement(const Resources&)>;

/// Downloads one value, to check a result.
template <class Value>
Value value_at(Worker& worker, DeviceRows<Value> rows, Index row, Index column) {
  Value value{};
  download(worker, rows.take_row(row).take_columns({column, column + 1}),
           HostRows<Value>(&value, 1, 1));
  return value;
}

struct WrongResult : std::logic_error {
  explicit WrongResult(const std::string& what) : std::logic_error("wrong result: " + what) {}
};

}  // namespace stretto
