// What every workload is given, and how it is timed.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "stretto/backend/resources.hpp"
#include "stretto/formats/backend/benchmark_report.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

/// The least that some work asks of each of a device's PeakRates.
struct Demand {
  double memory_bytes = 0.0;
  double shared_bytes = 0.0;
  double flops = 0.0;
};

std::optional<BindingLimit> binding_limit(const Demand& demand, const PeakRates& peak);

struct Bench {
  /// The count of energy moves too seldom to be read over less than this.
  static constexpr double kEnergyTime_s = 1.0;

  Resources chosen;                ///< By --backend.
  std::optional<Resources> cufft;  ///< The same GPU with the other method, if it is a GPU.
  Resources cpu;
  int device = 0;
  Index shrink = 1;
  int runs = 5;
  double least_time_s = kEnergyTime_s;
  Path scratch;  ///< Where workloads may make files; empty for the temporary folder.
  Path presto;   ///< The folder of PRESTO's executables, or empty.
  std::function<void(const Measurement&)> report;

  void report_as(std::string variant, Measurement measurement) const {
    measurement.variant = std::move(variant);
    report(measurement);
  }

  /// One thread, and all of them if that is more.
  std::vector<int> thread_counts() const {
    return cpu.threads > 1 ? std::vector{1, cpu.threads} : std::vector{1};
  }

  bool has_gpu() const { return cufft.has_value(); }

  /// The same bench with short timings and so no energy, for sweeps of many cases.
  Bench brief() const {
    Bench copy = *this;
    copy.least_time_s = 0.05;
    return copy;
  }

  /// A workload's length, shrunk but not below `least`.
  Index length(Index full, Index least) const;

  /// Runs `work` once to warm up and then at least `runs` times, and for `least_time_s`.
  /// It fills in the times, the stages, the energy and the peak memory.
  /// `set_up` comes before each run, and is not timed.
  Measurement time(
      const Resources& resources, const std::function<void()>& work,
      const std::function<void()>& set_up = [] {}) const;
};

/// A workload whose input is made once and which can be run again, as tuning does. It throws
/// WrongResult rather than report a time for a wrong output.
using Trial = std::function<Measurement(const Resources&)>;

struct WrongResult : std::logic_error {
  explicit WrongResult(const std::string& what) : std::logic_error("wrong result: " + what) {}
};

}  // namespace stretto
