// realfft: time series to spectra, and back.
#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "common/cli/compute.hpp"
#include "common/cli/tool.hpp"
#include "library/host/host_limits.hpp"
#include "realfft/on_disk.hpp"
#include "realfft/options.hpp"
#include "realfft/outputs.hpp"
#include "stretto/spectrum/transform.hpp"

namespace stretto {
namespace {

void declare_options(CommandLine& command_line, RealfftOptions& options) {
  command_line.section("Transform");
  command_line.flag("fwd", options.forward_only, "Take only time series");
  command_line.flag("inv", options.inverse_only, "Take only spectra");
  command_line.flag("del", options.remove_inputs, "Remove each input once its output is safe");
  command_line.flag("disk", options.on_disk, "Work on disk, even if a file would fit in memory");
  command_line.flag("mem", options.in_memory, "Refuse a file that does not fit in memory");
  command_line.option("tmpdir", options.scratch_folder,
                      "Scratch folder for work on disk [none: the output serves]");
  command_line.option("outdir", options.output_folder, "Folder for outputs [each input's own]");
  command_line.refuse("rednoise", "run rednoise on the spectra");
}

void check_options(const RealfftOptions& options) {
  if (options.forward_only && options.inverse_only) {
    throw UsageError("give -fwd or -inv, not both");
  }
  if (options.in_memory && (options.on_disk || !options.scratch_folder.empty())) {
    throw UsageError("-mem rules out -disk and -tmpdir");
  }
  for (const std::string& folder : {options.output_folder, options.scratch_folder}) {
    if (std::error_code error; !folder.empty() && !std::filesystem::is_directory(folder, error)) {
      throw OutputError(folder, error ? "cannot use: " + error.message() : "is not a folder");
    }
  }
}

DiskSettings disk_settings(const RealfftOptions& options, const Resources& resources) {
  Index memory_bytes = resources.memory_bytes;
  if (!resources.backend.info().is_host) {  // Then the budget was measured on the device.
    memory_bytes = std::min(memory_bytes, available_memory_bytes() / 2);
  }
  return {options.scratch_folder, memory_bytes, resources.threads};
}

void run(Tool& tool) {
  RealfftOptions options;
  tool.declare_inputs("Time series (.dat, .sdat, .tim) or spectra (.fft)");
  declare_options(tool.command_line(), options);
  Compute compute(tool);
  tool.parse();
  check_options(options);

  const std::vector<Path> inputs = usable_inputs(tool, options);
  const SeriesFiles files(inputs, {.needs_inf = false}, tool.console().warning_handler());
  OutputWriter writer(tool, options, files);
  compute.prefer_cpu_if_small(inputs);
  const Resources resources = compute.resources();
  if (!options.on_disk) {
    transform(resources, files, writer);
  } else if (!resources.backend.info().is_host) {
    tool.console().note("-disk is bound by the disk, and runs on the CPU");
  }

  for (Index item = 0; item < files.items(); ++item) {
    if (writer.is_too_large(item)) {
      tool.console().note(fmt::format("{}: too large for memory; working on disk, with the CPU",
                                      files.path(item).string()));
    } else if (!options.on_disk) {
      continue;
    }
    tool.monitor().time(
        "disk", [&] { transform_on_disk(files, item, disk_settings(options, resources), writer); });
  }
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "realfft",
                             "Fourier transform time series to spectra, and back", stretto::run);
}
