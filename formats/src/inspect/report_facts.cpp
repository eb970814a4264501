#include "inspect/report_facts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "stretto/formats/base/text.hpp"

namespace stretto {

void Facts::add_names(const Observation& observation) {
  add("Telescope", "telescope", observation.telescope);
  add("Observer", "observer", observation.observer);
  add("Source Name", "source", observation.source);
  add("Backend", "instrument", observation.instrument);
}

void Facts::add_time_and_place(const Observation& observation, const char* start_label) {
  const Mjd& start = observation.start;
  add("Obs Date String", "date", format_date(start));
  add(start_label, "", format_mjd(start, 14));
  add("", "start_mjd_day", start.day);
  add("", "start_mjd_fraction", start.fraction);
  add("Barycentered?", "barycentric", observation.barycentric);
  add("RA J2000", "", format_right_ascension(observation.ra_deg));
  add("RA J2000 (deg)", "ra_deg", observation.ra_deg);
  add("Dec J2000", "", format_declination(observation.dec_deg));
  add("Dec J2000 (deg)", "dec_deg", observation.dec_deg);
  add("Beam FWHM (deg)", "", fmt::format("{:.3f}", observation.beam_arcsec / 3600.0));
  add("", "beam_arcsec", observation.beam_arcsec);
}

void Facts::add_sample_time(double sample_time_s) {
  add("Sample time (us)", "", 1e6 * sample_time_s);
  add("", "sample_time_s", sample_time_s);
}

void Facts::add_band(double low_mhz, double high_mhz, double channel_width_mhz, int channels) {
  add("Central freq (MHz)", "centre_mhz", 0.5 * (low_mhz + high_mhz));
  add("Low channel (MHz)", "low_channel_mhz", low_mhz);
  add("High channel (MHz)", "high_channel_mhz", high_mhz);
  add("Channel width (MHz)", "channel_width_mhz", channel_width_mhz);
  add("Number of channels", "channels", Index{channels});
  add("Total Bandwidth (MHz)", "bandwidth_mhz", high_mhz - low_mhz + channel_width_mhz);
}

void Statistics::add(std::span<const float> values) {
  if (count_ == 0.0 && !values.empty()) {
    origin_ = values.front();
  }
  count_ += static_cast<double>(values.size());
  // Eight independent sums let the additions overlap.
  constexpr std::size_t kLanes = 8;
  std::array<double, kLanes> sums{};
  std::array<double, kLanes> squares{};
  std::array<float, kLanes> least{};
  std::array<float, kLanes> greatest{};
  least.fill(least_);
  greatest.fill(greatest_);
  const auto add_to = [&, origin = origin_](std::size_t lane, float value) {
    sums[lane] += value - origin;
    squares[lane] += (value - origin) * (value - origin);
    least[lane] = std::min(least[lane], value);
    greatest[lane] = std::max(greatest[lane], value);
  };
  for (; values.size() >= kLanes; values = values.subspan(kLanes)) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      add_to(lane, values[lane]);
    }
  }
  for (const float value : values) {
    add_to(0, value);
  }
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    sum_ += sums[lane];
    squares_ += squares[lane];
  }
  least_ = std::ranges::min(least);
  greatest_ = std::ranges::max(greatest);
}

void Statistics::report(Facts& facts) const {
  const double mean = sum_ / count_;
  facts.add("Minimum value", "minimum", double{least_});
  facts.add("Maximum value", "maximum", double{greatest_});
  facts.add("Mean value", "mean", origin_ + mean);
  facts.add("Standard deviation", "deviation",
            std::sqrt(std::max(0.0, squares_ / count_ - mean * mean)));
}

}  // namespace stretto
