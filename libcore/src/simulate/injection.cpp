#include "stretto/simulate/injection.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "base/order_statistics.hpp"
#include "simulate/simulated_signal.hpp"
#include "simulate/simulation_kernels.hpp"
#include "stretto/base/error.hpp"
#include "stretto/raw/packing.hpp"

namespace stretto {
namespace {

// The noise is measured in blocks that are spread evenly over the observation. A block is short
// enough to ignore a slow drift, and the median over blocks ignores interference.
constexpr Index kBlockSpectra = 512;
constexpr Index kMaxBlocks = 128;

struct SampleRange {
  float low;
  float high;
};

SampleRange sample_range(SampleType type) {
  if (type == SampleType::f32) {
    return {std::numeric_limits<float>::lowest(), std::numeric_limits<float>::max()};
  }
  const int bias = sample_bias(type);
  return {static_cast<float>(-bias), static_cast<float>((1 << sample_bits(type)) - 1 - bias)};
}

/// The noise of one channel in one block.
struct BlockNoise {
  float deviation = 0.0F;
  float share_lowest = 0.0F;  ///< The fractions of the samples at each end of their range.
  float share_highest = 0.0F;
};

/// [position], from values[spectrum][position].
std::vector<BlockNoise> measure_block(std::span<const float> values, const RawLayout& layout) {
  struct Sums {
    double first = 0.0;
    double second = 0.0;
    int lowest = 0;
    int highest = 0;
  };
  const SampleRange range = sample_range(layout.type);
  const Index spectra = std::ssize(values) / layout.channels;
  std::vector<Sums> sums(layout.channels);
  for (Index spectrum = 0; spectrum < spectra; ++spectrum) {
    for (int position = 0; position < layout.channels; ++position) {
      const float value = values[spectrum * layout.channels + position];
      const double offset = double{value} - values[position];
      Sums& sum = sums[position];
      sum.first += offset;
      sum.second += offset * offset;
      sum.lowest += value == range.low ? 1 : 0;
      sum.highest += value == range.high ? 1 : 0;
    }
  }
  const auto count = static_cast<double>(spectra);
  std::vector<BlockNoise> noise(layout.channels);
  std::ranges::transform(sums, noise.begin(), [count](const Sums& sum) {
    const double squares = std::max(0.0, sum.second - sum.first * sum.first / count);
    return BlockNoise{static_cast<float>(std::sqrt(squares / std::max(1.0, count - 1.0))),
                      static_cast<float>(sum.lowest / count),
                      static_cast<float>(sum.highest / count)};
  });
  return noise;
}

/// Sets to 0 the signal of every sample in a long run of equal values. Both are
/// [spectrum][position], and `signal` starts at spectrum `skip` of `values`.
void spare_dead_samples(std::span<const float> values, Index channels, Index skip,
                        std::span<float> signal) {
  constexpr Index kRun = InjectedFilterbank::kDeadSpectra;
  const Range wanted{skip, skip + std::ssize(signal) / channels};
  std::vector<Index> run_begins(channels, 0);
  for (Index spectrum = 1; spectrum < std::ssize(values) / channels; ++spectrum) {
    for (Index position = 0; position < channels; ++position) {
      const Index at = spectrum * channels + position;
      Index& begin = run_begins[position];
      begin = values[at] == values[at - channels] ? begin : spectrum;
      if (const Index length = spectrum + 1 - begin; length >= kRun) {
        const Range dead = intersect({length == kRun ? begin : spectrum, spectrum + 1}, wanted);
        for (Index i = dead.begin; i < dead.end; ++i) {
          signal[(i - skip) * channels + position] = 0.0F;
        }
      }
    }
  }
}

}  // namespace

InjectedFilterbank::InjectedFilterbank(const RawSource& data, Simulation simulation)
    : source_(data),
      source_layout_(data.shape().layout),
      shape_(data.shape()),
      simulation_(std::move(simulation)) {
  shape_.layout.high_bits_first = false;
  shape_.gaps.clear();
  check_simulation(simulation_, shape_);
  measure_channels();
  if (live_channels() == 0) {
    throw InputError("no channel varies, so there is no noise against which to set an S/N");
  }
  const double gain = std::sqrt(static_cast<double>(shape_.layout.channels) / live_channels());
  for (SimulatedPulsar& pulsar : simulation_.pulsars) {
    pulsar.snr *= gain;
  }
  for (SimulatedPulse& pulse : simulation_.pulses) {
    pulse.snr *= gain;
  }
}

std::vector<float> InjectedFilterbank::read_values(Range spectra) const {
  std::vector<std::byte> bytes(spectra.size() * source_layout_.spectrum_bytes());
  source_.read(spectra, bytes);
  std::vector<float> values(spectra.size() * source_layout_.channels);
  with_packing(source_layout_.type, [&]<class Packing>(Packing) {
    for (Index index = 0; index < std::ssize(values) / Packing::kFields; ++index) {
      typename Packing::Unit unit{};
      std::memcpy(&unit, &bytes[index * sizeof unit], sizeof unit);
      for (int field = 0; field < Packing::kFields; ++field) {
        values[index * Packing::kFields + Packing::position(source_layout_, 0, field)] =
            static_cast<float>(Packing::sample(unit, field));
      }
    }
  });
  return values;
}

void InjectedFilterbank::measure_channels() {
  const Index length = std::min(kBlockSpectra, shape_.spectra);
  const Index blocks = std::min(kMaxBlocks, shape_.spectra / length);
  std::vector<std::vector<BlockNoise>> live(shape_.layout.channels);  // [position][block]
  for (Index block = 0; block < blocks; ++block) {
    const Index first = block * shape_.spectra / blocks;
    const std::vector<BlockNoise> noise =
        measure_block(read_values({first, first + length}), shape_.layout);
    for (std::size_t position = 0; position < noise.size(); ++position) {
      if (noise[position].deviation > 0.0F) {
        live[position].push_back(noise[position]);
      }
    }
  }
  channels_.resize(live.size());
  std::ranges::transform(live, channels_.begin(), [](std::vector<BlockNoise>& noise) {
    return noise.empty() ? Channel{}
                         : Channel{upper_median(noise, &BlockNoise::deviation),
                                   1.0F / (1.0F - upper_median(noise, &BlockNoise::share_highest)),
                                   1.0F / (1.0F - upper_median(noise, &BlockNoise::share_lowest))};
  });
}

void InjectedFilterbank::add_signal(Index first, std::span<const float> signal,
                                    std::span<float> values) const {
  const bool is_real = shape_.layout.type == SampleType::f32;
  const SampleRange range = sample_range(shape_.layout.type);
  const Index count = shape_.layout.channels;
  std::vector<float> dither(values.size());
  fill_uniform(simulation_.seed, kDitherStream, first * count, dither);
  double wanted = 0.0;
  double added = 0.0;
  for (Index start = 0; start < std::ssize(values); start += count) {
    for (Index at = start; at < start + count; ++at) {
      const Channel& channel = channels_[at - start];
      if (channel.deviation == 0.0F) {
        continue;
      }
      const float gain = signal[at] > 0.0F ? channel.rise_gain : channel.fall_gain;
      const float change = std::clamp(signal[at] * channel.deviation * gain, range.low - values[at],
                                      range.high - values[at]);
      wanted += double{signal[at]} * signal[at];
      added += double{signal[at]} * change / channel.deviation;
      const float whole = std::floor(change);
      values[at] += is_real ? change : whole + (dither[at] < change - whole ? 1.0F : 0.0F);
    }
  }
  const std::scoped_lock lock(mutex_);
  wanted_energy_ += wanted;
  added_energy_ += added;
}

void InjectedFilterbank::read(Range spectra, std::span<std::byte> packed) const {
  const RawLayout& layout = shape_.layout;
  require(std::ssize(packed) == spectra.size() * layout.spectrum_bytes(),
          "the buffer must fit the spectra");
  SimulatedSignal simulated(simulation_, shape_);
  const Index step = std::max<Index>(8 * kDeadSpectra, (1 << 18) / layout.channels);
  for (Index first = spectra.begin; first < spectra.end; first += step) {
    const Range piece = intersect({first, first + step}, spectra);
    std::vector<float> signal(piece.size() * layout.channels);
    simulated.add_to(piece, signal);

    const Range around =
        intersect({piece.begin - kDeadSpectra, piece.end + kDeadSpectra}, {0, shape_.spectra});
    std::vector<float> surroundings = read_values(around);
    const Index skip = piece.begin - around.begin;
    spare_dead_samples(surroundings, layout.channels, skip, signal);

    const std::span values = std::span(surroundings).subspan(skip * layout.channels, signal.size());
    add_signal(first, signal, values);
    pack_samples(layout, 0.0F, 1.0F, values,
                 packed.subspan((first - spectra.begin) * layout.spectrum_bytes()));
  }
}

int InjectedFilterbank::live_channels() const {
  return static_cast<int>(std::ranges::count_if(
      channels_, [](const Channel& channel) { return channel.deviation > 0.0F; }));
}

double InjectedFilterbank::unweighted_share() const {
  double sum = 0.0;
  double squares = 0.0;
  for (const Channel& channel : channels_) {
    sum += channel.deviation;
    squares += double{channel.deviation} * channel.deviation;
  }
  return sum / std::sqrt(squares * live_channels());
}

double InjectedFilterbank::unsaturated_share() const {
  const std::scoped_lock lock(mutex_);
  return wanted_energy_ > 0.0 ? added_energy_ / wanted_energy_ : 1.0;
}

}  // namespace stretto
