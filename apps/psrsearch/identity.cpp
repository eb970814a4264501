#include "psrsearch/identity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>

#include "stretto/formats/base/digest.hpp"
#include "stretto/formats/rfi/mask_files.hpp"

namespace stretto {
namespace {

constexpr Index kSampledStretches = 16;
constexpr Index kSampledBytes = 65536;

using Details = std::vector<Detail>;

template <class... Values>
void add(Details& details, std::string name, fmt::format_string<Values...> form,
         Values&&... values) {
  details.push_back({std::move(name), fmt::format(form, std::forward<Values>(values)...)});
}

template <class Numbers>
std::string digest_of(const Numbers& numbers) {
  return Digest().add(fmt::format("{}", fmt::join(numbers, " "))).text();
}

template <class Number>
std::string or_unset(const std::optional<Number>& value) {
  return value ? fmt::format("{}", *value) : "unset";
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

void add_data(Details& details, const RawData& raw, const RawOverrides& overrides) {
  const RawShape& shape = raw.shape();
  const Observation& observation = raw.observation();
  add(details, "the number of files", "{}", raw.files().size());
  add(details, "the shape of the data", "{} spectra of {} channels, every {} s", shape.spectra,
      shape.layout.channels, shape.sample_time_s);
  add(details, "the band", "{} to {} MHz, digest {}", shape.freq_mhz.front(), shape.freq_mhz.back(),
      digest_of(shape.freq_mhz));
  add(details, "the observation", "{}, RA {}, Dec {}, MJD {} + {}", observation.telescope,
      observation.ra_deg, observation.dec_deg, observation.start.day, observation.start.fraction);
  add(details, "the way of reading", "signed {}, polarisation {}, invert {}, ignore {:d}{:d}{:d}",
      or_unset(overrides.is_signed), or_unset(overrides.polarisation), overrides.invert_band,
      overrides.ignore_weights, overrides.ignore_scales, overrides.ignore_offsets);
  add(details, "the digest of the samples", "{}", sampled_digest(raw));
  for (std::size_t i = 0; i < raw.files().size(); ++i) {
    const InputFile file(raw.files()[i].path);
    struct stat status {};
    if (::fstat(file.descriptor(), &status) != 0) {
      throw InputError(file.path(), "cannot read its date");
    }
    add(details, fmt::format("input {}", i + 1), "{} bytes, modified at {}.{:09}", file.size(),
        status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  }
}

void add_preparation(Details& details, const Beam& beam) {
  const CleaningSettings& cleaning = beam.cleaning_settings();
  add(details, "the cleaning", "-clip {}, -zerodm {}, -ignorechan digest {}", cleaning.clip_sigma,
      cleaning.zero_dm, digest_of(cleaning.ignored_channels));
  if (const auto& recipe = beam.mask_recipe()) {
    const FlaggingSettings& flagging = recipe->flagging;
    add(details, "the mask",
        "intervals of {} spectra, -timesig {}, -freqsig {}{}, -chanfrac {}, -intfrac {}, "
        "-zapchan digest {}, -zapints digest {}",
        recipe->grid.interval_spectra, flagging.time_sigma, flagging.freq_sigma,
        recipe->spares_broadband ? " or more" : "", flagging.channel_fraction,
        flagging.interval_fraction, digest_of(flagging.channels), digest_of(flagging.intervals));
  } else {
    add(details, "the mask", "{}", mask_digest(cleaning));
  }
  // The last digits may differ between the mathematical libraries of two nodes.
  add(details, "the barycentring", "{}",
      beam.track() ? fmt::format("velocity {:.10f} c", beam.track()->velocity) : "none");
  const BeamPlan& plan = beam.plan();
  add(details, "the trial DMs", "{} from {} to {}", plan.trials(), plan.dm(0),
      plan.dm(plan.trials() - 1));
  for (std::size_t i = 0; i < plan.rows.size(); ++i) {
    const DedispersionPlan& row = plan.rows[i];
    add(details, fmt::format("row {} of the DMs", i + 1), "-downsamp {}, -numout {}, digest {}",
        row.downsample(), row.output_samples(), digest_of(row.dms()));
  }
}

void add_search(Details& details, const BeamPlan& plan) {
  // A new setting fails to compile here until it is listed.
  const auto& [zmax, harmonics, sigma, low_hz, high_hz, low_bin, high_bin, normalisation,
               remove_harmonics, polish_together, wmax, resample] = plan.search;
  add(details, "-zmax", "{}", round_up(zmax, 2));
  add(details, "-wmax", "{}", round_up(wmax, kWStep));
  if (resample) {
    add(details, "--method resample", "{} to {} m/s^2", resample->low_m_s2, resample->high_m_s2);
  }
  add(details, "-numharm", "{}", harmonics);
  add(details, "-sigma", "{}", sigma);
  add(details, "the frequencies", "-flo {}, -fhi {}, -rlo {}, -rhi {}", low_hz, high_hz,
      or_unset(low_bin), or_unset(high_bin));
  add(details, "the normalisation", "{}",
      normalisation == Normalisation::median        ? "-median"
      : normalisation == Normalisation::local_power ? "-locpow"
                                                    : "-photon");
  add(details, "-noharmremove", "{}", !remove_harmonics);
  add(details, "-noharmpolish", "{}", !polish_together);
  if (!plan.zapping.birdies.empty()) {
    Digest birdies;
    for (const ZapBand& band : plan.zapping.birdies) {
      birdies.add(fmt::format("{} {} {};", band.freq_hz, band.width_hz, band.barycentric));
    }
    add(details, "-zaplist", "digest {}, -baryv {:.10f}", birdies.text(), plan.zapping.velocity);
  }
}

void add_pulses(Details& details, const PulseSettings& settings) {
  const auto& [threshold, max_width_s, block_samples, subtract_median, skip_bad_blocks,
               max_events] = settings;
  add(details, "--pulses",
      "threshold {}, maxwidth {}, block {}, fast {}, nobadblocks {}, max-events {}", threshold,
      max_width_s, block_samples, subtract_median, !skip_bad_blocks, max_events);
}

}  // namespace

std::vector<Detail> identify_search(const Beam& beam, const RawOverrides& overrides) {
  Details details;
  add_data(details, beam.raw(), overrides);
  add_preparation(details, beam);
  add_search(details, beam.plan());
  if (const auto& pulses = beam.plan().pulses) {
    add_pulses(details, *pulses);
  }
  return details;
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
