#include "stretto/single_pulse/waterfall.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <limits>
#include <numeric>

#include "base/order_statistics.hpp"
#include "stretto/base/error.hpp"
#include "stretto/dedisp/dedispersion_plan.hpp"
#include "stretto/raw/packing.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {
namespace {

constexpr int kColumns = 128;
constexpr int kMinRows = 16;
constexpr int kMaxRows = 256;
constexpr double kPixelSnr = 2.5;  // The S/N per pixel at which a pulse is visible.
constexpr Index kReadBytes = 4 * kMebibyte;
constexpr float kNoData = std::numeric_limits<float>::quiet_NaN();

/// Which spectra make up each column of each channel.
struct Layout {
  Index column_spectra = 1;
  Range on_pulse;             // The columns under the boxcar.
  std::vector<Index> firsts;  // [channel]: the first spectrum of column 0.

  Range spectra_of(int channel) const {
    return {firsts[channel], firsts[channel] + kColumns * column_spectra};
  }
  bool is_beside_pulse(Index column) const {
    return column < on_pulse.begin - 2 * on_pulse.size() ||
           column >= on_pulse.end + 2 * on_pulse.size();
  }
};

Layout lay_out(const RawShape& raw, const RawPulse& pulse) {
  const Index width = pulse.spectra.size();
  const Index wanted_columns = pulse.event.snr < 12.0F ? 1 : pulse.event.snr < 40.0F ? 2 : 4;
  Layout layout;
  layout.column_spectra = ceil_div(width, wanted_columns);
  layout.on_pulse = {kColumns / 2, kColumns / 2 + ceil_div(width, layout.column_spectra)};
  const auto delay_s = [&](double freq_mhz) {
    return dispersion_delay_s(pulse.event.dm, freq_mhz * (1.0 + pulse.velocity));
  };
  for (const double freq_mhz : raw.freq_mhz) {
    const double delay = (delay_s(freq_mhz) - delay_s(raw.freq_mhz.back())) / raw.sample_time_s;
    layout.firsts.push_back(pulse.spectra.begin + std::llround(delay) -
                            layout.on_pulse.begin * layout.column_spectra);
  }
  return layout;
}

/// A running mean that ignores NaN.
struct Mean {
  double sum = 0.0;
  Index count = 0;

  void add(double value) {
    if (!std::isnan(value)) {
      sum += value;
      ++count;
    }
  }
  float value() const { return over(static_cast<double>(count)); }
  /// The sum, scaled to unit variance if the values have unit variance.
  float standardised() const { return over(std::sqrt(count)); }
  float over(double divisor) const {
    return count > 0 ? static_cast<float>(sum / divisor) : kNoData;
  }
};

/// Accumulates raw samples into each channel's pixels.
class PixelReader {
 public:
  PixelReader(const RawSource& source, const Layout& layout, const CleaningPlan* cleaning)
      : source_(source),
        raw_(source.shape()),
        layout_(layout),
        cleaning_(cleaning),
        pixels_(Index{raw_.layout.channels} * kColumns) {}

  /// [channel][column]
  std::vector<Mean> read() && {
    const auto [first, last] = std::ranges::minmax(layout_.firsts);
    const Range wanted{first, last + kColumns * layout_.column_spectra};
    for (const Range& stretch : raw_.recorded()) {
      read_recorded(intersect(stretch, wanted));
    }
    return std::move(pixels_);
  }

 private:
  void read_recorded(Range spectra) {
    if (cleaning_ == nullptr || spectra.empty()) {
      read_unmasked(spectra, {});
      return;
    }
    const Index length = cleaning_->block_spectra();
    for (Index block = spectra.begin / length; block * length < spectra.end; ++block) {
      for (const MaskedStretch& stretch : cleaning_->stretches(block)) {
        read_unmasked(intersect(stretch.spectra, spectra),
                      cleaning_->masked_channels(stretch.interval));
      }
    }
  }

