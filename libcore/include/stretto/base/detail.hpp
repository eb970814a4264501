#pragma once

#include <string>

namespace stretto {

/// A named value, in words for people.
struct Detail {
  std::string name;
  std::string value;
};

}  // namespace stretto
