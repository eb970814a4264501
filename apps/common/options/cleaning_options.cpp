#include "common/options/cleaning_options.hpp"

namespace stretto {
namespace {

constexpr double kMaxClipSigma = 1000.0;
}  // namespace

CleaningOptions::CleaningOptions(CommandLine& command_line) : command_line_(command_line) {
  command_line.section("Cleaning");
  command_line.file("mask", mask_file_, "Replace what this .mask lists; its .stats lies beside it");
  command_line.option("clip", clip_sigma_, {0.0, kMaxClipSigma},
                      "Replace spectra whose sum is this many deviations out");
  command_line.flag("noclip", no_clipping_, "Do not clip bursts of interference");
  command_line.flag("zerodm", zero_dm_, "Subtract the signal at DM 0, in place of clipping");
  command_line.option("ignorechan", ignored_channels_,
                      "Set channels to 0: a list such as 0:9,40, or a file that holds one");
}

double CleaningOptions::clip_sigma() const {
  if (!no_clipping_ && !zero_dm_) {
    return clip_sigma_;
  }
  if (no_clipping_ && command_line_.given("clip") && clip_sigma_ > 0.0) {
    throw UsageError("-clip and -noclip contradict each other");
  }
  return 0.0;
}

CleaningConfig CleaningOptions::config(Console& console) const {
  CleaningConfig config{.clip_sigma = clip_sigma(), .zero_dm = zero_dm_};
  if (zero_dm_ && command_line_.given("clip") && clip_sigma_ > 0.0) {
    console.warn("-clip has no effect with -zerodm");
  }
  if (command_line_.given("ignorechan")) {
    config.ignored_channels = ignored_channels_;
  }
  if (command_line_.given("mask")) {
    config.mask_file = mask_file_;
  }
  return config;
}

CleaningSettings CleaningOptions::settings(const RawData& raw, Console& console) const {
  return cleaning_settings(config(console), raw, console.warning_handler());
}

}  // namespace stretto
