#include "library/beam/description.hpp"

#include <fmt/format.h>

#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

std::string or_unknown(const std::string& text) {
  return text.empty() ? "unknown" : text;
}

std::string describe_mask(const Beam& beam) {
  if (const std::optional<RfiMask>& mask = beam.cleaning().mask) {
    return fmt::format(
        "{:.2f}% of the data, with {} of {} channels and {} of {} intervals of {:.3g} s whole; "
        "-timesig {:g}, -freqsig {:g}",
        100.0 * mask->masked_fraction(), mask->whole_channels.size(), mask->grid.channels,
        mask->whole_intervals.size(), mask->grid.intervals, mask->interval_s, mask->time_sigma,
        mask->freq_sigma);
  }
  if (const std::optional<MaskRecipe>& recipe = beam.mask_recipe()) {
    return fmt::format("to be made, from {} intervals of {} spectra", recipe->grid.intervals,
                       recipe->grid.interval_spectra);
  }
  return "none";
}

}  // namespace

std::vector<Detail> describe_observation(const RawData& raw) {
  const Observation& observation = raw.observation();
  const RawShape& shape = raw.shape();
  const std::size_t more_files = raw.files().size() - 1;
  const double half_channel_mhz = 0.5 * shape.channel_width_mhz;
  return {
      {"File",
       raw.path().string() + (more_files > 0 ? fmt::format(", and {} more", more_files) : "")},
      {"Source", or_unknown(observation.source)},
      {"Position", fmt::format("{} {} (J2000)", format_right_ascension(observation.ra_deg),
                               format_declination(observation.dec_deg))},
      {"Telescope", or_unknown(observation.telescope)},
      {"Start",
       fmt::format("{} (MJD {:.6f})", format_date(observation.start), observation.start.days())},
      {"Length", fmt::format("{:.2f} s: {} spectra of {:g} us", shape.duration_s(), shape.spectra,
                             1e6 * shape.sample_time_s)},
      {"Band", fmt::format("{:g} to {:g} MHz: {} channels of {} bits",
                           shape.freq_mhz.front() - half_channel_mhz,
                           shape.freq_mhz.back() + half_channel_mhz, shape.layout.channels,
                           raw.files().front().samples.bits)},
  };
}

std::vector<Detail> describe_search(const Beam& beam) {
  const BeamPlan& plan = beam.plan();
  std::vector<Detail> details;
  details.reserve(plan.ranges.size());
  for (const DedispersionPlan& range : plan.ranges) {
    details.push_back({"DMs", fmt::format("{} from {:g} to {:g}: {} samples of {:g} us",
                                          range.trials(), range.dms().front(), range.dms().back(),
                                          range.output_samples(), 1e6 * range.sample_time_s())});
  }
  for (const auto& search : plan.searches) {
    details.push_back(search->describe());
  }
  details.push_back({"Frame", beam.observation().barycentric ? "barycentric" : "topocentric"});
  return details;
}

std::vector<Detail> describe_cleaning(const Beam& beam) {
  const CleaningSettings& cleaning = beam.cleaning();
  std::vector<Detail> details = {{"Mask", describe_mask(beam)}};
  if (const auto& found = cleaning.interference) {
    details.push_back({"Levelling", "each channel's baseline, gain and weight"});
    details.push_back({"Bursts", cleaning.clip_sigma > 0.0
                                     ? fmt::format("{} blanked, from {:g} sigma",
                                                   found->bursts.size(), cleaning.clip_sigma)
                                     : "not blanked"});
    details.push_back(
        {"Tones", fmt::format("{} zapped; tones.zaplist lists them", found->tones.size())});
  } else if (cleaning.is_full) {
    details.push_back({"Levelling, bursts and tones", "to be measured"});
  } else if (cleaning.zero_dm) {
    details.push_back({"Bursts", "zero-DM filter"});
  } else {
    details.push_back({"Bursts", cleaning.clip_sigma > 0.0
                                     ? fmt::format("clipped at {:g} sigma", cleaning.clip_sigma)
                                     : "not clipped"});
  }
  if (!cleaning.ignored_channels.empty()) {
    details.push_back({"Ignored channels", fmt::to_string(cleaning.ignored_channels.size())});
  }
  return details;
}

}  // namespace stretto
