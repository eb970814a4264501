// Which file each input of realfft becomes, and the writing of those files.
#pragma once

#include <optional>
#include <vector>

#include "common/tool.hpp"
#include "realfft/options.hpp"
#include "stretto/formats/series_files.hpp"
#include "stretto/transform.hpp"

namespace stretto {

Path output_path(const Path& input, const RealfftOptions& options);

/// The tool's inputs, less those that it reports: one that goes the wrong way for -fwd or -inv, and
/// one whose output is another's output, or is itself an input.
std::vector<Path> usable_inputs(Tool& tool, const RealfftOptions& options);

/// Writes each item's output and, where it would have none, its .inf. Then it carries out -del.
class OutputWriter : public TransformSink {
 public:
  OutputWriter(Tool& tool, const RealfftOptions& options, const SeriesFiles& files);

  /// The item's unfinished output. The first call creates it.
  const OutputFile& output(Index item);

  /// The pieces may come in any order.
  void write(Index item, Index first, std::span<const float> values) override;
  void finish(Index item) override;
  /// Without -mem, an item that is too large for memory is only marked as such.
  void fail(Index item, const std::exception_ptr& error) override;

  bool is_too_large(Index item) const { return items_.at(item).too_large; }
  /// Discards the item's output and reports the error, whatever it is.
  void give_up(Index item, const std::exception_ptr& error);

 private:
  struct Item {
    std::optional<OutputFile> output;
    bool too_large = false;
  };

  Tool& tool_;
  const RealfftOptions& options_;
  const SeriesFiles& files_;
  std::vector<Item> items_;
};

}  // namespace stretto
