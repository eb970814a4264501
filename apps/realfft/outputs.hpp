// Which file each input of realfft becomes, and the writing of those files.
#pragma once

#include <vector>

#include "common/outputs/series_outputs.hpp"
#include "realfft/options.hpp"

namespace stretto {

/// The tool's inputs, less those that it reports: one that goes the wrong way for -fwd or -inv, and
/// one whose output is another's output, or is itself an input.
std::vector<Path> usable_inputs(Tool& tool, const RealfftOptions& options);

/// Writes each item's output and, where it would have none, its .inf. Then it carries out -del.
class OutputWriter : public SeriesWriter {
 public:
  OutputWriter(Tool& tool, const RealfftOptions& options, const SeriesFiles& files);

  void finish(Index item) override;
  /// Without -mem, an item that is too large for memory is only marked as such.
  void fail(Index item, const std::exception_ptr& error) override;

  bool is_too_large(Index item) const { return too_large_.at(item) != 0; }

 private:
  const RealfftOptions& options_;
  std::vector<char> too_large_;  // Not bool, since threads set different items at once.
};

}  // namespace stretto
