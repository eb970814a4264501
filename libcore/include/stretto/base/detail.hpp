#pragma once

#include <string>

namespace stretto {

/// A label and its value, as text for a report.
struct Detail {
  std::string name;
  std::string value;
};

}  // namespace stretto
