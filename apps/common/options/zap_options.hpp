#pragma once

#include <string>

#include "common/cli/tool.hpp"
#include "stretto/spectrum/zapping.hpp"

namespace stretto {

/// The option that names a list of birdies, and -baryv.
class ZapOptions {
 public:
  /// PRESTO's name for the first differs from tool to tool.
  ZapOptions(Tool& tool, std::string list_option);

  /// After Tool::parse(): reads the list, if one was given. Throws InputError.
  ZapSettings settings() const;

 private:
  Tool& tool_;
  std::string list_option_;
  std::string list_;
  double velocity_ = 0.0;
};

}  // namespace stretto
