#include "psrsearch/description.hpp"

#include <fmt/format.h>

#include "psrsearch/masking.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

std::string or_unknown(const std::string& text) {
  return text.empty() ? "unknown" : text;
}

std::string describe_mask(const Beam& beam) {
  if (const std::optional<RfiMask>& mask = beam.cleaning_settings().mask) {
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

std::string describe_motion(const AccelSettings& search) {
  if (search.resample) {
    return fmt::format("resampled at {:g} to {:g} m/s^2", search.resample->low_m_s2,
                       search.resample->high_m_s2);
  }
  return fmt::format(
      "zmax {}{}", 2 * search.max_z_index(),
      search.wmax > 0 ? fmt::format(", wmax {}", kWStep * search.max_w_index()) : "");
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
      {"Length", fmt::format("{:.2f} s: {} spectra of {:g} us",
                             static_cast<double>(shape.spectra) * shape.sample_time_s,
                             shape.spectra, 1e6 * shape.sample_time_s)},
      {"Band", fmt::format("{:g} to {:g} MHz: {} channels of {} bits",
                           shape.freq_mhz.front() - half_channel_mhz,
                           shape.freq_mhz.back() + half_channel_mhz, shape.layout.channels,
                           raw.files().front().samples.bits)},
  };
}

std::vector<Detail> describe_search(const Beam& beam) {
  const BeamPlan& plan = beam.plan();
  const AccelSettings& search = plan.search;
  std::vector<Detail> details;
  details.reserve(plan.rows.size());
  for (const DedispersionPlan& row : plan.rows) {
    details.push_back({"DMs", fmt::format("{} from {:g} to {:g}: {} samples of {:g} us",
                                          row.trials(), row.dms().front(), row.dms().back(),
                                          row.output_samples(), 1e6 * row.sample_time_s())});
  }
  details.push_back(
      {"Periodicity", fmt::format("{}, up to {} harmonics, from sigma {:g}",
                                  describe_motion(search), search.harmonics, search.sigma)});
  if (plan.pulses) {
    details.push_back({"Single pulses", fmt::format("from S/N {:g}", plan.pulses->threshold)});
  }
  details.push_back({"Frame", beam.is_barycentric() ? "barycentric" : "topocentric"});
  return details;
}

std::vector<Detail> describe_cleaning(const Beam& beam) {
  const CleaningSettings& cleaning = beam.cleaning_settings();
  std::vector<Detail> details = {{"Mask", describe_mask(beam)}};
  if (cleaning.zero_dm) {
    details.push_back({"Bursts", "zero-DM filter"});
  } else {
    details.push_back({"Bursts", cleaning.clip_sigma > 0.0
                                     ? fmt::format("clipped at {:g} sigma", cleaning.clip_sigma)
                                     : "not clipped"});
  }
  if (!cleaning.ignored_channels.empty()) {
    details.push_back({"Ignored channels", fmt::to_string(cleaning.ignored_channels.size())});
  }
  if (const std::size_t birdies = beam.plan().zapping.birdies.size(); birdies > 0) {
    details.push_back({"Birdies zapped", fmt::to_string(birdies)});
  }
  return details;
}

}  // namespace stretto
