#include "psrsearch/options.hpp"

#include <fmt/format.h>

#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr double kDefaultInterval_s = 2.0;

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

SearchOptions::SearchOptions(Tool& own_tool)
    : tool(own_tool),
      run(tool.command_line()),
      trials(in_section(tool, "Trial DMs")),
      cleaning(tool.command_line()),
      flagging(in_section(tool, "Making a mask").command_line(), kDefaultInterval_s),
      barycentre(tool.command_line()),
      accel(tool),
      zapping(tool, "zaplist"),
      sifting(tool),
      pulses(tool.command_line()),
      raw(tool.command_line()),
      compute(tool) {
  in_section(tool, "Making a mask").command_line().flag("nomask", no_mask, "Make none");
  in_section(tool, "Single pulses")
      .command_line()
      .flag("pulses", finds_pulses, "Search for single pulses too");
  compute.declare_method();
  compute.declare_devices();
}

void SearchOptions::validate() const {
  const CommandLine& line = tool.command_line();
  if (run.folder.empty() && !run.dry_run) {
    throw UsageError("-o is required; see --help");
  }
  if (run.shard && run.merge) {
    throw UsageError("--shard and --merge exclude each other");
  }
  if (no_mask && line.given("mask")) {
    throw UsageError("-mask and -nomask exclude each other");
  }
  if (line.given("noise-limit") && line.given("min-search-sigma")) {
    throw UsageError("--noise-limit and --min-search-sigma exclude each other");
  }
  for (const char* name :
       {"threshold", "maxwidth", "detrendlen", "fast", "nobadblocks", "max-events", "low-dm"}) {
    if (line.given(fmt::format("pulse-{}", name)) && !finds_pulses) {
      throw UsageError(fmt::format("--pulse-{} needs --pulses", name));
    }
  }
  flagging.validate();
  for (const char* name : FlaggingOptions::kNames) {
    if (line.given(name) && !makes_mask()) {
      throw UsageError(fmt::format("-{} is for making a mask, and none is made", name));
    }
  }
}

}  // namespace stretto
