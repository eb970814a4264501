#include "stretto/formats/dedisp/dm_plan_files.hpp"

#include <fmt/format.h>

#include "base/json_reader.hpp"
#include "base/json_writer.hpp"
#include "stretto/base/error.hpp"
#include "stretto/dedisp/dedispersion_plan.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr const char* kFormat = "stretto-dm-plan";
constexpr int kFormatVersion = 1;
/// A row may overshoot kMaxPlannedDm, but DmRange::dm() must stay exact.
constexpr double kMaxSavedDm = 4 * kMaxPlannedDm;
constexpr double kMinDmStep = 1e-6;

double in_ms(double seconds) {
  return 1000.0 * seconds;
}

std::string format_limits(const ResolutionLimits& limits) {
  const double sample_time_ms = in_ms(limits.finest.sampling_s);
  std::string text = fmt::format(
      "\nMinimum total smearing     : {:.3g} ms\n"
      "--------------------------------------------\n"
      "Minimum channel smearing   : {:.3g} ms\n"
      "Minimum smearing across BW : {:.3g} ms\n"
      "Minimum sample time        : {:.3g} ms\n"
      "\nSetting the new 'best' resolution to : {:.3g} ms\n",
      in_ms(limits.finest.total_s()), in_ms(limits.least_channel_s), in_ms(limits.finest.step_s),
      sample_time_ms, in_ms(limits.best_s));
  if (limits.is_oversampled) {
    text += fmt::format(
        "   Note: {} > dt (i.e. data is higher resolution than needed)\n"
        "         New dt is {} x {:.12g} ms = {:.12g} ms\n",
        limits.is_set_by_channels ? "min_chan_smearing" : "ok_smearing", limits.downsample,
        sample_time_ms, limits.downsample * sample_time_ms);
  }
  return text + fmt::format("Best guess for optimal initial dDM is {:.3f}\n", limits.ideal_dm_step);
}

std::string format_row(const PlannedRange& row) {
  const std::string counts =
      row.trials_per_call == 0
          ? fmt::format("{:6}", row.trials)
          : fmt::format("{:6.2f}  {:6}  {:6}  {:6} ", row.subband_dm_step, row.trials,
                        row.trials_per_call, row.trials / row.trials_per_call);
  return fmt::format("{:9.3f}  {:9.3f}  {:6.2f}    {:4}  {}   {:.4g}\n", row.low_dm, row.end_dm(),
                     row.dm_step, row.downsample, counts, row.work_fraction);
}

Sampling parse_sampling(const JsonObject& data) {
  return {data.positive("centre_mhz"), data.positive("bandwidth_mhz"),
          static_cast<int>(data.integer("channels", {1, kMaxChannels + 1})),
          data.positive("sample_time_s")};
}

DmRange parse_row(const JsonObject& row) {
  return {row.finite("low_dm"), row.positive("dm_step"), row.integer("trials", {1, kMaxTrials + 1}),
          static_cast<int>(row.integer("downsample", {1, kMaxDownsample + 1}))};
}

void check_rows(const std::vector<DmRange>& rows, const Path& origin) {
  if (rows.empty()) {
    throw InputError(origin, "the plan has no rows");
  }
  Index trials = 0;
  double last_dm = -1.0;
  int number = 0;
  for (const DmRange& row : rows) {
    const auto reject = [&](const std::string& cause) {
      throw InputError(origin, fmt::format("row {} {}", number, cause));
    };
    ++number;
    trials += row.trials;
    if (row.low_dm < 0.0 || row.end_dm() > kMaxSavedDm) {
      reject(fmt::format("has DMs outside 0 to {:.0f}", kMaxSavedDm));
    }
    if (row.dm_step < kMinDmStep) {
      reject(fmt::format("has a step under {}", kMinDmStep));
    }
    if (row.dm(0) <= last_dm) {
      reject(fmt::format("starts at DM {}, but the row before it reaches {}", row.dm(0), last_dm));
    }
    if (trials > kMaxTrials) {
      reject(fmt::format("takes the plan past {} trials", kMaxTrials));
    }
    last_dm = row.dm(row.trials - 1);
  }
}

}  // namespace

