#include "stretto/dedispersion_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "stretto/cleaning_plan.hpp"
#include "stretto/delay_patterns.hpp"
#include "stretto/error.hpp"

namespace stretto {
namespace {

constexpr double kMaxSweepSamples = 1 << 28;
/// The groups decide how floats are rounded. Where cleaning has made floats of integers, one size
/// keeps a trial's result the same whatever the other DMs.
constexpr int kWidenedGroupChannels = 8;

bool has_small_factors(Index number) {
  for (const Index prime : {2, 3, 5, 7, 11}) {
    while (number % prime == 0) {
      number /= prime;
    }
  }
  return number == 1;
}

void check_settings(const DedispersionSettings& settings) {
  if (settings.dms.empty() || std::ssize(settings.dms) > kMaxTrials) {
    throw UsageError(fmt::format("{} trial DMs were asked for; there can be 1 to {}",
                                 settings.dms.size(), kMaxTrials));
  }
  for (const double dm : settings.dms) {
    if (!std::isfinite(dm) || dm < 0.0) {
      throw UsageError(fmt::format("a DM of {} is not possible", dm));
    }
  }
  if (settings.downsample < 1 || settings.downsample > kMaxDownsample) {
    throw UsageError(fmt::format("the downsampling must be 1 to {}", kMaxDownsample));
  }
  if (settings.output_samples < 0 || settings.group_channels < 0) {
    throw UsageError("the output length and the group size cannot be negative");
  }
}

void check_shape(const RawShape& raw) {
  const RawLayout& layout = raw.layout;
  require(layout.channels > 0 && layout.channels <= kMaxChannels &&
              layout.channels * sample_bits(layout.type) % 8 == 0,
          "a spectrum must fill whole bytes");
  require(std::ssize(raw.freq_mhz) == layout.channels && raw.freq_mhz.front() > 0.0 &&
              std::is_sorted(raw.freq_mhz.begin(), raw.freq_mhz.end()),
          "channel frequencies must be positive and ascending");
  require(raw.sample_time_s > 0.0, "the sample time must be positive");
}

void check_sweep(double dm, double sweep_samples, Index data_samples, double sample_time_s) {
  if (sweep_samples + 0.5 >= static_cast<double>(data_samples)) {
    throw InputError(fmt::format(
        "DM {} sweeps across the band in {:.6g} s, but the data last {:.6g} s", dm,
        sweep_samples * sample_time_s, static_cast<double>(data_samples) * sample_time_s));
  }
  if (sweep_samples > kMaxSweepSamples) {
    throw InputError(fmt::format("DM {} sweeps over {:.0f} samples; the limit is {:.0f}", dm,
                                 sweep_samples, kMaxSweepSamples));
  }
}

/// An output sample is recorded if its highest channel is, throughout.
std::vector<Range> recorded_samples(const RawShape& raw, int downsample, const SampleMap& map,
                                    Index output_samples) {
  std::vector<Range> recorded;
  const auto add = [&](Index first_spectrum, Index end_spectrum) {
    const Range samples =
        intersect(map.output_of({ceil_div(first_spectrum, downsample), end_spectrum / downsample}),
                  {0, output_samples});
    if (samples.empty()) {
      return;
    }
    if (!recorded.empty() && recorded.back().end == samples.begin) {
      recorded.back().end = samples.end;  // The gap's one sample was dropped.
    } else {
      recorded.push_back(samples);
    }
  };
  Index first = 0;
  for (const Range& gap : raw.gaps) {
    add(std::exchange(first, gap.end), gap.begin);
  }
  add(first, raw.spectra);
  return recorded;
}

}  // namespace

Index good_length(Index samples) {
  // The lengths are the powers of two, and m * 10^k for m = 1000 and for the multiples of 16 from
  // 1008 to 10000 that have no prime factor above 11.
  auto best = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(samples)));
  for (Index scale = 1; 1000 * scale < best; scale *= 10) {
    Index m = std::max<Index>(1000, ceil_div(samples, scale));
    while (m <= 10000 && m != 1000 && (m % 16 != 0 || !has_small_factors(m))) {
      ++m;
    }
    if (m <= 10000) {
      best = std::min(best, m * scale);
    }
  }
  return best;
}

DedispersionPlan::DedispersionPlan(const RawShape& raw, DedispersionSettings settings)
    : layout_(raw.layout), settings_(std::move(settings)) {
  check_settings(settings_);
  check_shape(raw);
  if (cleaning() != nullptr) {
    require(cleaning()->raw_layout() == raw.layout, "the cleaning must be planned for the data");
    layout_ = cleaning()->cleaned_layout();
  }
  sample_time_s_ = raw.sample_time_s * downsample();
  const Index available = raw.spectra / downsample();
  if (available == 0) {
    throw InputError(
        fmt::format("{} spectra are too few to downsample by {}", raw.spectra, downsample()));
  }

  const std::optional<BarycentricTrack>& track = settings_.barycentre;
  const double doppler = 1.0 + (track ? track->velocity : 0.0);
  top_delay_per_dm_s_ = dispersion_delay_s(1.0, raw.freq_mhz.back() * doppler);
  for (const double freq_mhz : raw.freq_mhz) {
    delay_per_dm_.push_back((dispersion_delay_s(1.0, freq_mhz * doppler) - top_delay_per_dm_s_) /
                            sample_time_s_);
  }
  const double highest_dm = *std::max_element(dms().begin(), dms().end());
  check_sweep(highest_dm, highest_dm * delay_per_dm_.front(), available, sample_time_s_);

  if (settings_.output_samples == 0) {
    settings_.output_samples = good_length(std::max<Index>(2, available));
  }
  sample_map_ = track ? SampleMap(available, sample_time_s_, *track) : SampleMap(available);
  data_samples_ = std::min(sample_map_.output_samples(), output_samples());
  recorded_ = recorded_samples(raw, downsample(), sample_map_, output_samples());
  if (settings_.group_channels == 0) {
    settings_.group_channels =
        layout_.type == raw.layout.type ? cheapest_group_channels(*this) : kWidenedGroupChannels;
  }
}

std::optional<Mjd> DedispersionPlan::barycentric_start(Index trial) const {
  if (!settings_.barycentre) {
    return std::nullopt;
  }
  return settings_.barycentre->start.plus_seconds(-dms()[trial] * top_delay_per_dm_s_);
}

Index DedispersionPlan::highest_trial(Range trials) const {
  const auto first = dms().begin();
  return std::max_element(first + trials.begin, first + trials.end) - first;
}

Index DedispersionPlan::largest_sample() const {
  return ((Index{1} << sample_bits(layout_.type)) - 1) * downsample();
}

SumType DedispersionPlan::sum_type() const {
  return sum_type(group_channels());
}

SumType DedispersionPlan::sum_type(int group_channels) const {
  if (layout_.type == SampleType::f32 || largest_sample() * layout_.channels >= Index{1} << 32) {
    return SumType::real;
  }
  const bool fits = largest_sample() * layout_.channels < Index{1} << 23 &&
                    largest_sample() * group_channels < Index{1} << 15;
  return fits ? SumType::packed : SumType::integer;
}

}  // namespace stretto
