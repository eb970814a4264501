// For the tools that turn each series or spectrum into another file of floats.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "common/cli/tool.hpp"
#include "stretto/formats/series/series_files.hpp"
#include "stretto/spectrum/transform.hpp"

namespace stretto {

/// The output of an input. Throws InputError for an input that the tool does not take.
using OutputNamer = std::function<Path(const Path& input)>;

/// The tool's inputs, less those that it reports: one that `output_of` refuses, and one whose
/// output is another's output, is itself an input, or would replace a file of another kind.
std::vector<Path> inputs_with_own_outputs(Tool& tool, const OutputNamer& output_of);

/// Throws InputError unless the name is that of a spectrum.
void check_is_spectrum(const Path& input);

/// Writes each item's values into its output, which it is for finish() to commit.
class SeriesWriter : public TransformSink {
 public:
  SeriesWriter(Tool& tool, const SeriesFiles& files, OutputNamer output_of);

  /// The item's unfinished output. The first call creates it.
  OutputFile& output(Index item);

  /// The pieces may come in any order.
  void write(Index item, Index first, std::span<const float> values) override;
  void fail(Index item, const std::exception_ptr& error) override { give_up(item, error); }
  /// Discards the item's output and reports the error, whatever it is.
  void give_up(Index item, const std::exception_ptr& error);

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
