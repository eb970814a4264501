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

Tool& in_section(Tool& tool, const std::string& title) {
  tool.command_line().section(title);
  return tool;
}

}  // namespace

RunOptions::RunOptions(CommandLine& command_line) {
  command_line.option("o", folder, "The folder for the results (required)");
  command_line.option("fold", folds, {0, 100000}, "How many of the best candidates to fold");
  command_line.option(
      "noise-limit", noise_limit, {1e-30, 1e30},
      "Unless -sigma is given: list no candidate so weak that noise would give more "
      "than this many");
  command_line.flag("dry-run", dry_run, "Print the plan and what it needs, and do nothing");
  command_line.custom(
      "shard", "I/N", [this](const std::string& text) { shard = parse_shard(text); },
      "Search part I, from 1, of N parts of the DMs, and stop");
  command_line.flag("merge", merge, "Sift and fold what the shards found");
}

SearchOptions::SearchOptions(Tool& tool)
    : tool_(tool),
      run_(tool_.command_line()),
      trials_(in_section(tool_, "Trial DMs")),
      cleaning_(tool_.command_line()),
      flagging_(in_section(tool_, "Making a mask").command_line(), MaskConfig().interval_s),
      barycentre_(tool_.command_line()),
      accel_(tool_),
      zapping_(tool_, "zaplist"),
      sifting_(tool_),
      pulses_(tool_.command_line()),
      raw_(tool_.command_line()),
      compute_(tool_) {
  in_section(tool_, "Making a mask").command_line().flag("nomask", no_mask_, "Make none");
  in_section(tool_, "Single pulses")
      .command_line()
      .flag("pulses", finds_pulses_, "Search for single pulses too");
  compute_.declare_method();
  compute_.declare_devices();
}

void SearchOptions::validate() const {
  const CommandLine& line = tool_.command_line();
  if (run_.folder.empty() && !run_.dry_run) {
    throw UsageError("-o is required; see --help");
  }
  if (run_.shard && run_.merge) {
    throw UsageError("--shard and --merge exclude each other");
  }
  if (no_mask_ && line.given("mask")) {
    throw UsageError("-mask and -nomask exclude each other");
  }
  if (line.given("noise-limit") && line.given("min-search-sigma")) {
    throw UsageError("--noise-limit and --min-search-sigma exclude each other");
  }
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
      .directory = run_.folder,
      .cleaning = cleaning_.config(tool_.console()),
      .mask = makes_mask() ? std::optional(flagging_.config()) : std::nullopt,
      .barycentre = barycentre_.config(),
      .dms = trials_.settings(),
      .dm_plan = trials_.saved_plan(),
      .accel = {accel_.settings(compute_.method()), zapping_.config(sifting_.catalogue()),
                line.given("baryv")},
      .list = {sifting_.settings(), sifting_.known_pulsars(), run_.noise_limit, run_.folds},
      .shard = run_.shard,
      .merges = run_.merge};
  if (finds_pulses_) {
    config.pulses = {pulses_.settings(), pulses_.low_dm()};
  }
  if (!line.given("noise-limit") && (line.given("sigma") || line.given("min-search-sigma"))) {
    config.list.noise_limit.reset();
  }
  return config;
}

}  // namespace stretto