std::string format_dm_table(const DmPlan& plan) {
  std::string text = format_limits(plan.limits);
  if (plan.settings.processors > 1) {
    text += fmt::format(
        "\nAssuming we are using mpiprepsubband with {} dedispersing CPUs:\n"
        "Each line of the dedispersion plan is one or more distinct runs of\n"
        "mpiprepsubband, and each 'call' is the work that a single CPU is doing.\n",
        plan.settings.processors);
  }
  text += fmt::format("\n  Low DM    High DM     dDM  DownSamp  {}  WorkFract\n",
                      plan.settings.subbands > 0 ? "dsubDM   #DMs  DMs/call  calls" : " #DMs");
  for (const PlannedRange& row : plan.ranges) {
    text += format_row(row);
  }
  return text + "\n\n\n";
}

std::string format_dm_plan_source(const DmPlanSettings& settings, const Path& raw) {
  const Sampling& sampling = settings.sampling;
  return fmt::format(
      "\nUsing:\n"
      "        dt = {:g} s\n"
      "   numchan = {}\n"
      "  blocklen = {}\n"
      "        BW = {:g} MHz\n"
      "      fctr = {:g} MHz\n"
      "from '{}'\n\n",
      sampling.sample_time_s, sampling.channels, settings.block_spectra, sampling.bandwidth_mhz,
      sampling.centre_mhz, printable(raw.string()));
}

std::string describe(const Sampling& sampling) {
  return fmt::format("{} channels over {:g} MHz about {:g} MHz, sampled every {:g} us",
                     sampling.channels, sampling.bandwidth_mhz, sampling.centre_mhz,
                     1e6 * sampling.sample_time_s);
}

std::string format_dm_plan(const DmPlan& plan, const Provenance& provenance) {
  JsonWriter json(kFormat, kFormatVersion, 4096);
  json.key("provenance").provenance(provenance);
  const Sampling& sampling = plan.settings.sampling;
  json.key("data").open_object(JsonWriter::Layout::block);
  json.key("centre_mhz").number(sampling.centre_mhz);
  json.key("bandwidth_mhz").number(sampling.bandwidth_mhz);
  json.key("channels").integer(sampling.channels);
  json.key("sample_time_s").number(sampling.sample_time_s);
  json.close();
  json.key("rows").open_array(JsonWriter::Layout::block);
  Index trials = 0;
  for (const DmRange& row : plan.ranges) {
    json.open_object(JsonWriter::Layout::line);
    json.key("low_dm").number(row.dm(0));
    json.key("dm_step").number(row.dm_step);
    json.key("trials").integer(row.trials);
    json.key("downsample").integer(row.downsample);
    json.close();
    trials += row.trials;
  }
  json.close();
  if (trials > kMaxTrials || plan.ranges.back().end_dm() > kMaxSavedDm) {
    throw UsageError(
        fmt::format("the plan has {} trials, to DM {:.0f}; a plan file holds {}, to DM {:.0f}",
                    trials, plan.ranges.back().end_dm(), kMaxTrials, kMaxSavedDm));
  }
  return std::move(json).finish();
}

void SavedDmPlan::check_suits(const RawShape& raw) const {
  if (const Sampling found = sampling_of(raw); !is_alike(sampling, found)) {
    throw InputError(origin,
                     fmt::format("the plan is for {}, but the data have {}; run ddplan on them",
                                 describe(sampling), describe(found)));
  }
}

SavedDmPlan parse_dm_plan(std::string_view text, const Path& origin) {
  const JsonDocument document(text, origin, kFormat, kFormatVersion);
  SavedDmPlan plan{origin, parse_sampling(document.root().object("data")), {}};
  for (const JsonObject& row : document.root().objects("rows")) {
    plan.ranges.push_back(parse_row(row));
  }
  check_rows(plan.ranges, origin);
  return plan;
}

SavedDmPlan read_dm_plan(const Path& path) {
  return parse_dm_plan(read_text(path, 16 * kMebibyte), path);
}

}  // namespace stretto
