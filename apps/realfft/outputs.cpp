#include "realfft/outputs.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <set>
#include <system_error>

namespace stretto {
namespace {

namespace fs = std::filesystem;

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

/// Whether a search would find the same frequencies and DM with either.
bool agree(const Inf& a, const Inf& b) {
  return a.samples / 2 == b.samples / 2 && std::abs(a.sample_time_s / b.sample_time_s - 1) < 1e-9 &&
         std::abs(a.dm() - b.dm()) < 1e-3;
}

/// What describes an item, if the .inf beside its output is not simply its own.
std::optional<InfFile> inf_to_carry(const SeriesFiles& files, Index item, const Path& output) {
  const Path& input = files.path(item);
  if (input.extension() == ".tim") {
    return files.inf(item);
  }
  if (entry_name(inf_path(input)) == entry_name(inf_path(output))) {
    return std::nullopt;
  }
  return try_read_inf(inf_path(input));
}

}  // namespace

Path output_path(const Path& input, const RealfftOptions& options) {
  Path output = options.output_folder.empty() ? input : options.output_folder / input.filename();
  return output.replace_extension(domain_of(input) == Domain::time ? ".fft" : ".dat");
}

std::vector<Path> usable_inputs(Tool& tool, const RealfftOptions& options) {
  std::set<Path> input_names;
  for (const Path& input : tool.inputs()) {
    std::error_code missing;
    input_names.insert(entry_name(input));
    input_names.insert(fs::canonical(input, missing));
  }
  std::vector<Path> usable;
  std::map<Path, Path> makers;
  for (const Path& input : tool.inputs()) {
    try {
      check_direction(input, options);
      const Path output = output_path(input, options);
      const Path name = entry_name(output);
      if (input_names.contains(name)) {
        throw InputError(input, fmt::format("its output, {}, is also an input", output.string()));
      }
      if (const auto [maker, is_first] = makers.emplace(name, input); !is_first) {
        throw InputError(input, fmt::format("its output, {}, is already that of {}",
                                            output.string(), maker->second.string()));
      }
      usable.push_back(input);
    } catch (const InputError&) {
      tool.report(std::current_exception());
    }
  }
  return usable;
}

OutputWriter::OutputWriter(Tool& tool, const RealfftOptions& options, const SeriesFiles& files)
    : tool_(tool), options_(options), files_(files), items_(files.items()) {}

const OutputFile& OutputWriter::output(Index item) {
  std::optional<OutputFile>& output = items_.at(item).output;
  if (!output) {
    output.emplace(output_path(files_.path(item), options_), OutputFile::KeepOpen{});
  }
  return *output;
}

void OutputWriter::write(Index item, Index first, std::span<const float> values) {
  if (!all_finite(values)) {
    throw InputError(files_.path(item),
                     "its values are so large that the transform overflows; are they really "
                     "little-endian 32-bit floats?");
  }
  output(item).write(first * kBytes<float>, std::as_bytes(values));
}

void OutputWriter::finish(Index item) {
  const Path& input = files_.path(item);
  OutputFile& data = items_.at(item).output.value();
  bool nothing_lost = files_.was_intact(item);

  std::optional<OutputFile> new_inf;
  if (const std::optional<InfFile> inf = inf_to_carry(files_, item, data.path())) {
    const Path path = inf_path(data.path());
    if (std::error_code error; !fs::exists(path, error)) {
      new_inf.emplace(path).write(inf->text);
    } else if (const auto present = try_read_inf(path);
               !present || !agree(present->inf, inf->inf)) {
      tool_.console().warn(fmt::format("{}: is left as it is, but does not describe {}",
                                       path.string(), data.path().string()));
      nothing_lost = false;
    }
  }

  const bool remove = options_.remove_inputs && nothing_lost;
  const auto commit = [remove](OutputFile& file) {
    remove ? file.commit_durably() : file.commit();
  };
  commit(data);
  if (new_inf) {
    commit(*new_inf);
  }
  if (remove) {
    remove_file(input);
  } else if (options_.remove_inputs) {
    tool_.console().warn(input.string() +
                         ": is kept, since it could not be restored from the output");
  }
}

void OutputWriter::fail(Index item, const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const DeviceError&) {
    items_.at(item).too_large = !options_.in_memory;
  } catch (const Error&) {
    items_.at(item).too_large = false;
  }
  if (!is_too_large(item)) {
    give_up(item, error);
  }
}

void OutputWriter::give_up(Index item, const std::exception_ptr& error) {
  items_.at(item).output.reset();
  tool_.report(error, files_.path(item));
}

}  // namespace stretto
