// Output handling for the tools that turn each time series or spectrum into another file of floats.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "common/cli/tool.hpp"
#include "stretto/formats/series/series_files.hpp"
#include "stretto/series/series_source.hpp"

namespace stretto {

/// Returns the output path for an input. Throws InputError if the tool does not accept that input.
using OutputNamer = std::function<Path(const Path& input)>;

/// Returns the tool's usable inputs. An input is reported and dropped if `output_of` refuses it, or
/// if its output is also another input's output, is itself an input, or would replace a file of
/// another kind.
std::vector<Path> inputs_with_own_outputs(Tool& tool, const OutputNamer& output_of);

/// Throws InputError unless the name ends in .fft.
void check_is_spectrum(const Path& input);

/// Writes each item's values to its output file. A subclass commits the file in finish().
class SeriesWriter : public TransformSink {
 public:
  SeriesWriter(Tool& tool, const SeriesFiles& files, OutputNamer output_of);

  /// Returns the item's uncommitted output file, which the first call creates.
  OutputFile& output(Index item);

  /// The pieces may come in any order.
  void write(Index item, Index first, std::span<const float> values) override;
  void fail(Index item, const std::exception_ptr& error) override { discard(item, error); }
  /// Deletes the item's output and reports the error. Unlike fail(), a subclass cannot override it.
  void discard(Index item, const std::exception_ptr& error);

 protected:
  Tool& tool() const { return tool_; }
  const SeriesFiles& files() const { return files_; }

 private:
  Tool& tool_;
  const SeriesFiles& files_;
  OutputNamer output_of_;
  std::vector<std::optional<OutputFile>> outputs_;
};

}  // namespace stretto
