#include "library/beam/identity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "stretto/base/digest.hpp"
#include "stretto/formats/rfi/mask_files.hpp"

namespace stretto {
namespace {

constexpr Index kSampledStretches = 16;
constexpr Index kSampledBytes = 65536;

template <class Numbers>
std::string digest_of(const Numbers& numbers) {
  return Digest().add(fmt::format("{}", fmt::join(numbers, " "))).text();
}

/// Reading all the data would take as long as a pass, so the files' dates vouch for the rest.
std::string sampled_digest(const RawData& raw) {
  const RawShape& shape = raw.shape();
  const Index length = ceil_div(kSampledBytes, shape.layout.spectrum_bytes());
  Digest digest;
  for (Index stretch = 0; stretch < kSampledStretches; ++stretch) {
    const Index first = shape.spectra / kSampledStretches * stretch;
    const Range spectra = intersect({first, first + length}, {0, shape.spectra});
    if (std::ranges::all_of(shape.gaps,
                            [&](Range gap) { return intersect(gap, spectra).empty(); })) {
      std::string bytes(spectra.size() * shape.layout.spectrum_bytes(), '\0');
      raw.read(spectra, std::as_writable_bytes(std::span(bytes)));
      digest.add(bytes);
    }
  }
  return digest.text();
}

Setting count(Index value) {
  return static_cast<double>(value);
}

Method identify_input(const RawData& raw, const RawOverrides& overrides) {
  const RawShape& shape = raw.shape();
  const Observation& observation = raw.observation();
  Method input{"input",
               1,
               {{"files", count(std::ssize(raw.files()))},
                {"spectra", count(shape.spectra)},
                {"channels", count(shape.layout.channels)},
                {"sample_time_s", shape.sample_time_s},
                {"low_mhz", shape.freq_mhz.front()},
                {"high_mhz", shape.freq_mhz.back()},
                {"band_digest", digest_of(shape.freq_mhz)},
                {"telescope", observation.telescope},
                {"ra_deg", observation.ra_deg},
                {"dec_deg", observation.dec_deg},
                {"mjd_day", count(observation.start.day)},
                {"mjd_fraction", observation.start.fraction},
                {"invert", overrides.invert_band},
                {"noweights", overrides.ignore_weights},
                {"noscales", overrides.ignore_scales},
                {"nooffsets", overrides.ignore_offsets},
                {"sample_digest", sampled_digest(raw)}}};
  if (overrides.is_signed) {
    input.settings["signed"] = *overrides.is_signed;
  }
  if (overrides.polarisation) {
    input.settings["polarisation"] = count(*overrides.polarisation);
  }
  for (std::size_t i = 0; i < raw.files().size(); ++i) {
    const FileVersion version = InputFile(raw.files()[i].path).version();
    input.settings[fmt::format("file_{}_bytes", i + 1)] = count(version.bytes);
    input.settings[fmt::format("file_{}_modified", i + 1)] =
        fmt::format("{}.{:09}", version.modified_s, version.modified_ns);
  }
  return input;
}

Method identify_cleaning(const CleaningSettings& cleaning) {
  return {"cleaning",
          1,
          {{"clip", cleaning.clip_sigma},
           {"zerodm", cleaning.zero_dm},
           {"ignorechan_digest", digest_of(cleaning.ignored_channels)}}};
}

Method identify_mask(const Beam& beam) {
  Method mask{"mask", 1};
  if (const auto& recipe = beam.mask_recipe()) {
    const FlaggingSettings& flagging = recipe->flagging;
    mask.settings = {{"interval_spectra", count(recipe->grid.interval_spectra)},
                     {"timesig", flagging.time_sigma},
                     {"freqsig", flagging.freq_sigma},
                     {"freqsig_may_rise", recipe->freq_sigma_may_rise},
                     {"chanfrac", flagging.channel_fraction},
                     {"intfrac", flagging.interval_fraction},
                     {"zapchan_digest", digest_of(flagging.channels)},
                     {"zapints_digest", digest_of(flagging.intervals)}};
  } else if (beam.cleaning().mask) {
    mask.settings["given_digest"] = mask_digest(beam.cleaning());
  }
  return mask;
}

Method identify_barycentring(const std::optional<BarycentricTrack>& track) {
  Method barycentre{"barycentre", 1};
  if (track) {
    barycentre.settings["velocity"] = recorded_velocity(track->velocity);
  }
  return barycentre;
}

Method identify_dedispersion(const BeamPlan& plan) {
  Method dedisperse{"dedisperse",
                    1,
                    {{"numdms", count(plan.trials())},
                     {"lodm", plan.dm(0)},
                     {"hidm", plan.dm(plan.trials() - 1)}}};
  for (std::size_t i = 0; i < plan.ranges.size(); ++i) {
    const DedispersionPlan& range = plan.ranges[i];
    const std::string prefix = fmt::format("range_{}_", i + 1);
    dedisperse.settings.insert({{prefix + "downsamp", count(range.downsample())},
                                {prefix + "numout", count(range.output_samples())},
                                {prefix + "dm_digest", digest_of(range.dms())}});
  }
  return dedisperse;
}

}  // namespace

std::vector<Method> identify_search(const Beam& beam, const RawOverrides& overrides) {
  std::vector<Method> steps = {
      identify_input(beam.raw(), overrides), identify_cleaning(beam.cleaning()),
      identify_mask(beam), identify_barycentring(beam.track()), identify_dedispersion(beam.plan())};
  for (const auto& search : beam.plan().searches) {
    steps.push_back(search->method());
  }
  return steps;
}

std::string mask_digest(const CleaningSettings& cleaning) {
  if (!cleaning.mask) {
    return "none";
  }
  return Digest()
      .add(format_mask(*cleaning.mask))
      .add(format_statistics(cleaning.statistics))
      .text();
}

}  // namespace stretto
