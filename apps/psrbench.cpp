// psrbench: times the workloads that dominate a survey's cost, and tunes a backend for them.
#include <fmt/format.h>

#include <algorithm>

#include "common/cli/compute.hpp"
#include "library/host/backends.hpp"
#include "library/host/host_limits.hpp"
#include "library/host/saved_tuning.hpp"
#include "psrbench/workloads.hpp"
#include "stretto/formats/backend/tuning_file.hpp"

namespace stretto {
namespace {

struct Options {
  std::vector<std::string> names;
  bool describe = false;
  bool tune = false;
  std::string json;
  std::string presto;
  std::string scratch;
  Index shrink = 1;
  int runs = 5;
};

void declare_options(CommandLine& command_line, Options& options) {
  command_line.operands("WORKLOAD", options.names, "Workloads or groups of them, or all [main]");
  command_line.flag("workloads", options.describe, "List the workloads and their groups");
  command_line.flag("tune", options.tune, "Find and save the best settings for this device");
  command_line.option("json", options.json, "Also write the results to this file");
  command_line.option("presto", options.presto, "A folder of PRESTO's executables, to time too");
  command_line.option("scratch", options.scratch, "Where to make files [the temporary folder]");
  command_line.option("shrink", options.shrink, {1, 65536},
                      "Divide the workloads' lengths by this");
  command_line.option("runs", options.runs, {1, 1000}, "The fewest timed runs of each");
}

std::string describe_workloads() {
  std::string text;
  for (const Workload& workload : all_workloads()) {
    text += fmt::format("{:<20} {:<7} {}\n", workload.name, workload.group, workload.summary);
  }
  return text;
}

std::vector<Workload> select_workloads(const std::vector<std::string>& names) {
  std::vector<Workload> selected;
  for (const std::string& name : names.empty() ? std::vector<std::string>{"main"} : names) {
    const std::size_t before = selected.size();
    std::copy_if(all_workloads().begin(), all_workloads().end(), std::back_inserter(selected),
                 [&](const Workload& one) {
                   return name == "all" || name == one.name || name == one.group;
                 });
    if (selected.size() == before) {
      throw UsageError(fmt::format("there is no workload '{}'; see --workloads", name));
    }
  }
  return selected;
}

/// A workload that fails is reported, and the others still run.
void run_workloads(Tool& tool, const Bench& bench, const std::vector<Workload>& workloads) {
  for (const Workload& workload : workloads) {
    if (workload.needs_gpu && !bench.has_gpu()) {
      tool.console().note(workload.name + ": skipped: it needs a GPU");
      continue;
    }
    Bench named = bench;
    named.report = [&](Measurement measurement) {
      measurement.workload = workload.name;
      bench.report(measurement);
    };
    try {
      workload.run(named);
    } catch (const std::exception&) {
      tool.report(std::current_exception(), workload.name);
    }
  }
}

void tune_and_save(Tool& tool, const Bench& bench) {
  const BackendInfo& info = bench.chosen.backend.info();
  const std::optional<Path> path = tuning_path(info);
  if (!path) {
    throw UsageError("set STRETTO_TUNING_DIR or HOME, to say where the tuning goes");
  }
  std::error_code reported_below;
  std::filesystem::create_directories(path->parent_path(), reported_below);
  OutputFile file(*path, FileKind::other_output);
  file.write(
      format_tuning({tool.provenance().version, info.name, info.device, find_tuning(bench)}));
  file.commit();
  tool.console().note("saved " + path->string());
}

void run(Tool& tool) {
  Options options;
  declare_options(tool.command_line(), options);
  Compute compute(tool);
  compute.declare_correlation();
  tool.parse();
  if (options.describe) {
    return tool.console().print(describe_workloads());
  }
  if (options.tune && (!options.names.empty() || !options.presto.empty())) {
    throw UsageError("--tune chooses its own workloads, and times nothing else");
  }
  const std::vector<Workload> workloads = select_workloads(options.names);
  std::optional<OutputFile> json;
  if (!options.json.empty()) {
    json.emplace(options.json, FileKind::benchmark_json);
  }

  Monitor step_times;  // The tool's own monitor would draw a progress bar for every run.
  const Resources given = compute.resources();
  const Resources chosen{given.backend, step_times, given.threads, given.memory_bytes};
  std::unique_ptr<Backend> cpu;
  std::unique_ptr<Backend> cufft;
  if (!chosen.backend.info().is_host) {
    cpu = open_cpu_backend();
    cufft = open_cuda_backend({compute.device(), CorrelationMethod::cufft});
    apply_saved_tuning(*cpu, tool.messages());
    apply_saved_tuning(*cufft, tool.messages());
  }
  Bench bench{.chosen = chosen,
              .cufft = cufft ? std::optional<Resources>(
                                   {*cufft, step_times, chosen.threads, chosen.memory_bytes})
                             : std::nullopt,
              .cpu = cpu ? Resources{*cpu, step_times, chosen.threads, available_memory_bytes() / 2}
                         : chosen,
              .device = compute.device(),
              .method = compute.method(),
              .shrink = options.shrink,
              .runs = options.runs,
              .scratch = options.scratch,
              .presto = options.presto,
              .report = {}};
  BenchmarkReport report{compute.provenance(),
                         chosen.backend.info().peak,
                         bench.cpu.backend.info().device,
                         chosen.threads,
                         options.shrink,
                         {}};
  bench.report = [&](const Measurement& measurement) {
    tool.console().print(format_benchmark_row(measurement));
    report.measurements.push_back(measurement);
  };

  tool.console().print(format_benchmark_heading(report));
  options.tune ? tune_and_save(tool, bench) : run_workloads(tool, bench, workloads);
  if (json) {
    json->write(format_benchmark_json(report));
    json->commit();
  }
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "psrbench", "Benchmark Stretto, and tune it for a device",
                             stretto::run);
}
