#include "realfft/outputs.hpp"

#include <fmt/format.h>

#include <cmath>

#include "stretto/formats/inspect/file_kind.hpp"

namespace stretto {
namespace {

void check_direction(const Path& input, const RealfftOptions& options) {
  const bool is_series = domain_of(input) == Domain::time;
  if (is_series ? options.inverse_only : options.forward_only) {
    throw InputError(input, is_series ? "is a time series, but -inv takes spectra"
                                      : "is a spectrum, but -fwd takes time series");
  }
}

Path inf_path(Path data) {
  return data.replace_extension(".inf");
}

void ignore_warning(const std::string& /*warning*/) {}

std::optional<InfFile> try_read_inf(const Path& path) {
  try {
    return read_inf(path, ignore_warning);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Returns whether a search would find the same frequencies and DM with either .inf.
bool agree(const Inf& a, const Inf& b) {
  return a.samples / 2 == b.samples / 2 && std::abs(a.sample_time_s / b.sample_time_s - 1) < 1e-9 &&
         std::abs(a.dm() - b.dm()) < 1e-3;
}

/// Returns the .inf to write beside the output. Returns nothing if the input and output share one,
/// or if the input has no readable one.
std::optional<InfFile> inf_to_copy(const SeriesFiles& files, Index item, const Path& output) {
  const Path& input = files.path(item);
  if (input.extension() == ".tim") {
    return files.inf(item);
  }
  if (entry_name(inf_path(input)) == entry_name(inf_path(output))) {
    return std::nullopt;
  }
  return try_read_inf(inf_path(input));
}

Path output_path(const Path& input, const RealfftOptions& options) {
  Path output = options.output_folder.empty() ? input : options.output_folder / input.filename();
  return output.replace_extension(domain_of(input) == Domain::time ? ".fft" : ".dat");
}

}  // namespace

std::vector<Path> usable_inputs(Tool& tool, const RealfftOptions& options) {
  return inputs_with_own_outputs(tool, [&](const Path& input) {
    check_direction(input, options);
    return output_path(input, options);
  });
}

OutputWriter::OutputWriter(Tool& tool, const RealfftOptions& options, const SeriesFiles& files)
    : SeriesWriter(tool, files,
                   [&options](const Path& input) { return output_path(input, options); }),
      options_(options),
      too_large_(files.items()) {}

void OutputWriter::finish(Index item) {
  const Path& input = files().path(item);
  OutputFile& data = output(item);

  std::optional<OutputFile> new_inf;
  if (const std::optional<InfFile> inf = inf_to_copy(files(), item, data.path())) {
    const Path path = inf_path(data.path());
    if (!is_present(path)) {
      new_inf.emplace(path, FileKind::inf).write(inf->text);
    } else if (const auto present = try_read_inf(path);
               !present || !agree(present->inf, inf->inf)) {
      throw OutputError(path, fmt::format("describes another series, so {} is not written; remove "
                                          "it, or choose another -outdir",
                                          data.path().string()));
    }
  }

  const bool remove = options_.remove_inputs && files().was_intact(item);
  const auto commit = [remove](OutputFile& file) {
    remove ? file.commit_durably() : file.commit();
  };
  commit(data);
  if (new_inf) {
    commit(*new_inf);
  }
  if (remove) {
    remove_file(input, input.extension() == ".tim" ? FileKind::sigproc : kind_of(input));
  } else if (options_.remove_inputs) {
    tool().console().warn(input.string() +
                          ": is kept, since it could not be restored from the output");
  }
}

void OutputWriter::fail(Index item, const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const DeviceError&) {
    too_large_.at(item) = !options_.in_memory;
  } catch (const Error&) {
    too_large_.at(item) = false;
  }
  if (!is_too_large(item)) {
    discard(item, error);
  }
}

}  // namespace stretto
