#pragma once

#include <optional>
#include <string_view>

#include "common/cli/tool.hpp"
#include "stretto/accel/accel_plan.hpp"

namespace stretto {

/// PRESTO's options for the acceleration and jerk search, and the range of one by resampling.
class AccelOptions {
 public:
  explicit AccelOptions(Tool& tool);

  /// After Tool::parse(). `method` is Compute::method(). Throws
  /// UsageError.
  AccelSettings settings(std::string_view method) const;

 private:
  void declare_range();
  void declare_compatibility();
  std::optional<AccelerationRange> resample_range(std::string_view method) const;
  void warn_of_overrides() const;

  Tool& tool_;
  AccelSettings settings_;
  double accel_max_m_s2_ = 100.0;
  std::optional<double> accel_min_m_s2_;
  bool median_ = false;
  bool local_power_ = false;
  bool photon_ = false;
  bool polish_ = false;
  bool no_polish_ = false;
  bool no_removal_ = false;
  bool without_effect_ = false;
};

}  // namespace stretto
