#include "raw/raw_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>

namespace stretto {
namespace {

constexpr double kMinSampleTime_s = 1e-9;
constexpr double kMaxSampleTime_s = 1e4;
constexpr double kMinFrequency_mhz = 0.1;
constexpr double kMaxFrequency_mhz = 1e7;

/// `bytes` holds whole spectra. Polarisations that are not used may well have the other sign.
void add_steps(std::span<const std::uint8_t> bytes, const StoredSamples& samples,
               TotalVariation& sum) {
  const Index width = samples.bits / 8;
  const Index top = samples.big_endian ? 0 : width - 1;  // The sign shows in the top byte alone.
  const Index stride = samples.spectrum_samples() * width;
  const Index polarisation_bytes = samples.channels * width;
  for (Index start = stride; start < std::ssize(bytes); start += stride) {
    const Index end = start + samples.used.end * polarisation_bytes;
    for (Index i = start + samples.used.begin * polarisation_bytes + top; i < end; i += width) {
      sum.as_unsigned += std::abs(bytes[i] - bytes[i - stride]);
      sum.as_signed += std::abs((bytes[i] ^ 0x80) - (bytes[i - stride] ^ 0x80));
    }
  }
}

std::vector<double> even_grid(double first_mhz, double step_mhz, int channels) {
  std::vector<double> freq_mhz(channels);
  for (int k = 0; k < channels; ++k) {
    freq_mhz[k] = first_mhz + k * step_mhz;
  }
  return freq_mhz;
}

/// Whether a frequency table equals an even grid to within single precision.
bool is_even(const std::vector<double>& table_mhz, double step_mhz) {
  for (Index k = 0; k < std::ssize(table_mhz); ++k) {
    const double even_mhz = table_mhz.front() + static_cast<double>(k) * step_mhz;
    const double tolerance_mhz = 0x1p-22 * std::max(table_mhz.front(), table_mhz.back());
    if (!(std::abs(table_mhz[k] - even_mhz) <= tolerance_mhz)) {
      return false;
    }
  }
  return true;
}

double median_step(const std::vector<double>& freq_mhz) {
  std::vector<double> steps(freq_mhz.size() - 1);
  std::transform(freq_mhz.begin() + 1, freq_mhz.end(), freq_mhz.begin(), steps.begin(),
                 std::minus<>());
  const auto middle = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::nth_element(steps.begin(), middle, steps.end());
  return *middle;
}

void check_band(const Band& band, const Path& path) {
  constexpr const char* kHint = "--fch1 and --foff can give the right ones";
  for (const double freq_mhz : band.freq_mhz) {
    if (!(freq_mhz >= kMinFrequency_mhz && freq_mhz <= kMaxFrequency_mhz)) {
      throw InputError(path, fmt::format("has no usable frequencies: a channel is at {:g} MHz; {}",
                                         freq_mhz, kHint));
    }
  }
  if (std::ranges::adjacent_find(band.freq_mhz, std::greater_equal<>()) != band.freq_mhz.end()) {
    throw InputError(
        path, fmt::format("its channel frequencies neither rise nor fall throughout; {}", kHint));
  }
}

/// Whether to reverse the channel order that `band` gives.
bool reverses(const Band& band, const RawOverrides& overrides, RawFileInfo& info) {
  const bool is_redundant = band.descending == (info.format == RawFormat::psrfits);
  if (!overrides.invert_band || !is_redundant ||
      overrides.redundant_invert == RedundantInvert::reverse) {
    return overrides.invert_band;
  }
  const bool is_ignored = overrides.redundant_invert == RedundantInvert::ignore;
  info.oddities.push_back(fmt::format(
      "its header says that the band {}, {}", band.descending ? "falls" : "rises",
      is_ignored ? "so -invert changes nothing, as in PRESTO; if the header is wrong, use "
                   "--reverse-band"
                 : "and -invert reverses it, unlike PRESTO's; leave it out unless the header is "
                   "wrong, and then use --reverse-band"));
  return !is_ignored;
}

}  // namespace

void check_sampling(const RawFileInfo& info, const RawOverrides& overrides) {
  const StoredSamples& samples = info.samples;
  const auto check_count = [&info](int count, int limit, const char* what) {
    if (count < 1 || count > limit) {
      throw InputError(info.path,
                       fmt::format("claims {} {}; 1 to {} can be read", count, what, limit));
    }
  };
  check_count(samples.channels, kMaxChannels, "channels");
  check_count(samples.polarisations, kMaxPolarisations, "polarisations");
  if (samples.bits < 1 || samples.bits > 32 || 32 % samples.bits != 0) {
    throw InputError(
        info.path,
        fmt::format("claims {} bits a sample; 1, 2, 4, 8, 16 and 32 can be read", samples.bits));
  }
  if (!(info.sample_time_s >= kMinSampleTime_s && info.sample_time_s <= kMaxSampleTime_s)) {
    throw InputError(info.path,
                     fmt::format("claims a sample time of {:g} s; {:g} to {:g} s can be read",
                                 info.sample_time_s, kMinSampleTime_s, kMaxSampleTime_s));
  }
  if (!Range{0, samples.polarisations}.contains(overrides.polarisation.value_or(0))) {
    throw InputError(info.path,
                     fmt::format("has no polarisation {}: it has {}, counted from 0",
                                 overrides.polarisation.value_or(0), samples.polarisations));
  }
}

TotalVariation total_variation(const InputFile& input, Range bytes, const StoredSamples& samples) {
  // Recordings often open with blank spectra, so look at several places.
  constexpr Index kPlaces = 4;
  const Index spectrum_bytes = samples.spectrum_bits() / 8;
  const Index spectra = bytes.size() / spectrum_bytes;
  const Index wanted = std::max(Index{4}, 65536 / spectrum_bytes);
  TotalVariation sum;
  for (Index place = 0; place < kPlaces; ++place) {
    const Index first = spectra / kPlaces * place;
    std::vector<std::uint8_t> part(std::min(wanted, spectra - first) * spectrum_bytes);
    input.read(bytes.begin + first * spectrum_bytes, std::as_writable_bytes(std::span(part)));
    add_steps(part, samples, sum);
  }
  return sum;
}

TotalVariation total_variation(const InputFile& input, const RawFile& file, Index subints) {
  const StoredSamples& samples = file.info.samples;
  const Index begin = file.subint_start(subints / 2) + file.samples_offset;
  return total_variation(
      input, {begin, begin + file.info.subint_spectra * (samples.spectrum_bits() / 8)}, samples);
}

Band resolve_band(RawFile& file, const RawOverrides& overrides) {
  const int channels = file.info.samples.channels;
  const std::vector<double>& table_mhz = file.freq_table_mhz;
  double first_mhz = table_mhz.empty() ? file.first_channel_mhz : table_mhz.front();
  double step_mhz = table_mhz.size() < 2 ? file.channel_step_mhz
                                         : (table_mhz.back() - table_mhz.front()) / (channels - 1);
  const bool even = overrides.channel_step_mhz || is_even(table_mhz, step_mhz);
  first_mhz = overrides.first_channel_mhz.value_or(first_mhz);
  step_mhz = overrides.channel_step_mhz.value_or(step_mhz);
  if (channels == 1 && !std::isfinite(step_mhz)) {
    step_mhz = 0.0;
  }

  Band band{even_grid(first_mhz, step_mhz, channels), std::abs(step_mhz), step_mhz < 0.0};
  if (!even) {
    const double shift_mhz = first_mhz - table_mhz.front();
    std::ranges::transform(table_mhz, band.freq_mhz.begin(),
                           [shift_mhz](double freq_mhz) { return freq_mhz + shift_mhz; });
  }
  if (band.descending) {
    std::ranges::reverse(band.freq_mhz);
  }
  check_band(band, file.info.path);
  if (!even) {
    band.channel_width_mhz = median_step(band.freq_mhz);
    file.info.oddities.emplace_back(
        "the channels are unevenly spaced; each is read at its own frequency, but PRESTO's files "
        "can give only the ends of the band and the mean spacing");
  }
  band.descending = band.descending != reverses(band, overrides, file.info);
  return band;
}

}  // namespace stretto
