#include "common/dedispersion_job.hpp"

#include <fmt/core.h>

#include <deque>
#include <utility>

#include "stretto/dedisperse.hpp"
#include "stretto/formats/dedispersed_files.hpp"
#include "stretto/formats/text.hpp"

namespace stretto {
namespace {

constexpr int kUsualDmDecimals = 2;

DedispersionPlan plan_for(const RawData& raw, DedispersionSettings settings) {
  try {
    return {raw.shape(), std::move(settings)};
  } catch (const InputError& error) {
    throw InputError(raw.files().front().path, error.what());
  }
}

}  // namespace

std::vector<double> evenly_spaced_dms(double low_dm, double dm_step, Index count) {
  std::vector<double> dms;
  for (Index trial = 0; trial < count; ++trial) {
    const double dm = low_dm + static_cast<double>(trial) * dm_step;
    dms.push_back(parse_real(fmt::format("{:.14g}", dm)).value_or(dm));
  }
  return dms;
}

DmRangeOptions::DmRangeOptions(CommandLine& command_line) {
  command_line.option("lodm", low_dm_, {0.0, kMaxDm}, "The lowest DM (cm^-3 pc)");
  command_line.option("dmstep", dm_step_, {0.0, kMaxDm}, "The step between DMs");
  command_line.option("numdms", dm_count_, {1, kMaxTrials}, "The number of DMs");
  command_line.option("downsamp", downsample_, {1, kMaxDownsample},
                      "Average this many spectra into each sample");
}

DedispersionSettings DmRangeOptions::settings() const {
  return {.dms = evenly_spaced_dms(low_dm_, dm_step_, dm_count_), .downsample = downsample_};
}

DedispersionJob::Options::Options(CommandLine& command_line) {
  command_line.option("o", root, "The start of each output's name (required)");
  command_line.option("numout", output_samples, {1, kMaxSpectra},
                      "Cut or pad to this many samples [the next length that transforms fast]");
  command_line.option("dmprec", dm_decimals, {0, kMaxDmDecimals},
                      "Decimals of the DM in file names [2, or as many as tell the DMs apart]");
}

DedispersionJob::DedispersionJob(Tool& tool)
    : tool_(tool),
      options_(tool.command_line()),
      cleaning_options_(tool.command_line()),
      barycentre_options_(tool.command_line()),
      raw_options_(tool.command_line()),
      compute_(tool) {}

int DedispersionJob::choose_dm_decimals(const std::vector<DedispersionSettings>& ranges) const {
  std::vector<double> dms;
  for (const DedispersionSettings& range : ranges) {
    dms.insert(dms.end(), range.dms.begin(), range.dms.end());
  }
  const int wanted = options_.dm_decimals.value_or(kUsualDmDecimals);
  const int decimals = distinct_dm_decimals(dms, wanted);
  if (options_.dm_decimals && decimals != wanted) {
    throw UsageError(
        fmt::format("with -dmprec {} two DMs would share a file; they need {}", wanted, decimals));
  }
  return decimals;
}

void DedispersionJob::run(std::vector<DedispersionSettings> ranges,
                          const std::function<void(const RawShape&)>& check_data) {
  if (options_.root.empty()) {
    throw UsageError("-o is required; see --help");
  }
  const int dm_decimals = choose_dm_decimals(ranges);
  Console& console = tool_.console();
  const WarningHandler warn = console.warning_handler();
  const RawData raw = tool_.monitor().time(
      "open", [&] { return RawData(tool_.inputs(), raw_options_.overrides(), warn); });
  if (check_data) {
    check_data(raw.shape());
  }
  const std::optional<BarycentricTrack> track = tool_.monitor().time(
      "plan", [&] { return barycentre_options_.track(raw, raw_options_.overrides(), console); });
  const std::shared_ptr<const CleaningPlan> cleaning =
      tool_.monitor().time("plan", [&] { return cleaning_options_.plan(raw, console); });

  std::vector<DedispersionPlan> plans;
  std::deque<DedispersedFiles> files;
  for (DedispersionSettings& range : ranges) {
    range.output_samples = options_.output_samples.value_or(0);
    range.barycentre = track;
    range.cleaning = cleaning;
    const DedispersionPlan& plan = plans.emplace_back(plan_for(raw, std::move(range)));
    files.emplace_back(options_.root, plan, dm_decimals, describe_series(raw, plan));
  }

  const Resources resources = compute_.resources();
  if (!options_.dm_decimals && dm_decimals != kUsualDmDecimals) {
    console.warn(fmt::format("the DMs are so close that file names have {} decimals", dm_decimals));
  }
  if (track) {
    console.print(fmt::format("Average topocentric velocity (c) = {:.7g}\n", track->velocity));
  }
  RemovedSamples removed;  // Every range is cleaned alike.
  for (std::size_t range = 0; range < plans.size(); ++range) {
    removed = dedisperse(resources, plans[range], {0, plans[range].trials()}, raw, files[range]);
  }
  for (DedispersedFiles& complete : files) {
    complete.commit();
  }
  raw.report_replacements(warn);
  report_removed(removed, console);
}

}  // namespace stretto