  void read_unmasked(Range spectra, std::span<const std::uint8_t> masked) {
    const Index step = ceil_div(kReadBytes, raw_.layout.spectrum_bytes());
    for (Index first = spectra.begin; first < spectra.end; first += step) {
      const Range piece{first, std::min(first + step, spectra.end)};
      packed_.clear();
      for (int channel = 0; channel < raw_.layout.channels; ++channel) {
        const Range own = intersect(layout_.spectra_of(channel), piece);
        if (own.empty() || (!masked.empty() && masked[channel] != 0)) {
          continue;
        }
        if (packed_.empty()) {
          packed_.resize(piece.size() * raw_.layout.spectrum_bytes());
          source_.read(piece, packed_);
        }
        with_packing(raw_.layout.type,
                     [&](auto packing) { add_channel<decltype(packing)>(channel, own, first); });
      }
    }
  }

  template <class Packing>
  void add_channel(int channel, Range spectra, Index first_packed) {
    const RawLayout& layout = raw_.layout;
    const int position = layout.position(channel);
    const int flip = layout.high_bits_first ? Packing::kFields - 1 : 0;
    const auto* units = reinterpret_cast<const typename Packing::Unit*>(packed_.data());
    for (Index spectrum = spectra.begin; spectrum < spectra.end; ++spectrum) {
      const Index unit =
          ((spectrum - first_packed) * layout.channels + position) / Packing::kFields;
      const Index column = (spectrum - layout_.firsts[channel]) / layout_.column_spectra;
      pixels_[Index{channel} * kColumns + column].add(
          Packing::sample(units[unit], (position % Packing::kFields) ^ flip));
    }
  }

  const RawSource& source_;
  const RawShape& raw_;
  const Layout& layout_;
  const CleaningPlan* cleaning_;
  std::vector<Mean> pixels_;
  std::vector<std::byte> packed_;
};

/// Scales the values so that those beside the pulse have a mean of 0 and a variance of 1. If those
/// are constant or too few, all values become NaN. Returns their original deviation.
double standardise(std::span<float> values, const Layout& layout) {
  constexpr Index kMinOffPulseSamples = 8;
  const auto mean_beside = [&](const auto& term) {
    Mean mean;
    for (Index column = 0; column < kColumns; ++column) {
      if (layout.is_beside_pulse(column)) {
        mean.add(term(values[column]));
      }
    }
    return mean;
  };
  const float level = mean_beside([](double value) { return value; }).value();
  const Mean squares = mean_beside([&](double value) { return (value - level) * (value - level); });
  const double deviation = std::sqrt(squares.sum / static_cast<double>(squares.count - 1));
  const bool is_usable = squares.count >= kMinOffPulseSamples && deviation > 0.0;
  for (float& value : values) {
    value = is_usable ? static_cast<float>((value - level) / deviation) : kNoData;
  }
  return deviation;
}

int count_rows(const RawPulse& pulse, const Layout& layout, int channels) {
  const double pixels = std::pow(pulse.event.snr / kPixelSnr, 2);
  int rows = kMinRows;
  while (rows < kMaxRows && static_cast<double>(rows * layout.on_pulse.size()) < pixels) {
    rows *= 2;
  }
  return std::min(rows, channels);
}

std::vector<float> standardised_sums(const std::vector<Mean>& means) {
  std::vector<float> values(means.size());
  std::ranges::transform(means, values.begin(), &Mean::standardised);
  return values;
}

/// The median of the values that are not NaN, or NaN if there are fewer than `min_count`.
double median_of(std::span<const float> values, Index min_count) {
  std::vector<double> known;
  std::ranges::copy_if(values, std::back_inserter(known),
                       [](float value) { return !std::isnan(value); });
  return std::ssize(known) < min_count ? kNoData : median(known);
}

/// The deviation of a profile's white noise, from second differences, which ignore a slow baseline.
double white_deviation(std::span<const float> profile) {
  constexpr double kMedianSize = 1.652;  // The median |second difference| of unit noise.
  constexpr Index kMinValues = 32;
  std::vector<float> sizes;
  for (std::size_t i = 2; i < profile.size(); ++i) {
    sizes.push_back(std::abs(profile[i] - 2.0F * profile[i - 1] + profile[i - 2]));
  }
  return median_of(sizes, kMinValues) / kMedianSize;
}

}  // namespace

