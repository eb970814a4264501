#include "reference/dedisp/dedispersion.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace reference {
namespace {

constexpr Index kLevelSpectra = 2400;

/// Returns one channel's first `count` samples, with missing samples filled in. An integer fill
/// value passes its rounding error to the next channel through `carries`, which has one entry for
/// each gap and one for the end of the data.
Series filled_channel(const Filterbank& data, Index channel, Index count, Series& carries) {
  std::vector<Interval> missing = data.gaps;
  missing.push_back({data.spectra, std::max(count, data.spectra)});
  Series values;
  for (std::size_t i = 0; i < missing.size(); ++i) {
    const Interval gap = missing[i];
    const Index stretch_begin = std::ssize(values);
    for (Index spectrum = stretch_begin; spectrum < gap.begin; ++spectrum) {
      values.push_back(sample(data, spectrum, channel));
    }
    const Index measured = std::min(kLevelSpectra, gap.begin - stretch_begin);
    const double mean =
        std::accumulate(values.end() - measured, values.end(), 0.0) / static_cast<double>(measured);
    const bool whole = data.coding != Filterbank::Coding::floating_point;
    const double filler = whole ? std::floor(mean + carries[i] + 0.5) : static_cast<float>(mean);
    carries[i] += mean - filler;
    values.resize(gap.end, filler);
  }
  values.resize(count);
  return values;
}

bool is_good_factor(Index factor) {
  if (factor == 1000) {
    return true;
  }
  if (factor < 1008 || factor > 10000 || factor % 16 != 0) {
    return false;
  }
  for (const int prime : {2, 3, 5, 7, 11}) {
    while (factor % prime == 0) {
      factor /= prime;
    }
  }
  return factor == 1;
}

}  // namespace

double sample(const Filterbank& data, Index spectrum, Index channel) {
  const Index channels = std::ssize(data.freq_mhz);
  const Index position = data.descending ? channels - 1 - channel : channel;
  const Index first_bit = (spectrum * channels + position) * data.bits;
  const std::byte* bytes = &data.bytes[first_bit / 8];
  if (data.coding == Filterbank::Coding::floating_point) {
    float value = 0.0F;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }
  const int levels = 1 << data.bits;
  int value = std::to_integer<int>(bytes[0]);
  if (data.bits == 16) {
    value += 256 * std::to_integer<int>(bytes[1]);
  } else {
    const auto from_low = static_cast<int>(first_bit % 8);
    value = (value >> (data.high_bits_first ? 8 - data.bits - from_low : from_low)) & (levels - 1);
  }
  const bool negative = data.coding == Filterbank::Coding::signed_integer && value >= levels / 2;
  return negative ? value - levels : value;
}

Index delay_samples(double dm, double freq_mhz, double top_freq_mhz, double sample_time_s) {
  const auto arrival_s = [&](double mhz) { return dm / (0.000241 * mhz * mhz); };
  return std::llround((arrival_s(freq_mhz) - arrival_s(top_freq_mhz)) / sample_time_s);
}

std::vector<Series> dedisperse(const Filterbank& data, const std::vector<double>& dms,
                               int downsample, Index output_samples) {
  const Index data_samples = std::min(data.spectra / downsample, output_samples);
  const auto delay = [&](double dm, Index channel) {
    return delay_samples(dm, data.freq_mhz[channel], data.freq_mhz.back(),
                         data.sample_time_s * downsample);
  };
  const double largest_dm = *std::max_element(dms.begin(), dms.end());

  std::vector<Series> result(dms.size(), Series(data_samples));
  Series carries(data.gaps.size() + 1);
  for (Index channel = 0; channel < std::ssize(data.freq_mhz); ++channel) {
    Series runs(data_samples + delay(largest_dm, channel));
    const Series raw = filled_channel(data, channel, std::ssize(runs) * downsample, carries);
    for (Index run = 0; run < std::ssize(runs); ++run) {
      const auto first = raw.begin() + run * downsample;
      runs[run] = std::accumulate(first, first + downsample, 0.0);
    }
    for (std::size_t trial = 0; trial < dms.size(); ++trial) {
      const Index shift = delay(dms[trial], channel);
      for (Index t = 0; t < data_samples; ++t) {
        result[trial][t] += runs[t + shift];
      }
    }
  }
  for (Series& series : result) {
    for (double& value : series) {
      value /= downsample;
    }
    const double sum = std::accumulate(series.begin(), series.end(), 0.0);
    series.resize(output_samples, sum / static_cast<double>(data_samples));
  }
  return result;
}

