#include "psrsearch/options.hpp"

#include <fmt/format.h>

#include <array>
#include <ranges>
#include <utility>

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

std::set<std::string> parse_searches(const std::string& text) {
  std::set<std::string> searches;
  for (const auto part : std::views::split(text, ',')) {
    const std::string name(trim({part.begin(), part.end()}));
    if (name != "accel" && name != "slow" && name != "pulses") {
      throw UsageError(fmt::format("'{}' is not accel, slow or pulses", name));
    }
    searches.insert(name);
  }
  if (searches.empty()) {
    throw UsageError("name at least one of accel, slow and pulses");
  }
  return searches;
}

std::vector<int> parse_segments(const std::string& text) {
  std::set<int> parts;
  for (const std::string_view word : split_at(text, ',')) {
    const Index count = parse_integer(word).value_or(0);
    if (count < 1 || count > Segmentation::kMaxParts) {
      throw UsageError(
          fmt::format("'{}' is not a number of parts from 1 to {}", word, Segmentation::kMaxParts));
    }
    parts.insert(static_cast<int>(count));
  }
  return {parts.begin(), parts.end()};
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
      accel_(tool_, AccelOptions::Scores::coherent),
      orbits_(tool_.command_line()),
      slow_(tool_.command_line(), "slow-"),
      zapping_(tool_, "zaplist"),
      sifting_(tool_),
      pulses_(tool_.command_line()),
      raw_(tool_.command_line()),
      compute_(tool_) {
  declare_run();
  declare_trial_dms();
  declare_segments();
  in_section(tool_, "Making a mask").flag("nomask", no_mask_, "Make none");
  in_section(tool_, "Single pulses").flag("pulses", "Add pulses to --searches");
  compute_.declare_method();
  compute_.declare_devices();
}

void SearchOptions::declare_run() {
  CommandLine& line = in_section(tool_, "Options");
  line.option("o", directory_, "The folder for the results (required)");
  line.custom(
      "searches", "LIST", [this](const std::string& text) { searches_ = parse_searches(text); },
      "Any of accel, slow and pulses, with commas [all]");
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

void SearchOptions::declare_segments() {
  CommandLine& line = in_section(tool_, "Segments");
  line.custom(
      "segments", "LIST",
      [this](const std::string& text) { config_.segments = parse_segments(text); },
      "Search for acceleration in the whole, in halves and so on, as in 1,2,4,8 [1]");
  line.option("start", config_.stretch.start, {0.0, 1.0},
              "The fraction of the data at which the searches for periods start");
  line.option("end", config_.stretch.end, {0.0, 1.0}, "The fraction at which they end");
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

void SearchOptions::check_options_of(const std::string& search,
                                     std::span<const char* const> names) const {
  for (const char* name : names) {
    if (tool_.command_line().given(name) && !runs(search)) {
      throw UsageError(
          fmt::format("--{} is for the search '{}', which --searches leaves out", name, search));
    }
  }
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
    if (line.given(fmt::format("pulse-{}", name)) && !runs("pulses")) {
      throw UsageError(fmt::format("--pulse-{} needs pulses among the --searches", name));
    }
  }
  check_options_of(
      "slow", std::array{"slow-min-period", "slow-max-period", "slow-bins", "slow-drift-step"});
  check_options_of("accel", std::array{"zmax", "wmax", "accel-max", "accel-min", "segments"});
  if (!orbits_.are_given()) {
    check_options_of("accel", std::array{"numharm", "flo", "fhi", "rlo", "rhi", "peaks"});
  }
  if (config_.stretch.start >= config_.stretch.end) {
    throw UsageError("-start must be less than -end");
  }
  if (!config_.stretch.is_whole() && !runs("accel") && !runs("slow") && !orbits_.are_given()) {
    throw UsageError(
        "-start and -end are for the searches for periods, which --searches leaves out");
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
  const AccelSettings accel = accel_.settings(compute_.method());
  BeamConfig config{
      .inputs = tool_.inputs(),
      .overrides = raw_.overrides(),
      .directory = directory_,
      .cleaning = cleaning_.config(tool_.console()),
      .mask = makes_mask() ? std::optional(flagging_.config()) : std::nullopt,
      .barycentre = barycentre_.config(),
      .dms = trial_dms(),
      .dm_plan = plan_.read({"lodm", "hidm", "cohdm", "dmstep", "numdms", "downsamp", "numout"}),
      .accel = runs("accel") ? std::optional(accel) : std::nullopt,
      .keeps_screened_peaks = line.given("peaks"),
      .segments = config_.segments,
      .stretch = config_.stretch,
      .slow = runs("slow") ? std::optional(slow_.settings(accel.sigma)) : std::nullopt,
      .birdies = {zapping_.config(sifting_.catalogue()), line.given("baryv")},
      .list = {sifting_.settings(), sifting_.known_pulsars(), noise_limit_, config_.list.folds},
      .shard = config_.shard,
      .merges = config_.merges};
  if (std::optional<OrbitRequest> request = orbits_.request()) {
    config.orbits = {std::move(*request), accel};
  }
  if (runs("pulses")) {
    config.pulses = {pulses_.settings(), pulses_.low_dm()};
  }
  if (!line.given("noise-limit") && (line.given("sigma") || line.given("min-search-sigma"))) {
    config.list.noise_limit.reset();
  }
  return config;
}

}  // namespace stretto
