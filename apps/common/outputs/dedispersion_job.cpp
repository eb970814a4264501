#include "common/outputs/dedispersion_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "library/preparation/full_cleaning.hpp"
#include "stretto/base/band.hpp"
#include "stretto/dedisp/dedisperse.hpp"
#include "stretto/formats/spectrum/birdie_list.hpp"
#include "stretto/spectrum/find_interference.hpp"

namespace stretto {
namespace {

/// Throws UsageError if an output would overwrite an input series or its .inf.
void check_not_overwriting(const std::vector<std::string>& roots, const std::vector<Path>& inputs) {
  for (const Path& input : inputs) {
    const std::string suffix = input.extension().string();
    if (suffix != ".dat" && suffix != ".sdat" && suffix != ".inf") {
      continue;
    }
    for (const std::string& root : roots) {
      if (entry_name(root + suffix) == entry_name(input)) {
        throw UsageError(input, "-o would overwrite the input");
      }
    }
  }
}

}  // namespace

DedispersionJob::Options::Options(CommandLine& command_line, DedispersionStyle style) {
  command_line.option("o", root, "The start of each output's name (required)");
  command_line.option("numout", output_samples, {1, kMaxSpectra},
                      "Cut or pad to this many samples [the next length that transforms fast]");
  command_line.option("start", start_fraction, {0.0, 1.0}, "Skip this fraction of the data");
  command_line.option("offset", offset_spectra, {0, kMaxSpectra}, "Skip this many spectra");
  if (style.names_have_dms) {
    command_line.option("dmprec", dm_decimals, {0, kMaxDmDecimals},
                        "Decimals of the DM in file names [2, or as many as tell the DMs apart]");
  }
}

DedispersionJob::DedispersionJob(Tool& tool, DedispersionStyle style)
    : tool_(tool),
      style_(style),
      options_(tool.command_line(), style),
      cleaning_options_(tool.command_line(), style.default_cleaning),
      barycentre_options_(tool.command_line()),
      raw_options_(tool.command_line(), style.redundant_invert),
      compute_(tool) {}

int DedispersionJob::choose_dm_decimals(const std::vector<DedispersionSettings>& ranges) const {
  std::vector<double> dms;
  for (const DedispersionSettings& range : ranges) {
    dms.insert(dms.end(), range.dms.begin(), range.dms.end());
  }
  const int wanted = options_.dm_decimals.value_or(kDefaultDmDecimals);
  const int decimals = distinct_dm_decimals(dms, wanted);
  if (options_.dm_decimals && decimals != wanted) {
    throw UsageError(
        fmt::format("with -dmprec {} two DMs would share a file; they need {}", wanted, decimals));
  }
  return decimals;
}

Index DedispersionJob::choose_first_spectrum(
    const std::vector<DedispersionSettings>& ranges) const {
  if (options_.start_fraction.value_or(0.0) == 0.0) {
    return options_.offset_spectra.value_or(0);
  }
  const auto wanted = static_cast<Index>(*options_.start_fraction *
                                         static_cast<double>(input_->source().shape().spectra));
  if (!style_.starts_as_presto) {
    return wanted;
  }
  const Index unit = input_->presto_work_spectra(std::ranges::max(ranges.front().dms));
  const Index first = wanted / unit * unit;
  if (first != wanted) {
    tool_.console().note(
        fmt::format("-start is rounded down from spectrum {} to {}, as in PRESTO; -offset is exact",
                    wanted, first));
  }
  return first;
}

std::optional<BarycentricTrack> DedispersionJob::track_from(Index first_spectrum) const {
  const RawShape& shape = input_->source().shape();
  const Index skipped =
      std::min(first_spectrum, shape.spectra - 1);  // The plan rejects a later start.
  Observation observation = input_->inf().observation;
  observation.start =
      observation.start.plus_seconds(static_cast<double>(skipped) * shape.sample_time_s);
  return plan_barycentring(barycentre_options_.config(), input_->path(), observation,
                           static_cast<double>(shape.spectra - skipped) * shape.sample_time_s,
                           raw_options_.overrides(), tool_.messages());
}

/// As in PRESTO, sub-band input is clipped or zero-DM filtered again, and a time series is not
/// cleaned.
std::shared_ptr<const CleaningPlan> DedispersionJob::make_cleaning() {
  if (const RawData* raw = input_->raw()) {
    CleaningSettings settings = cleaning_options_.settings(*raw, tool_.console());
    if (settings.is_full) {
      zaplist_.emplace(options_.root + "_tones.zaplist", FileKind::other_output);
      prepare_full_cleaning(compute_.resources(), *raw, settings);
    }
    return plan_cleaning(*raw, settings);
  }
  constexpr const char* kNotRaw = "has no effect, since the input is not raw data";
  tool_.warn_if_given({"ignorechan"}, kNotRaw);
  if (input_->kind() == InputKind::series) {
    tool_.warn_if_given({"clip", "zerodm"}, kNotRaw);
    return nullptr;
  }
  const CleaningConfig config = cleaning_options_.config(tool_.console());
  const CleaningSettings settings{.clip_sigma = config.clip_sigma,
                                  .zero_dm = config.zero_dm,
                                  .block_spectra = input_->presto_block_spectra()};
  return settings.any() ? std::make_shared<const CleaningPlan>(input_->source().shape(), settings)
                        : nullptr;
}

std::vector<DedispersionPlan> DedispersionJob::make_plans(
    std::vector<DedispersionSettings> ranges) {
  const Index first_spectrum = choose_first_spectrum(ranges);
  const std::optional<BarycentricTrack> track =
      ranges.front().keep_subbands ? std::nullopt : track_from(first_spectrum);
  const std::shared_ptr<const CleaningPlan> cleaning = make_cleaning();
  std::vector<DedispersionPlan> plans;
  for (DedispersionSettings& range : ranges) {
    range.first_spectrum = first_spectrum;
    range.output_samples = options_.output_samples.value_or(0);
    range.barycentre = track;
    range.cleaning = cleaning;
    with_file_context(input_->path(),
                      [&] { plans.emplace_back(input_->source().shape(), std::move(range)); });
  }
  return plans;
}

std::unique_ptr<DedispersedFiles> DedispersionJob::create_files(const DedispersionPlan& plan,
                                                                OutputKind kind,
                                                                int dm_decimals) const {
  std::vector<std::string> roots;
  for (const double dm : plan.dms()) {
    roots.push_back(style_.names_have_dms ? dm_root(options_.root, dm, dm_decimals)
                                          : options_.root);
  }
  check_not_overwriting(roots, tool_.inputs());
  const Inf inf = describe_series(input_->inf(), plan);
  switch (kind) {
    case OutputKind::shorts:
      return create_short_series(roots.front(), plan, inf);
    case OutputKind::subbands:
      if (!is_evenly_spaced(input_->source().shape().freq_mhz)) {
        throw InputError(input_->path(),
                         "its channels are unevenly spaced, and sub-band files cannot record their "
                         "frequencies; dedisperse it without -sub");
      }
      return create_subbands(roots.front(), plan, inf);
    case OutputKind::floats:
      break;
  }
  return create_float_series(roots, plan, inf);
}

const DedispersionInput& DedispersionJob::open(InputKind kind) {
  if (options_.root.empty()) {
    throw UsageError("-o is required; see --help");
  }
  if (options_.start_fraction.value_or(0.0) > 0.0 && options_.offset_spectra.value_or(0) > 0) {
    throw UsageError("-start and -offset exclude each other");
  }
  if (kind != InputKind::raw && tool_.command_line().given("mask")) {
    throw UsageError("-mask is not supported for this input: only raw data can be masked");
  }
  tool_.monitor().time("open", [&] {
    input_.emplace(kind, tool_.inputs(), raw_options_.overrides(),
                   tool_.console().warning_handler());
  });
  return *input_;
}

void DedispersionJob::run(std::vector<DedispersionSettings> ranges, OutputKind kind) {
  require(input_ && !ranges.empty(), "a job needs its input and some DMs");
  const int dm_decimals = choose_dm_decimals(ranges);
  const std::vector<DedispersionPlan> plans =
      tool_.monitor().time("plan", [&] { return make_plans(std::move(ranges)); });
  std::vector<std::unique_ptr<DedispersedFiles>> files;
  files.reserve(plans.size());
  for (const DedispersionPlan& plan : plans) {
    files.push_back(create_files(plan, kind, dm_decimals));
  }

  const Resources resources = compute_.resources();
  Console& console = tool_.console();
  if (!options_.dm_decimals && dm_decimals != kDefaultDmDecimals) {
    console.warn(fmt::format("the DMs are so close that file names have {} decimals", dm_decimals));
  }
  if (const auto& track = plans.front().barycentre()) {
    console.print(fmt::format("Average topocentric velocity (c) = {:.7g}\n", track->velocity));
  }
  tool_.monitor().expect_pipelines(static_cast<double>(plans.size()));
  RemovedSamples removed;  // Every DM range has the same cleaning, so the last count is reported.
  for (std::size_t range = 0; range < plans.size(); ++range) {
    removed = dedisperse(resources, plans[range], {0, plans[range].trials()}, input_->source(),
                         *files[range]);
  }
  for (const auto& complete : files) {
    complete->commit(console.warning_handler());
  }
  if (zaplist_) {
    const std::span<const Tone> tones = plans.front().cleaning()->tones();
    zaplist_->write(format_zaplist(zap_bands(tones, plans.front().barycentre())));
    zaplist_->commit();
    if (!tones.empty()) {
      console.note(fmt::format(
          "the series still hold {} tones of interference; give {} to accelsearch -zaplist",
          tones.size(), zaplist_->path().string()));
    }
  }
  if (const RawData* raw = input_->raw()) {
    raw->report_replacements(console.warning_handler());
  }
  report_removed(removed, tool_.messages());
}

}  // namespace stretto
