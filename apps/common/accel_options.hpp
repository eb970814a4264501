#pragma once

#include "common/tool.hpp"
#include "stretto/accel_plan.hpp"

namespace stretto {

/// PRESTO's options for the acceleration search.
class AccelOptions {
 public:
  explicit AccelOptions(Tool& tool);

  /// After Tool::parse(). Throws UsageError.
  AccelSettings settings() const;

 private:
  void declare_range();
  void declare_compatibility();
  void warn_of_overrides() const;

  Tool& tool_;
  AccelSettings settings_;
  bool median_ = false;
  bool local_power_ = false;
  bool photon_ = false;
  bool polish_ = false;
  bool no_polish_ = false;
  bool no_removal_ = false;
  bool without_effect_ = false;
};

}  // namespace stretto
