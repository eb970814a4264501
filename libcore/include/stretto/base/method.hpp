// Records the version and settings that a stored result depends on.
#pragma once

#include <cmath>
#include <map>
#include <string>
#include <variant>

namespace stretto {

using Setting = std::variant<bool, double, std::string>;

/// One step of a search, such as dedispersion or the search for single pulses.
struct Method {
  std::string name;
  /// Raise it with any change that alters the step's results. If the change alters what a setting
  /// means, rename the setting too.
  int version = 1;
  std::map<std::string, Setting> settings = {};
  /// What the method made of its settings and the data, such as a plan. Another version of it may
  /// choose otherwise for the same request.
  std::map<std::string, Setting> choices = {};

  friend bool operator==(const Method&, const Method&) = default;
};

/// Makes a setting of a velocity v / c. It is rounded to 1e-10, because its last digits can differ
/// between the maths libraries of two nodes.
inline Setting recorded_velocity(double velocity) {
  return std::round(velocity * 1e10) / 1e10;
}

}  // namespace stretto
