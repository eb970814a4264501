// What psrbench measured, as a table and as JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stretto/backend/backend.hpp"
#include "stretto/base/monitor.hpp"
#include "stretto/formats/base/provenance.hpp"

namespace stretto {

/// A figure that follows from a time, such as a speed-up.
struct DerivedFigure {
  std::string name;
  double value = 0.0;
};

/// The resource whose peak rate sets the least time that some work could take.
struct BindingLimit {
  std::string resource;
  double seconds = 0.0;
};

struct Measurement {
  std::string workload;
  std::string variant;          ///< What ran, and on what, if the workload has several rows.
  std::vector<double> seconds;  ///< Of each timed run, ascending.
  double work = 0.0;            ///< In one run.
  std::string work_unit;
  std::optional<BindingLimit> limit;
  Index peak_bytes = 0;            ///< On the device; for a whole process, resident on the host.
  std::optional<double> energy_j;  ///< Of the device, for one run.
  std::vector<StepTime> stages;    ///< For one run.
  std::vector<DerivedFigure> figures;

  double median_s() const;
  /// The distance between the quartiles, over the median.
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

/// The hardware, and the table's titles.
std::string format_benchmark_heading(const BenchmarkReport& report);
std::string format_benchmark_row(const Measurement& measurement);
std::string format_benchmark_json(const BenchmarkReport& report);

}  // namespace stretto
