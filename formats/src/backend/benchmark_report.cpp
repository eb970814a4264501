#include "stretto/formats/backend/benchmark_report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "base/json_writer.hpp"

namespace stretto {
namespace {

using Layout = JsonWriter::Layout;

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
constexpr const char* kRowFormat = "{:<21} {:<34} {:>10} {:>6} {:>19} {:>20} {:>9} {:>9}";

double quantile(const std::vector<double>& sorted, double fraction) {
  const double place = fraction * static_cast<double>(sorted.size() - 1);
  return std::lerp(sorted[static_cast<Index>(std::floor(place))],
                   sorted[static_cast<Index>(std::ceil(place))], place - std::floor(place));
}

std::string format_duration(double seconds) {
  if (seconds >= 1.0) {
    return fmt::format("{:.4g} s", seconds);
  }
  return seconds >= 1e-4 ? fmt::format("{:.4g} ms", 1e3 * seconds)
                         : fmt::format("{:.3g} us", 1e6 * seconds);
}

void write_measurement(JsonWriter& json, const Measurement& measurement) {
  const double median_s = measurement.median_s();
  json.key("workload").string(measurement.workload);
  json.key("variant").string(measurement.variant);
  json.key("runs").integer(std::ssize(measurement.seconds));
  json.key("median_s").number(median_s);
  json.key("fastest_s").number(measurement.seconds.front());
  json.key("slowest_s").number(measurement.seconds.back());
  json.key("spread").number(measurement.spread());
  json.key("throughput_per_s").number(measurement.work / median_s);
  json.key("throughput_unit").string(measurement.work_unit);
  json.key("limit").string(measurement.limit ? measurement.limit->resource : "");
  json.key("share_of_limit")
      .number(measurement.limit ? measurement.limit->seconds / median_s : kUnknown);
  json.key("peak_bytes").integer(measurement.peak_bytes);
  json.key("energy_j").number(measurement.energy_j.value_or(kUnknown));
  json.key("stages_s").open_object(Layout::line);
  for (const StepTime& time : measurement.stages) {
    json.key(time.step).number(time.seconds);
  }
  json.close();
  json.key("figures").open_object(Layout::line);
  for (const DerivedFigure& figure : measurement.figures) {
    json.key(figure.name).number(figure.value);
  }
  json.close();
}

}  // namespace

double Measurement::median_s() const {
  return quantile(seconds, 0.5);
}

double Measurement::spread() const {
  return (quantile(seconds, 0.75) - quantile(seconds, 0.25)) / median_s();
}

std::string format_benchmark_heading(const BenchmarkReport& report) {
  std::string text =
      fmt::format("Stretto {}, {} backend on {}\nHost: {}, {} threads\n", report.provenance.version,
                  report.provenance.backend, report.provenance.device, report.host, report.threads);
  if (report.peak.flops > 0.0) {
    text += fmt::format(
        "Calculated peaks: memory {:.0f} GB/s, shared memory {:.1f} TB/s, {:.1f} TFLOPS\n",
        report.peak.memory_bytes_s / 1e9, report.peak.shared_bytes_s / 1e12,
        report.peak.flops / 1e12);
  }
  if (report.shrink > 1) {
    text += fmt::format("Workloads are shrunk to 1/{} of their length\n", report.shrink);
  }
  return text + "\n" +
         fmt::format(kRowFormat, "workload", "variant", "median", "spread", "throughput",
                     "share of limit", "memory", "energy") +
         "\n";
}

std::string format_benchmark_row(const Measurement& measurement) {
  const double median_s = measurement.median_s();
  const auto& limit = measurement.limit;
  std::string text = fmt::format(
      kRowFormat, measurement.workload, measurement.variant, format_duration(median_s),
      measurement.seconds.size() > 1 ? fmt::format("{:.1f}%", 100.0 * measurement.spread()) : "-",
      fmt::format("{:.3g} {}/s", measurement.work / median_s, measurement.work_unit),
      limit ? fmt::format("{:.0f}% of {}", 100.0 * limit->seconds / median_s, limit->resource)
            : "-",
      measurement.peak_bytes > 0
          ? fmt::format("{} MiB", ceil_div(measurement.peak_bytes, kMebibyte))
          : "-",
      measurement.energy_j ? fmt::format("{:.3g} J", *measurement.energy_j) : "-");
  for (const DerivedFigure& figure : measurement.figures) {
    text += fmt::format("  {} {:.5g}", figure.name, figure.value);
  }
  if (measurement.stages.size() > 1) {
    text += "\n    stages:";
    for (const StepTime& time : measurement.stages) {
      text += fmt::format(" {} {};", time.step, format_duration(time.seconds));
    }
    text.pop_back();
  }
  return text + "\n";
}

std::string format_benchmark_json(const BenchmarkReport& report) {
  JsonWriter json("stretto-benchmark", 1, 1024 * std::ssize(report.measurements));
  json.key("provenance").provenance(report.provenance);
  json.key("host").string(report.host);
  json.key("threads").integer(report.threads);
  json.key("shrink").integer(report.shrink);
  json.key("peak").open_object(Layout::line);
  const auto rate = [](double value) { return value > 0.0 ? value : kUnknown; };
  json.key("memory_bytes_s").number(rate(report.peak.memory_bytes_s));
  json.key("shared_bytes_s").number(rate(report.peak.shared_bytes_s));
  json.key("flops").number(rate(report.peak.flops));
  json.close();
  json.key("measurements").objects(report.measurements, write_measurement, Layout::block);
  return std::move(json).finish();
}

}  // namespace stretto
