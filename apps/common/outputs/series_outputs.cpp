#include "common/outputs/series_outputs.hpp"

#include <fmt/format.h>

#include <map>
#include <set>
#include <system_error>
#include <utility>

namespace stretto {
namespace {

FileKind kind_of_floats(const Path& output) {
  return output.extension() == ".dat" ? FileKind::time_series : FileKind::spectrum;
}

}  // namespace

std::vector<Path> inputs_with_own_outputs(Tool& tool, const OutputNamer& output_of) {
  std::set<Path> input_names;
  for (const Path& input : tool.inputs()) {
    std::error_code missing;
    input_names.insert(entry_name(input));
    input_names.insert(std::filesystem::canonical(input, missing));
  }
  std::vector<Path> usable;
  std::map<Path, Path> input_of_output;
  for (const Path& input : tool.inputs()) {
    tool.attempt([&] {
      const Path output = output_of(input);
      const Path name = entry_name(output);
      if (input_names.contains(name)) {
        throw InputError(input, fmt::format("its output, {}, is also an input", output.string()));
      }
      if (const auto [maker, is_first] = input_of_output.emplace(name, input); !is_first) {
        throw InputError(input, fmt::format("its output, {}, is already that of {}",
                                            output.string(), maker->second.string()));
      }
      check_replaceable(output, kind_of_floats(output));
      usable.push_back(input);
    });
  }
  return usable;
}

void check_is_spectrum(const Path& input) {
  if (input.extension() != ".fft") {
    throw InputError(input, "the name must end in .fft; realfft makes one from a time series");
  }
}

SeriesWriter::SeriesWriter(Tool& tool, const SeriesFiles& files, OutputNamer output_of)
    : tool_(tool), files_(files), output_of_(std::move(output_of)), outputs_(files.items()) {}

OutputFile& SeriesWriter::output(Index item) {
  std::optional<OutputFile>& output = outputs_.at(item);
  if (!output) {
    const Path path = output_of_(files_.path(item));
    output.emplace(path, kind_of_floats(path), OutputFile::KeepOpen{});
  }
  return *output;
}

void SeriesWriter::write(Index item, Index first, std::span<const float> values) {
  if (!all_finite(values)) {
    throw InputError(files_.path(item),
                     "its values are so large that the transform overflows; are they really "
                     "little-endian 32-bit floats?");
  }
  output(item).write(first * kBytes<float>, std::as_bytes(values));
}

void SeriesWriter::discard(Index item, const std::exception_ptr& error) {
  outputs_.at(item).reset();
  tool_.report(error, files_.path(item));
}

}  // namespace stretto