std::vector<Series> make_subbands(const Filterbank& data, const TwoStages& stages, double dm,
                                  Index samples) {
  const Index width = std::ssize(data.freq_mhz) / stages.subbands;
  std::vector<Series> subbands(stages.subbands, Series(samples));
  Series carries(data.gaps.size() + 1);
  for (Index subband = 0; subband < stages.subbands; ++subband) {
    const Index top = (subband + 1) * width - 1;
    for (Index channel = subband * width; channel <= top; ++channel) {
      const Index first =
          stages.first_spectrum +
          delay_samples(dm, data.freq_mhz[channel], data.freq_mhz[top], data.sample_time_s);
      const Series raw =
          filled_channel(data, channel, first + samples * stages.downsample, carries);
      for (Index t = 0; t < samples * stages.downsample; ++t) {
        subbands[subband][t / stages.downsample] += raw[first + t] / stages.downsample;
      }
    }
  }
  return subbands;
}

std::vector<Series> dedisperse_in_two_stages(const Filterbank& data, const TwoStages& stages,
                                             const std::vector<double>& dms, Index output_samples) {
  const Index available = (data.spectra - stages.first_spectrum) / stages.downsample;
  const Index data_samples = std::min(available, output_samples);
  const double mean_dm =
      std::accumulate(dms.begin(), dms.end(), 0.0) / static_cast<double>(dms.size());
  // No sweep is longer than the data.
  const std::vector<Series> subbands = make_subbands(data, stages, mean_dm, 2 * available);
  const Index width = std::ssize(data.freq_mhz) / stages.subbands;
  std::vector<Series> result;
  for (const double dm : dms) {
    Series& series = result.emplace_back(data_samples);
    for (Index subband = 0; subband < stages.subbands; ++subband) {
      const Index shift =
          delay_samples(dm, data.freq_mhz[(subband + 1) * width - 1], data.freq_mhz.back(),
                        data.sample_time_s * stages.downsample);
      for (Index t = 0; t < data_samples; ++t) {
        series[t] += subbands[subband].at(t + shift);
      }
    }
    const double sum = std::accumulate(series.begin(), series.end(), 0.0);
    series.resize(output_samples, sum / static_cast<double>(data_samples));
  }
  return result;
}

Series follow_drift(const Series& series, const Series& drift, double step_samples,
                    Index output_samples) {
  const auto shift_after = [&](Index sample) {
    const double steps = (static_cast<double>(sample) + 0.5) / step_samples;
    const auto point = static_cast<std::size_t>(steps);
    return std::llround(std::lerp(drift.at(point), drift.at(point + 1), steps - std::floor(steps)));
  };
  Series moved = {series.front()};
  for (Index sample = 1; sample < std::ssize(series); ++sample) {
    const Index change = shift_after(sample) - shift_after(sample - 1);
    if (change > 0) {
      moved.push_back(series[sample - 1]);
    }
    if (change >= 0) {
      moved.push_back(series[sample]);
    }
  }
  const double sum = std::accumulate(moved.begin(), moved.end(), 0.0);
  moved.resize(output_samples, sum / static_cast<double>(moved.size()));
  return moved;
}

Index good_length(Index samples) {
  Index best = 1;
  while (best < samples) {
    best *= 2;
  }
  for (Index scale = 1; 1000 * scale < best; scale *= 10) {
    for (Index factor = 1000; factor <= 10000; ++factor) {
      if (factor * scale >= samples && factor * scale < best && is_good_factor(factor)) {
        best = factor * scale;
      }
    }
  }
  return best;
}

}  // namespace reference
