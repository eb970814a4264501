#include "library/beam/identity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "stretto/base/band.hpp"
#include "stretto/base/digest.hpp"
#include "stretto/formats/rfi/interference_file.hpp"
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
  // Version 1 read wide PSRFITS samples in a byte column in the wrong order.
  const RawFileInfo& file = raw.files().front();
  const bool is_reordered =
      file.format == RawFormat::psrfits && file.samples.bits > 8 && !file.samples.big_endian;
  Method input{"input",
               is_reordered ? 2 : 1,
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
                {"nooffsets", overrides.ignore_offsets}},
               {{"sample_digest", sampled_digest(raw)}}};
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
  // Version 1 clipped and masked dispersed signals too, and had no full cleaning.
  return {"cleaning",
          2,
          {{"full", cleaning.is_full},
           {"clip", cleaning.clip_sigma},
           {"zerodm", cleaning.zero_dm},
           {"ignorechan_digest", digest_of(cleaning.ignored_channels)}}};
}

Method identify_mask(const Beam& beam) {
  Method mask{"mask", 1};  // How a mask is made counts towards the version of the cleaning.
  if (const auto& recipe = beam.mask_recipe()) {
    const FlaggingSettings& flagging = recipe->flagging;
    mask.settings = {{"interval_spectra", count(recipe->grid.interval_spectra)},
                     {"timesig", flagging.time_sigma},
                     {"freqsig", flagging.freq_sigma},
                     {"chanfrac", flagging.channel_fraction},
                     {"intfrac", flagging.interval_fraction},
                     {"zapchan_digest", digest_of(flagging.channels)},
                     {"zapints_digest", digest_of(flagging.intervals)}};
  } else if (beam.cleaning().mask) {
    mask.settings["given_digest"] = cleaning_digest(beam.cleaning());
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

Method identify_dedispersion(const BeamPlan& plan, const RawShape& shape) {
  // Version 1 planned the DMs of a band with gaps as if it had none.
  Method dedisperse{"dedisperse",
                    is_evenly_spaced(shape.freq_mhz) ? 1 : 2,
                    {{"lodm", plan.dm(0)}},
                    {{"numdms", count(plan.trials())}, {"hidm", plan.dm(plan.trials() - 1)}}};
  for (std::size_t i = 0; i < plan.ranges.size(); ++i) {
    const DedispersionPlan& range = plan.ranges[i];
    const std::string prefix = fmt::format("range_{}_", i + 1);
    dedisperse.choices.insert({{prefix + "downsamp", count(range.downsample())},
                               {prefix + "numout", count(range.output_samples())},
                               {prefix + "dm_digest", digest_of(range.dms())}});
  }
  return dedisperse;
}

}  // namespace

std::vector<Method> identify_search(const Beam& beam, const RawOverrides& overrides) {
  std::vector<Method> steps = {identify_input(beam.raw(), overrides),
                               identify_cleaning(beam.cleaning()), identify_mask(beam),
                               identify_barycentring(beam.track()),
                               identify_dedispersion(beam.plan(), beam.raw().shape())};
  for (const auto& search : beam.plan().searches) {
    steps.push_back(search->method());
  }
  return steps;
}

std::vector<DedispersionSettings> stored_dm_ranges(const std::vector<Method>& steps,
                                                   std::span<const double> dms) {
  std::vector<DedispersionSettings> ranges;
  const auto step = std::ranges::find(steps, "dedisperse", &Method::name);
  while (step != steps.end()) {
    const auto choice = [&](const char* name) {
      const auto found = step->choices.find(fmt::format("range_{}_{}", ranges.size() + 1, name));
      return found != step->choices.end() ? found->second : Setting(false);
    };
    const auto whole = [&](const char* name, Index limit) {
      const Setting value = choice(name);
      const double* number = std::get_if<double>(&value);
      return number != nullptr && *number >= 1.0 && *number <= static_cast<double>(limit)
                 ? static_cast<Index>(*number)
                 : 0;
    };
    DedispersionSettings range{.dms = {},
                               .downsample = static_cast<int>(whole("downsamp", kMaxDownsample)),
                               .output_samples = whole("numout", kMaxSpectra)};
    if (range.downsample == 0 || range.output_samples == 0) {
      break;
    }
    // The range ends with the DM that completes its digest.
    const Setting wanted = choice("dm_digest");
    for (Digest digest; Setting(digest.text()) != wanted; dms = dms.subspan(1)) {
      if (dms.empty()) {
        return {};
      }
      digest.add(fmt::format("{}{}", range.dms.empty() ? "" : " ", dms.front()));
      range.dms.push_back(dms.front());
    }
    ranges.push_back(std::move(range));
  }
  return ranges;
}

std::string cleaning_digest(const CleaningSettings& cleaning) {
  if (!cleaning.mask && !cleaning.interference) {
    return "none";
  }
  Digest digest;
  if (cleaning.mask) {
    digest.add(format_mask(*cleaning.mask)).add(format_statistics(cleaning.statistics));
  }
  if (cleaning.interference) {
    digest.add(format_interference(*cleaning.interference, 0));
  }
  return digest.text();
}

}  // namespace stretto
