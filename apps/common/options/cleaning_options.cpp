#include "common/options/cleaning_options.hpp"

#include <fmt/format.h>

namespace stretto {

CleaningOptions::CleaningOptions(CommandLine& command_line,
                                 std::optional<CleaningMode> default_mode)
    : command_line_(command_line) {
  constexpr double kMaxClipSigma = 1000.0;
  command_line.section("Cleaning");
  if (default_mode) {
    mode_ = default_mode == CleaningMode::full ? "full" : "presto";
    command_line.choice("clean", mode_, {"full", "presto", "none"},
                        "full levels the channels and removes bursts and tones; presto masks and "
                        "clips as PRESTO does");
  }
  command_line.file("mask", mask_file_, "Replace what this .mask lists; its .stats lies beside it");
  command_line.option("clip", config_.clip_sigma, {0.0, kMaxClipSigma},
                      "Replace undispersed bursts of over this many sigma");
  command_line.flag("noclip", "Do not clip bursts of interference");
  command_line.flag("zerodm", config_.zero_dm, "Subtract the signal at DM 0, in place of clipping");
  command_line.option("ignorechan", config_.ignored_channels,
                      "Set channels to 0: a list such as 0:9,40, or a file that holds one");
}

CleaningMode CleaningOptions::mode() const {
  if (mode_ == "none") {
    for (const std::string name : {"mask", "clip", "zerodm"}) {
      if (command_line_.given(name)) {
        throw UsageError(fmt::format("-{} and --clean none contradict each other", name));
      }
    }
    return CleaningMode::none;
  }
  if (mode_ == "full" && config_.zero_dm && command_line_.given("clean")) {
    throw UsageError("-zerodm is part of --clean presto, and cannot go with --clean full");
  }
  return mode_ == "full" && !config_.zero_dm ? CleaningMode::full : CleaningMode::presto;
}

CleaningConfig CleaningOptions::config(Console& console) const {
  CleaningConfig config = config_;
  config.mode = mode();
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
