#include "psrsearch/options.hpp"

#include <fmt/format.h>

#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

Shard parse_shard(const std::string& text) {
  const std::size_t slash = text.find('/');
  const Index number = parse_integer(text.substr(0, slash)).value_or(0);
  const Index count = parse_integer(text.substr(slash + 1)).value_or(0);
  if (slash == std::string::npos || number < 1 || number > count || count > kMaxTrials) {
    throw UsageError(fmt::format("'{}' is not I/N with I from 1 to N, such as 2/8", text));
  }
  return {number - 1, count};
}

CommandLine& in_section(Tool& tool, const std::string& title) {
  tool.command_line().section(title);
  return tool.command_line();
}

}  // namespace

SearchOptions::SearchOptions(Tool& tool)
    : tool_(tool),
      plan_(in_section(tool_, "Trial DMs")),
      cleaning_(tool_.command_line(), CleaningMode::full),
      flagging_(in_section(tool_, "Making a mask"), MaskConfig().interval_s),
      barycentre_(tool_.command_line()),
      accel_(tool_),
      zapping_(tool_, "zaplist"),
      sifting_(tool_),
      pulses_(tool_.command_line()),
      raw_(tool_.command_line()),
      compute_(tool_) {
  declare_run();
  declare_trial_dms();
  in_section(tool_, "Making a mask").flag("nomask", no_mask_, "Make none");
  in_section(tool_, "Single pulses").flag("pulses", finds_pulses_, "Search for single pulses too");
  compute_.declare_method();
  compute_.declare_devices();
}

void SearchOptions::declare_run() {
  CommandLine& line = in_section(tool_, "Options");
  line.option("o", directory_, "The folder for the results (required)");
  line.option("fold", config_.list.folds, {0, 100000}, "How many of the best sources to fold");
  line.option("noise-limit", noise_limit_, {1e-30, 1e30},
              "List no candidate so weak that noise would give more than this many. The default "
              "does not apply if -sigma is given");
  line.flag("dry-run", is_dry_run_, "Print the plan and what it needs, and do nothing");
  line.custom(
      "shard", "I/N", [this](const std::string& text) { config_.shard = parse_shard(text); },
      "Search part I, from 1, of N parts of the DMs, and stop");
  line.flag("merge", config_.merges, "Sift and fold what the shards found");
}

void SearchOptions::declare_trial_dms() {
  CommandLine& line = in_section(tool_, "Trial DMs");
  line.option("lodm", config_.dms.low_dm, {0.0, kMaxPlannedDm}, "The lowest DM (cm^-3 pc)");
  line.option("hidm", config_.dms.high_dm, {0.0, kMaxPlannedDm},
              "The highest DM [1000, or less if the data are too short]");
  line.option("cohdm", config_.dms.coherent_dm, {0.0, kMaxPlannedDm},
              "The DM at which each channel was coherently dedispersed [a PSRFITS header's, or 0]");
  line.option("dmstep", config_.dms.step, {1e-9, kMaxPlannedDm},
              "A fixed step [the steps of ddplan]");
  line.option("numdms", config_.dms.count, {1, kMaxTrials}, "With -dmstep, in place of -hidm");
  line.option("downsamp", config_.dms.downsample, {1, kMaxDownsample},
              "With -dmstep: average this many spectra into each sample");
  line.option("numout", config_.dms.samples, {2, kMaxSpectra},
              "With -dmstep: cut or pad to this many samples");
  line.refuse({"nsub"}, "dedispersion here is always exact");
}

TrialDmSettings SearchOptions::trial_dms() const {
  const CommandLine& line = tool_.command_line();
  for (const char* name : {"numdms", "downsamp", "numout"}) {
    if (line.given(name) && !config_.dms.step && !line.given("plan")) {
      throw UsageError(fmt::format("-{} needs -dmstep", name));
    }
  }
  if (config_.dms.coherent_dm && config_.dms.step) {
    throw UsageError("-cohdm is for planning the DMs, and -dmstep fixes them");
  }
  return config_.dms;
}

void SearchOptions::validate() const {
  const CommandLine& line = tool_.command_line();
  if (directory_.empty() && !is_dry_run_) {
    throw UsageError("-o is required; see --help");
  }
  line.check_exclusive("--shard", "--merge");
  line.check_exclusive("-mask", "-nomask");
  line.check_exclusive("--noise-limit", "--min-search-sigma");
  for (const char* name :
       {"threshold", "maxwidth", "detrendlen", "fast", "nobadblocks", "max-events", "low-dm"}) {
    if (line.given(fmt::format("pulse-{}", name)) && !finds_pulses_) {
      throw UsageError(fmt::format("--pulse-{} needs --pulses", name));
    }
  }
  flagging_.validate();
  for (const char* name : FlaggingOptions::kNames) {
    if (line.given(name) && !makes_mask()) {
      throw UsageError(fmt::format("-{} is for making a mask, and none is made", name));
    }
  }
}

BeamConfig SearchOptions::config() const {
  validate();
  const CommandLine& line = tool_.command_line();
  BeamConfig config{
      .inputs = tool_.inputs(),
      .overrides = raw_.overrides(),
      .directory = directory_,
      .cleaning = cleaning_.config(tool_.console()),
      .mask = makes_mask() ? std::optional(flagging_.config()) : std::nullopt,
      .barycentre = barycentre_.config(),
      .dms = trial_dms(),
      .dm_plan = plan_.read({"lodm", "hidm", "cohdm", "dmstep", "numdms", "downsamp", "numout"}),
      .accel = {accel_.settings(compute_.method()), zapping_.config(sifting_.catalogue()),
                line.given("baryv")},
      .list = {sifting_.settings(), sifting_.known_pulsars(), noise_limit_, config_.list.folds},
      .shard = config_.shard,
      .merges = config_.merges};
  if (finds_pulses_) {
    config.pulses = {pulses_.settings(), pulses_.low_dm()};
  }
  if (!line.given("noise-limit") && (line.given("sigma") || line.given("min-search-sigma"))) {
    config.list.noise_limit.reset();
  }
  return config;
}

}  // namespace stretto
