#include "common/options/cleaning_options.hpp"

namespace stretto {

CleaningOptions::CleaningOptions(CommandLine& command_line) : command_line_(command_line) {
  constexpr double kMaxClipSigma = 1000.0;
  command_line.section("Cleaning");
  command_line.file("mask", mask_file_, "Replace what this .mask lists; its .stats lies beside it");
  command_line.option("clip", config_.clip_sigma, {0.0, kMaxClipSigma},
                      "Replace spectra whose sum is this many deviations out");
  command_line.flag("noclip", "Do not clip bursts of interference");
  command_line.flag("zerodm", config_.zero_dm, "Subtract the signal at DM 0, in place of clipping");
  command_line.option("ignorechan", config_.ignored_channels,
                      "Set channels to 0: a list such as 0:9,40, or a file that holds one");
}

CleaningConfig CleaningOptions::config(Console& console) const {
  CleaningConfig config = config_;
  if (const bool no_clip = command_line_.given("noclip"); no_clip || config.zero_dm) {
    if (command_line_.given("clip") && config.clip_sigma > 0.0) {
      if (no_clip) {
        throw UsageError("-clip and -noclip contradict each other");
      }
      console.warn("-clip has no effect with -zerodm");
    }
    config.clip_sigma = 0.0;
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