RawPulse locate_pulse(const DedispersionPlan& plan, const RawShape& raw, const PulseEvent& event) {
  const Index spectra = std::llround(plan.sample_time_s() / raw.sample_time_s);
  const Index sample = plan.sample_map().input_of(
      std::clamp<Index>(event.sample, 0, plan.sample_map().output_samples() - 1));
  const Index first = plan.first_spectrum() + (sample - event.width / 2) * spectra;
  return {event,
          {first, first + event.width * spectra},
          plan.barycentre() ? plan.barycentre()->velocity : 0.0};
}

Waterfall make_waterfall(const RawSource& source, const RawPulse& pulse,
                         const CleaningPlan* cleaning) {
  require(!pulse.spectra.empty(), "a pulse has a width");
  const RawShape& raw = source.shape();
  const int channels = raw.layout.channels;
  const Layout layout = lay_out(raw, pulse);
  const std::vector<Mean> samples = PixelReader(source, layout, cleaning).read();

  const int rows = count_rows(pulse, layout, channels);
  std::vector<Mean> pixels(Index{rows} * kColumns);
  std::vector<Mean> profile(kColumns);
  std::vector<Mean> spectrum(rows);
  std::vector<float> values(kColumns);
  for (Index channel = 0; channel < channels; ++channel) {
    std::ranges::transform(std::span(samples).subspan(channel * kColumns, kColumns), values.begin(),
                           &Mean::value);
    standardise(values, layout);
    const Index row = (2 * channel + 1) * rows / (Index{2} * channels);
    for (Index column = 0; column < kColumns; ++column) {
      pixels[row * kColumns + column].add(values[column]);
      profile[column].add(values[column]);
      spectrum[row].add(layout.on_pulse.contains(column) ? values[column] : kNoData);
    }
  }

  Waterfall waterfall{pulse.event,
                      rows,
                      kColumns,
                      standardised_sums(pixels),
                      standardised_sums(profile),
                      standardised_sums(spectrum),
                      layout.on_pulse};
  waterfall.channel_noise = 1.0 / standardise(waterfall.profile, layout);
  waterfall.column_s = static_cast<double>(layout.column_spectra) * raw.sample_time_s;
  waterfall.start_s = -static_cast<double>(layout.on_pulse.begin) * waterfall.column_s -
                      0.5 * static_cast<double>(pulse.spectra.size()) * raw.sample_time_s;
  waterfall.freq_mhz = raw.freq_mhz;
  waterfall.channel_width_mhz = raw.channel_width_mhz;
  return waterfall;
}

bool confirms_event(const Waterfall& waterfall, int block_samples) {
  constexpr double kMinShare = 1.0 / 3;
  const std::span profile(waterfall.profile);
  const Range on = waterfall.on_pulse;
  const auto columns = static_cast<double>(on.size());
  const double mean =
      std::accumulate(profile.begin() + on.begin, profile.begin() + on.end, 0.0) / columns;
  // A pulsar's other pulses inflate the first measure of the noise, and a baseline the second.
  const double noise = std::min(white_deviation(profile), waterfall.channel_noise);
  const double needed = kMinShare * waterfall.event.snr * noise / std::sqrt(columns);

  // Try two baselines. The near flanks follow a drifting baseline. Flanks as wide as a block, like
  // the search's own baseline, reach beyond a pulse that is wider than its boxcar.
  const Index near = 4 * on.size();
  const Index far = std::clamp(on.size() * block_samples / (Index{2} * waterfall.event.width), near,
                               std::min(on.begin, std::ssize(profile) - on.end));
  return std::ranges::any_of(std::array{near, far}, [&](Index reach) {
    const double baseline = 0.5 * (median_of(profile.subspan(on.begin - reach, reach), 1) +
                                   median_of(profile.subspan(on.end, reach), 1));
    return std::isnan(mean + baseline + needed) || mean - baseline >= needed;
  });
}

}  // namespace stretto
