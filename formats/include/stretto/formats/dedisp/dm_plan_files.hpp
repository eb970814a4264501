// A DM plan as the table that scripts parse, and as the file that Stretto's tools run.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/dedisp/dm_plan.hpp"
#include "stretto/formats/base/file.hpp"
#include "stretto/formats/base/provenance.hpp"

namespace stretto {

/// What PRESTO's DDplan.py prints: the limits on the resolution, then the table.
std::string format_dm_table(const DmPlan& plan);

/// The lines that DDplan.py prints first, about the raw file that gave the settings.
std::string format_dm_plan_source(const DmPlanSettings& settings, const Path& raw);

/// As "1024 channels over 300 MHz about 1400 MHz, sampled every 64 us".
std::string describe(const Sampling& sampling);

/// The JSON of a plan file. Throws UsageError if the plan has more than kMaxTrials.
std::string format_dm_plan(const DmPlan& plan, const Provenance& provenance);

/// A Python script that makes the plan's calls of prepsubband on `raw`, whose outputs begin with
/// `root`.
std::string format_dm_script(const DmPlan& plan, std::span<const std::string> raw,
                             std::span<const std::string> raw_options, const std::string& root);

/// What it takes to run a plan.
struct SavedDmPlan {
  Path origin;
  Sampling sampling;
  /// At least one, none of them empty. Their DMs rise throughout, and number kMaxTrials at most.
  std::vector<DmRange> ranges;

  /// Throws InputError unless the plan was made for data like these.
  void check_suits(const RawShape& raw) const;
};

/// Both throw InputError.
SavedDmPlan parse_dm_plan(std::string_view text, const Path& origin);
SavedDmPlan read_dm_plan(const Path& path);

}  // namespace stretto
