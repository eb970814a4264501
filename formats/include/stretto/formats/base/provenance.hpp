#pragma once

#include <string>
#include <vector>

namespace stretto {

/// How an output was made.
struct Provenance {
  std::string version;
  std::vector<std::string> command;  ///< The tool's name and its arguments, as given.
  std::string backend;               ///< Empty for a tool that uses none.
  std::string device;
};

}  // namespace stretto
