#pragma once

#include <optional>
#include <string>

#include "common/cli/compute.hpp"
#include "common/options/accel_options.hpp"
#include "common/options/barycentre_options.hpp"
#include "common/options/cleaning_options.hpp"
#include "common/options/flagging_options.hpp"
#include "common/options/pulse_options.hpp"
#include "common/options/raw_options.hpp"
#include "common/options/sift_options.hpp"
#include "common/options/zap_options.hpp"
#include "psrsearch/trial_options.hpp"

namespace stretto {

struct Shard {
  Index number = 0;  ///< From 0.
  Index count = 1;
};

/// The options that are psrsearch's own.
struct RunOptions {
  explicit RunOptions(CommandLine& command_line);

  std::string folder;
  bool dry_run = false;
  std::optional<Shard> shard;
  bool merge = false;
  int folds = 50;
  double noise_limit = 0.01;
};

/// All of psrsearch's options, in the order of --help.
struct SearchOptions {
  /// Declares them, and they stay bound to this object.
  explicit SearchOptions(Tool& tool);

  /// After Tool::parse(). Throws UsageError if they contradict each other.
  void validate() const;
  bool makes_mask() const { return !no_mask && !tool.command_line().given("mask"); }

  Tool& tool;
  RunOptions run;
  TrialOptions trials;
  CleaningOptions cleaning;
  FlaggingOptions flagging;
  BarycentreOptions barycentre;
  AccelOptions accel;
  ZapOptions zapping;
  SiftOptions sifting;
  PulseOptions pulses;
  RawOptions raw;
  Compute compute;
  bool no_mask = false;
  bool finds_pulses = false;
};

}  // namespace stretto
