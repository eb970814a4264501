#include "common/options/pulse_options.hpp"

namespace stretto {

PulseOptions::PulseOptions(CommandLine& line, Names names) {
  const auto name = [names](const char* own) {
    return std::string(names == Names::prefixed ? "pulse-" : "") + own;
  };
  const auto letter = [names](char own) {
    return names == Names::presto ? std::string(" (or -") + own + ')' : std::string();
  };
  line.section("Single pulses");
  line.option(name("threshold"), settings_.threshold, {0, 1e6}, "The S/N that an event exceeds");
  line.option(name("maxwidth"), settings_.max_width_s, {0, 1e9},
              names == Names::presto
                  ? "The widest boxcar, in seconds, up to 300 samples; 0 means 30 samples"
                  : "The widest boxcar, in seconds; 0 means 1.6");
  line.choice(name("detrendlen"), block_thousands_, {"1", "2", "4", "8", "16", "32"},
              "Thousands of samples in a block");
  line.flag(name("fast"), settings_.subtract_median,
            "Subtract each block's median, not a line" + letter('f'));
  line.off_flag(name("nobadblocks"), settings_.skip_bad_blocks,
                "Search blocks of unusual noise too" + letter('b'));
  line.option(name("max-events"), settings_.max_events, {1, 1e15},
              "The most events of one series; the strongest are kept");
  line.option(name("low-dm"), low_dm_, {-1e9, 1e9},
              "List last what is as strong at or below this DM");
  if (names == Names::presto) {
    line.flag("wide", settings_.wide,
              "Downsample to reach any --maxwidth, by default 1.6 s, and skip no block");
    line.abbreviate("threshold", 't');
    line.abbreviate("maxwidth", 'm');
    line.abbreviate("detrendlen", 'd');
  }
}

PulseSettings PulseOptions::settings() const {
  PulseSettings settings = settings_;
  settings.block_samples = kDefaultPulseBlock * std::stoi(block_thousands_);
  settings.validate();
  return settings;
}

ClusterSettings PulseOptions::clustering(double sweep_s_per_dm) const {
  return {sweep_s_per_dm, low_dm_, settings().block_samples};
}

}  // namespace stretto
