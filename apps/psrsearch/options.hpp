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
#include "library/beam/beam_config.hpp"
#include "psrsearch/trial_options.hpp"

namespace stretto {

/// The options that are psrsearch's own.
struct RunOptions {
  explicit RunOptions(CommandLine& command_line);

  std::string folder;
  bool dry_run = false;
  std::optional<Shard> shard;
  bool merge = false;
  int folds = ListSettings().folds;
  double noise_limit = *ListSettings().noise_limit;
};

/// All of psrsearch's options, in the order of --help.
class SearchOptions {
 public:
  /// Declares them, and they stay bound to this object.
  explicit SearchOptions(Tool& tool);

  // After Tool::parse().
  /// Reads the lists that the options name. Throws UsageError if the options contradict each other,
  /// and InputError.
  BeamConfig config() const;
  bool is_dry_run() const { return run_.dry_run; }
  Compute& compute() { return compute_; }

 private:
  void validate() const;
  bool makes_mask() const { return !no_mask_ && !tool_.command_line().given("mask"); }

  Tool& tool_;
  RunOptions run_;
  TrialOptions trials_;
  CleaningOptions cleaning_;
  FlaggingOptions flagging_;
  BarycentreOptions barycentre_;
  AccelOptions accel_;
  ZapOptions zapping_;
  SiftOptions sifting_;
  PulseOptions pulses_;
  RawOptions raw_;
  Compute compute_;
  bool no_mask_ = false;
  bool finds_pulses_ = false;
};

}  // namespace stretto
