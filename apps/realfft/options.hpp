#pragma once

#include <string>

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

}  // namespace stretto
