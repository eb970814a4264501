#pragma once

#include <set>
#include <string>

#include "common/cli/compute.hpp"
#include "common/options/accel_options.hpp"
#include "common/options/barycentre_options.hpp"
#include "common/options/cleaning_options.hpp"
#include "common/options/dm_options.hpp"
#include "common/options/ffa_options.hpp"
#include "common/options/flagging_options.hpp"
#include "common/options/orbit_options.hpp"
#include "common/options/pulse_options.hpp"
#include "common/options/raw_options.hpp"
#include "common/options/sift_options.hpp"
#include "common/options/zap_options.hpp"
#include "library/beam/beam_config.hpp"

namespace stretto {

/// All of psrsearch's options. The members are in the order of their sections in --help.
class SearchOptions : OptionGroup {
 public:
  explicit SearchOptions(Tool& tool);

  /// Reads the files that the options name. Throws UsageError if the options contradict each other,
  /// and InputError for a bad file.
  BeamConfig config() const;
  bool is_dry_run() const { return is_dry_run_; }
  Compute& compute() { return compute_; }

 private:
  void declare_run();
  void declare_trial_dms();
  void declare_segments();
  void validate() const;
  void check_options_of(const std::string& search, std::span<const char* const> names) const;
  TrialDmSettings trial_dms() const;
  bool runs(const std::string& search) const {
    return searches_.contains(search) ||
           (search == "pulses" && tool_.command_line().given("pulses"));
  }
  bool makes_mask() const {
    return !no_mask_ && !tool_.command_line().given("mask") &&
           cleaning_.mode() != CleaningMode::none;
  }

  Tool& tool_;
  BeamConfig config_;  // Holds the options that need no conversion.
  PlanOption plan_;
  CleaningOptions cleaning_;
  FlaggingOptions flagging_;
  BarycentreOptions barycentre_;
  AccelOptions accel_;
  OrbitOptions orbits_;
  FfaOptions slow_;
  ZapOptions zapping_;
  SiftOptions sifting_;
  PulseOptions pulses_;
  RawOptions raw_;
  Compute compute_;
  std::string directory_;
  double noise_limit_ = *ListSettings().noise_limit;
  bool is_dry_run_ = false;
  bool no_mask_ = false;
  std::set<std::string> searches_ = {"accel", "slow", "pulses"};
};

}  // namespace stretto
