#include "stretto/dedisp/dedispersion_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "stretto/base/error.hpp"
#include "stretto/dedisp/delay_patterns.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {
namespace {

constexpr double kMaxSweepSamples = 1 << 28;
/// The group size affects how float sums round. Where cleaning has turned integers into floats, a
/// fixed size keeps a trial's result independent of the other DMs.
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
  if (settings.output_samples < 0 || settings.group_channels < 0 || settings.subbands < 0 ||
      settings.first_spectrum < 0) {
    throw UsageError("lengths, counts and the first spectrum cannot be negative");
  }
  require(!settings.keep_subbands ||
              (settings.subbands > 0 && settings.dms.size() == 1 && !settings.barycentre),
          "sub-bands are kept at one DM, and are not barycentred");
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

/// Whether the downsampling has to follow the shifts. A backend can only average before them.
bool needs_decimation(const DedispersionSettings& settings, int channels) {
  return settings.sum_spectra || (settings.subbands > 0 && settings.subbands < channels);
}

void check_fit(const RawShape& raw, const DedispersionSettings& settings) {
  const int channels = raw.layout.channels;
  if (settings.subbands > 0 && channels % settings.subbands != 0) {
    throw InputError(
        fmt::format("{} channels do not divide into {} sub-bands", channels, settings.subbands));
  }
  if (needs_decimation(settings, channels) && settings.downsample > kMaxDecimation) {
    throw UsageError(fmt::format("with sub-bands the downsampling is at most {}", kMaxDecimation));
  }
  if (settings.first_spectrum > 0 && settings.first_spectrum >= raw.spectra) {
    throw InputError(fmt::format("there are {} spectra, so the output cannot start at number {}",
                                 raw.spectra, settings.first_spectrum));
  }
  if (const Index spectra = raw.spectra - settings.first_spectrum; spectra < settings.downsample) {
    throw InputError(
        fmt::format("{} spectra are too few to downsample by {}", spectra, settings.downsample));
  }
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
  check_fit(raw, settings_);
  (needs_decimation(settings_, layout_.channels) ? decimation_ : downsample_) =
      settings_.downsample;
  sample_time_s_ = raw.sample_time_s * settings_.downsample;
  const Index available = (raw.spectra - first_spectrum()) / settings_.downsample;
  set_delays(raw, available);

  summed_channels_ = layout_.channels;
  Index& length = settings_.output_samples;
  if (settings_.keep_subbands) {
    summed_channels_ /= subbands();
    settings_.dms = std::vector(subbands(), dms().front());
    length = length == 0 ? available : std::min(length, available);
  } else if (length == 0) {
    length = good_length(std::max<Index>(2, available));
  }
  const std::optional<BarycentricTrack>& track = settings_.barycentre;
  sample_map_ = track ? SampleMap(available, sample_time_s_, *track) : SampleMap(available);
  data_samples_ = std::min(sample_map_.output_samples(), output_samples());
  recorded_ = output_of(raw.recorded());
  if (settings_.group_channels == 0) {
    // With sub-bands, the result depends on the other DMs in any case.
    const bool is_widened = layout_.type == SampleType::f32 && raw.layout.type != SampleType::f32;
    settings_.group_channels =
        !is_widened || subbands() > 0 ? cheapest_group_channels(*this) : kWidenedGroupChannels;
  }
}

/// Dedispersion without sub-bands is treated as one channel per sub-band.
void DedispersionPlan::set_delays(const RawShape& raw, Index samples) {
  const double doppler = 1.0 + (settings_.barycentre ? settings_.barycentre->velocity : 0.0);
  const auto delay_per_dm_s = [&](int channel) {
    return dispersion_delay_s(1.0, raw.freq_mhz[channel] * doppler);
  };
  const int width = subbands() > 0 ? layout_.channels / subbands() : 1;
  const double highest_dm = *std::max_element(dms().begin(), dms().end());
  const double mean_dm =
      std::accumulate(dms().begin(), dms().end(), 0.0) / static_cast<double>(trials());
  top_delay_per_dm_s_ = delay_per_dm_s(layout_.channels - 1);

  for (int channel = 0; channel < layout_.channels; ++channel) {
    const double subband_s = delay_per_dm_s(channel / width * width + width - 1);
    const double between =
        settings_.keep_subbands ? 0.0 : (subband_s - top_delay_per_dm_s_) / sample_time_s_;
    const double within = mean_dm * ((delay_per_dm_s(channel) - subband_s) / raw.sample_time_s);
    check_sweep(highest_dm, highest_dm * between * decimation_ + within, samples * decimation_,
                raw.sample_time_s * downsample_);
    delay_per_dm_.push_back(between);
    delay_in_subband_.push_back(static_cast<int>(std::floor(within + 0.5)));
  }
}

int DedispersionPlan::sweep(Range trials) const {
  const Index trial = highest_trial(trials);
  int longest = 0;
  for (int channel = 0; channel < layout_.channels; ++channel) {
    longest = std::max(longest, delay(trial, channel));
  }
  return longest;
}

/// An output sample belongs to a range if all the spectra of its highest channel do.
std::vector<Range> DedispersionPlan::output_of(const std::vector<Range>& spectra) const {
  const auto from_start = [&](Index spectrum) {
    return std::max<Index>(spectrum - first_spectrum(), 0);
  };
  std::vector<Range> stretches;
  for (const Range& stretch : spectra) {
    const Range input{ceil_div(from_start(stretch.begin), settings_.downsample),
                      from_start(stretch.end) / settings_.downsample};
    const Range samples = intersect(sample_map_.output_of(input), {0, output_samples()});
    if (samples.empty()) {
      continue;
    }
    if (!stretches.empty() && stretches.back().end == samples.begin) {
      stretches.back().end = samples.end;  // The gap's one sample was dropped.
    } else {
      stretches.push_back(samples);
    }
  }
  return stretches;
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
