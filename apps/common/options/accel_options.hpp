#pragma once

#include <optional>
#include <string_view>

#include "common/cli/tool.hpp"
#include "stretto/accel/accel_plan.hpp"

namespace stretto {

/// PRESTO's options for the acceleration and jerk search, and the acceleration range for --method
/// resample.
class AccelOptions : OptionGroup {
 public:
  /// The default. The tool gets a flag for the other kind.
  enum class Scores { powers, coherent };

  AccelOptions(Tool& tool, Scores scores);

  /// `method` is Compute::method(). Throws UsageError.
  AccelSettings settings(std::string_view method) const;

 private:
  void declare_range();
  std::optional<AccelerationRange> resample_range(std::string_view method) const;
  void warn_of_overrides() const;

  Tool& tool_;
  AccelSettings settings_;
  std::optional<int> peaks_;
  double accel_max_m_s2_ = 100.0;
  std::optional<double> accel_min_m_s2_;
};

}  // namespace stretto
