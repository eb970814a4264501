// realfft: Fourier transforms time series to spectra, and back.
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <system_error>

#include "common/cli/compute.hpp"
#include "common/cli/tool.hpp"
#include "library/host/host_limits.hpp"
#include "realfft/outputs.hpp"
#include "stretto/cpu/disk_fft.hpp"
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
  command_line.refuse({"rednoise"}, "run rednoise on the spectra");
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

/// Returns the host memory for a transform on disk. A GPU's budget describes the device's memory,
/// so it is capped at half of what the host has available.
Index host_memory_bytes(const Resources& resources) {
  return resources.backend.info().is_host
             ? resources.memory_bytes
             : std::min(resources.memory_bytes, available_memory_bytes() / 2);
}

/// Transforms one item without holding it in memory. If `scratch_folder` is empty, the output file
/// serves as scratch space. A failure is reported through the writer.
void transform_on_disk(const SeriesFiles& files, Index item, const Path& scratch_folder,
                       const Resources& resources, OutputWriter& writer) try {
  const SeriesShape shape = files.shape(item);
  const cpu::DiskFft fft(shape.values, host_memory_bytes(resources), resources.threads);
  const InputFile input = files.open(item);
  const OutputFile& output = writer.output(item);
  output.reserve(shape.values * kBytes<float>);

  std::optional<OutputFile>
      own_scratch;  // It is never committed, so it never appears in the folder.
  if (!scratch_folder.empty()) {
    own_scratch.emplace(scratch_folder / "(scratch file)", FileKind::other_output,
                        OutputFile::KeepOpen{});
    own_scratch->reserve(shape.values * kBytes<float>);
  }
  const OutputFile& scratch = own_scratch ? *own_scratch : output;

  cpu::DiskFftStores stores;
  stores.read_input = [&](Index first, std::span<float> values) {
    files.read(item, input, first, values);
  };
  stores.write_scratch = [&](Index first, std::span<const float> values) {
    scratch.write(first * kBytes<float>, std::as_bytes(values));
  };
  stores.read_scratch = [&](Index first, std::span<float> values) {
    scratch.read(first * kBytes<float>, std::as_writable_bytes(values));
  };
  stores.write_output = [&](Index first, std::span<const float> values) {
    writer.write(item, first, values);
  };
  fft.run(shape.domain, stores);
  writer.finish(item);
} catch (const Error&) {
  writer.discard(item, std::current_exception());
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
        "disk", [&] { transform_on_disk(files, item, options.scratch_folder, resources, writer); });
  }
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "realfft",
                             "Fourier transform time series to spectra, and back", stretto::run);
}
