// What psrbench measured, as a table and as JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stretto/backend/backend.hpp"
#include "stretto/base/monitor.hpp"
#include "stretto/formats/base/provenance.hpp"

namespace stretto {

/// A number derived from a time, such as a speed-up.
struct DerivedFigure {
  std::string name;
  double value = 0.0;
};

/// The resource that bounds a workload, and the time that the work takes at its peak rate.
struct BindingLimit {
  std::string resource;
  double seconds = 0.0;
};

struct Measurement {
  std::string workload;
  std::string variant;          ///< Tells apart the measurements of one workload.
  std::vector<double> seconds;  ///< The time of each run, ascending.
  double work = 0.0;            ///< The amount of work in one run.
  std::string work_unit;
  std::optional<BindingLimit> limit;
  Index peak_bytes = 0;            ///< On the device; for a whole process, resident on the host.
  Index read_bytes = 0;            ///< What a whole process read from files, cached or not.
  Index disk_bytes = 0;            ///< The part of that which came from local disks.
  std::optional<double> energy_j;  ///< The energy that the device used in one run.
  std::vector<StepTime> stages;    ///< The time of each step in one run.
  std::vector<DerivedFigure> figures;

  double median_s() const;
  /// The interquartile range, divided by the median.
  double spread() const;
};

struct BenchmarkReport {
  Provenance provenance;
  PeakRates peak;
  std::string host;
  int threads = 0;
  Index shrink = 1;  ///< What the workloads' lengths were divided by.
  std::vector<Measurement> measurements;
};

/// Describes the hardware, and gives the table's column titles.
std::string format_benchmark_heading(const BenchmarkReport& report);
std::string format_benchmark_row(const Measurement& measurement);
std::string format_benchmark_json(const BenchmarkReport& report);

}  // namespace stretto
