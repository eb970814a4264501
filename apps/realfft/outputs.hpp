// Names and writes realfft's output files.
#pragma once

#include <string>
#include <vector>

#include "common/outputs/series_outputs.hpp"

namespace stretto {

struct RealfftOptions {
  bool forward_only = false;
  bool inverse_only = false;
  bool remove_inputs = false;
  bool on_disk = false;
  bool in_memory = false;
  std::string scratch_folder;  ///< If empty, the output serves as scratch space.
  std::string output_folder;   ///< If empty, each output goes beside its input.
};

/// Returns the usable inputs. An input is reported and dropped if it is the wrong kind for -fwd or
/// -inv, or if inputs_with_own_outputs() rejects it.
std::vector<Path> usable_inputs(Tool& tool, const RealfftOptions& options);

/// Writes each item's output, and an .inf if the output has none. With -del, it then deletes the
/// input.
class OutputWriter : public SeriesWriter {
 public:
  OutputWriter(Tool& tool, const RealfftOptions& options, const SeriesFiles& files);

  void finish(Index item) override;
  /// Without -mem, an item that is too large for memory is not an error. It is marked for a
  /// transform on disk.
  void fail(Index item, const std::exception_ptr& error) override;

  bool is_too_large(Index item) const { return too_large_.at(item) != 0; }

 private:
  const RealfftOptions& options_;
  std::vector<char>
      too_large_;  // A vector<bool> would be unsafe, as threads set different items at once.
};

}  // namespace stretto
