// Trial DMs at a fixed step.
#pragma once

#include <vector>

#include "common/cli/command_line.hpp"
#include "stretto/dedisp/dedispersion_plan.hpp"

namespace stretto {

inline constexpr double kMaxDm = 1e7;

/// -lodm, -dmstep, -numdms, -downsamp and -nsub.
class DmRangeOptions {
 public:
  /// Declares the options, which stay bound to this object.
  explicit DmRangeOptions(CommandLine& command_line, int default_subbands = 0);
  DmRangeOptions(const DmRangeOptions&) = delete;
  DmRangeOptions& operator=(const DmRangeOptions&) = delete;

  /// After parsing.
  DedispersionSettings settings() const;

 private:
  double low_dm_ = 0.0;
  double dm_step_ = 1.0;
  Index dm_count_ = 10;
  int downsample_ = 1;
  int subbands_;
};

}  // namespace stretto
