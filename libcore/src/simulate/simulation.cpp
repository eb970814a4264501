#include "stretto/simulate/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "simulate/simulated_signal.hpp"
#include "simulate/simulated_transients.hpp"
#include "simulate/simulation_kernels.hpp"
#include "stretto/base/error.hpp"
#include "stretto/base/observation.hpp"

namespace stretto {
namespace {

constexpr double kTwoPi = 2.0 * std::numbers::pi;
constexpr Index kPieceValues = 4096;  // Small enough to stay in the L1 cache until it is packed.

/// The pulsar's own time at `t_s` from the middle, and its first two derivatives.
struct Clock {
  double time_s;
  double rate;
  double drift_per_s;
};

Clock pulsar_clock(const SimulatedPulsar& pulsar, double t_s) {
  const double a = pulsar.acceleration_m_s2 / kSpeedOfLight_m_s;
  const double j = pulsar.jerk_m_s3 / kSpeedOfLight_m_s;
  Clock clock{t_s * (1.0 + t_s * (a / 2.0 + t_s * (j / 6.0))), 1.0 + t_s * (a + t_s * (j / 2.0)),
              a + t_s * j};
  if (const auto& orbit = pulsar.orbit) {
    const double omega = kTwoPi / orbit->period_s;
    const double angle = omega * t_s + kTwoPi * orbit->phase_turns;
    clock.time_s -= orbit->axis_lt_s * std::sin(angle);
    clock.rate -= orbit->axis_lt_s * omega * std::cos(angle);
    clock.drift_per_s += orbit->axis_lt_s * omega * omega * std::sin(angle);
  }
  return clock;
}

/// A bound on the drift of the pulsar's clock within `reach_s` of the middle.
double largest_drift_per_s(const SimulatedPulsar& pulsar, double reach_s) {
  const auto& orbit = pulsar.orbit;
  return (std::abs(pulsar.acceleration_m_s2) + std::abs(pulsar.jerk_m_s3) * reach_s) /
             kSpeedOfLight_m_s +
         (orbit ? orbit->axis_lt_s * std::pow(kTwoPi / orbit->period_s, 2) : 0.0);
}

void check_pulsar(const SimulatedPulsar& pulsar, double sample_time_s, double duration_s) {
  if (!(pulsar.period_s >= 2.0 * sample_time_s && std::isfinite(pulsar.period_s))) {
    throw UsageError(fmt::format("a period of {} s is under two samples of {} s", pulsar.period_s,
                                 sample_time_s));
  }
  if (!(pulsar.duty_cycle > 0.0 && pulsar.duty_cycle <= 0.5)) {
    throw UsageError("a duty cycle must be above 0 and at most 0.5");
  }
  if (!(pulsar.dm >= 0.0 && pulsar.dm <= 1e6 && pulsar.snr >= 0.0 && pulsar.snr <= 1e12)) {
    throw UsageError("a DM must be 0 to 1e6, and an S/N 0 to 1e12");
  }
  const auto& orbit = pulsar.orbit;
  if (orbit && !(orbit->period_s > 0.0 && orbit->axis_lt_s >= 0.0)) {
    throw UsageError("an orbit needs a positive period and an axis that is not negative");
  }
  const double speed =  // v / c
      (std::abs(pulsar.acceleration_m_s2) + std::abs(pulsar.jerk_m_s3) * duration_s / 4.0) *
          duration_s / 2.0 / kSpeedOfLight_m_s +
      (orbit ? orbit->axis_lt_s * kTwoPi / orbit->period_s : 0.0);
  if (!(speed < 1.0) || !std::isfinite(pulsar.phase_turns + pulsar_clock(pulsar, 0.0).time_s)) {
    throw UsageError("a pulsar must have a finite phase, and move more slowly than light");
  }
}

/// A time series is one channel, which no DM delays.
RawShape series_shape(Index samples, double sample_time_s) {
  return make_raw_shape({1, SampleType::f32}, 1.0, 1.0, sample_time_s, samples);
}

/// Scales the pulse to a mean of 0, and so that its squares over `values` samples add up to S/N^2.
PulseShape pulse_shape(const SimulatedPulsar& pulsar, double sample_time_s, double values) {
  constexpr int kPoints = 1024;
  const double width = std::hypot(pulsar.duty_cycle, sample_time_s / pulsar.period_s);
  PulseShape shape{static_cast<float>(4.0 * std::numbers::ln2 / (width * width)), 1.0F, 0.0F};

  // Integrate one side of the pulse by the midpoint rule.
  const auto half_step =
      static_cast<Phase>(std::ceil(std::min(0.5, 4.0 * width) * 0x1p31 / kPoints));
  std::array<float, kPoints> side{};
  add_pulse_along(shape, half_step, 2 * half_step, side);
  double mean = 0.0;
  double mean_square = 0.0;
  for (const double value : side) {
    mean += value * half_step * 0x1p-30;
    mean_square += value * value * half_step * 0x1p-30;
  }
  const double height = pulsar.snr / std::sqrt(values * (mean_square - mean * mean));
  shape.height = static_cast<float>(height);
  shape.baseline = static_cast<float>(height * mean);
  return shape;
}

/// A pulsar in one observation. Its phase is exact at every multiple of run_samples(), and is
/// interpolated linearly between them.
class PulseTrain {
 public:
  struct Run {
    Phase start;
    Phase step;
  };

  PulseTrain(const SimulatedPulsar& pulsar, Index samples, double sample_time_s, int channels)
      : pulsar_(pulsar),
        sample_time_s_(sample_time_s),
        middle_s_(static_cast<double>(samples) * sample_time_s / 2.0),
        start_s_(pulsar_clock(pulsar, -middle_s_).time_s),
        shape_(pulse_shape(pulsar, sample_time_s, static_cast<double>(samples) * channels)) {
    constexpr double kLargestErrorTurns = 1e-5;
    const double drift = largest_drift_per_s(pulsar, middle_s_) / pulsar.period_s;
    while (run_samples_ > 1 && drift * std::pow(run_s(), 2) / 8.0 > kLargestErrorTurns) {
      run_samples_ /= 2;
    }
  }

  PulseShape shape() const { return shape_; }
  Index run_samples() const { return run_samples_; }

  /// The run that starts at `first_sample`, in a channel that lags the highest by `delay_s`.
  Run run(Index first_sample, double delay_s) const {
    const double t_s = (static_cast<double>(first_sample) + 0.5) * sample_time_s_ - delay_s;
    const double first = turns(t_s);
    return {to_phase(first),
            to_phase((turns(t_s + run_s()) - first) / static_cast<double>(run_samples_))};
  }

 private:
  static Phase to_phase(double turns) {
    return static_cast<Phase>(static_cast<Index>((turns - std::floor(turns)) * 0x1p32));
  }

  double run_s() const { return static_cast<double>(run_samples_) * sample_time_s_; }

  double turns(double since_start_s) const {
    return pulsar_.phase_turns +
           (pulsar_clock(pulsar_, since_start_s - middle_s_).time_s - start_s_) / pulsar_.period_s;
  }

  const SimulatedPulsar& pulsar_;
  double sample_time_s_;
  double middle_s_;
  double start_s_;
  PulseShape shape_;
  Index run_samples_ = 1024;
};

void fill_background(const Simulation& simulation, Index stream, Index first,
                     std::span<float> values) {
  if (simulation.noise) {
    fill_noise(simulation.seed, stream, first, values);
  } else {
    std::ranges::fill(values, 0.0F);
  }
}

}  // namespace

/// A pulsar in every channel of a filterbank.
class SimulatedSignal::DispersedTrain {
 public:
  DispersedTrain(const SimulatedPulsar& pulsar, const RawShape& raw)
      : train_(pulsar, raw.spectra, raw.sample_time_s, raw.layout.channels),
        delays_s_(position_delays_s(raw, pulsar.dm)),
        starts_(raw.layout.channels),
        steps_(raw.layout.channels) {}

  void add_to(Index spectrum, std::span<float> values) {
    if (!run_.contains(spectrum)) {
      const Index first = spectrum - spectrum % train_.run_samples();
      run_ = {first, first + train_.run_samples()};
      for (std::size_t position = 0; position < delays_s_.size(); ++position) {
        const auto [start, step] = train_.run(first, delays_s_[position]);
        starts_[position] = start;
        steps_[position] = step;
      }
    }
    add_pulse_across(train_.shape(), starts_.data(), steps_.data(),
                     static_cast<Phase>(spectrum - run_.begin), values);
  }

 private:
  PulseTrain train_;
  Range run_;
  std::vector<double> delays_s_;  // [position], as are the other two
  std::vector<Phase> starts_;
  std::vector<Phase> steps_;
};

SimulatedSignal::SimulatedSignal(const Simulation& simulation, const RawShape& raw)
    : channels_(raw.layout.channels), transients_(simulation, raw, 0) {
  for (const SimulatedPulsar& pulsar : simulation.pulsars) {
    trains_.emplace_back(pulsar, raw);
  }
}

SimulatedSignal::~SimulatedSignal() = default;

void SimulatedSignal::add_to(Range spectra, std::span<float> values) {
  for (DispersedTrain& train : trains_) {
    for (Index i = 0; i < spectra.size(); ++i) {
      train.add_to(spectra.begin + i, values.subspan(i * channels_, channels_));
    }
  }
  transients_.add_to(spectra, values);
}

void check_simulation(const Simulation& simulation, const RawShape& raw) {
  if (!(raw.spectra > 0 && raw.sample_time_s > 0.0)) {
    throw UsageError("a simulation needs at least one sample, of a positive length");
  }
  for (const SimulatedPulsar& pulsar : simulation.pulsars) {
    check_pulsar(pulsar, raw.sample_time_s, raw.duration_s());
  }
  check_transients(simulation, raw);
}

MeanMotion mean_motion(const SimulatedPulsar& pulsar, double duration_s) {
  const Clock start = pulsar_clock(pulsar, -duration_s / 2.0);
  const Clock end = pulsar_clock(pulsar, duration_s / 2.0);
  return {(end.time_s - start.time_s) / pulsar.period_s,
          (end.rate - start.rate) * duration_s / pulsar.period_s,
          (end.drift_per_s - start.drift_per_s) * duration_s * duration_s / pulsar.period_s};
}

SampleScale simulated_scale(SampleType type) {
  switch (type) {
    case SampleType::u1:
      return {0.5, 1.0};
    case SampleType::u2:
      return {1.5, 1.0};
    case SampleType::u4:
      return {7.5, 3.0};
    case SampleType::u8:
      return {128.0, 16.0};
    case SampleType::i8:
      return {0.0, 16.0};
    case SampleType::u16:
      return {32768.0, 1024.0};
    case SampleType::i16:
      return {0.0, 1024.0};
    case SampleType::f32:
      break;
  }
  return {0.0, 1.0};
}

std::vector<float> bandpass_gains(int channels, double rolloff_db) {
  std::vector<float> gains(channels);
  for (int position = 0; position < channels; ++position) {
    const double offset = (2.0 * position + 1.0) / channels - 1.0;
    gains[position] = static_cast<float>(std::pow(10.0, -0.1 * rolloff_db * offset * offset));
  }
  return gains;
}

SimulatedFilterbank::SimulatedFilterbank(RawShape shape, Simulation simulation,
                                         Polarisation polarisation)
    : shape_(std::move(shape)), simulation_(std::move(simulation)), polarisation_(polarisation) {
  const RawLayout& layout = shape_.layout;
  require(layout.channels > 0 && layout.channels <= kMaxChannels &&
              std::ssize(shape_.freq_mhz) == layout.channels,
          "every channel needs a frequency");
  if (layout.channels * sample_bits(layout.type) % 8 != 0) {
    throw UsageError(fmt::format("{} channels of {} bits do not fill whole bytes", layout.channels,
                                 sample_bits(layout.type)));
  }
  if (!(shape_.freq_mhz.front() > 0.0)) {
    throw UsageError(fmt::format("the lowest channel would be at {} MHz", shape_.freq_mhz.front()));
  }
  check_simulation(simulation_, shape_);
  if (simulation_.rolloff_db != 0.0) {
    if (sample_bits(layout.type) < 8) {
      throw UsageError("samples of under 8 bits cannot hold a bandpass");
    }
    gains_ = bandpass_gains(layout.channels, simulation_.rolloff_db);
  }
}

void SimulatedFilterbank::read(Range spectra, std::span<std::byte> packed) const {
  const RawLayout& layout = shape_.layout;
  require(std::ssize(packed) == spectra.size() * layout.spectrum_bytes(),
          "the buffer must fit the spectra");
  SimulatedSignal signal(simulation_, shape_);
  const SampleScale scale = simulated_scale(layout.type);
  // Signals are added at full height, so each polarisation's noise is raised and the sum lowered.
  const float noise = std::sqrt(static_cast<float>(polarisation_.count));
  const float deviation = static_cast<float>(scale.deviation) / noise;
  const float level = static_cast<float>(scale.mean) / deviation;
  const Index step = ceil_div(kPieceValues, layout.channels);
  std::vector<float> buffer(step * layout.channels);
  for (Index first = spectra.begin; first < spectra.end; first += step) {
    const Index count = std::min(step, spectra.end - first);
    const std::span values = std::span(buffer).first(count * layout.channels);
    fill_background(simulation_, polarisation_.number, first * layout.channels, values);
    if (polarisation_.count > 1) {
      std::ranges::for_each(values, [noise](float& value) { value *= noise; });
    }
    signal.add_to({first, first + count}, values);
    for (auto row = values.begin(); !gains_.empty() && row != values.end();
         row += layout.channels) {
      std::transform(gains_.begin(), gains_.end(), row, row,
                     [level](float gain, float value) { return gain * (value + level) - level; });
    }
    pack_samples(layout, static_cast<float>(scale.mean), deviation, values,
                 packed.subspan((first - spectra.begin) * layout.spectrum_bytes()));
  }
}

SimulatedSeries::SimulatedSeries(Index samples, double sample_time_s, Simulation simulation,
                                 Index items)
    : samples_(samples),
      sample_time_s_(sample_time_s),
      simulation_(std::move(simulation)),
      items_(items) {
  if (!simulation_.bad_bands.empty()) {
    throw UsageError("a time series has no channels for a bad band");
  }
  check_simulation(simulation_, series_shape(samples, sample_time_s));
  if (samples % 2 != 0) {
    throw UsageError(fmt::format("a series needs an even number of samples, not {}", samples));
  }
}

SeriesShape SimulatedSeries::shape(Index /*item*/) const {
  return {Domain::time, samples_, static_cast<double>(samples_) * sample_time_s_};
}

void SimulatedSeries::read(Index item, Index first, std::span<float> values) const {
  fill_background(simulation_, item, first, values);
  const Range wanted{first, first + std::ssize(values)};
  for (const SimulatedPulsar& pulsar : simulation_.pulsars) {
    const PulseTrain train(pulsar, samples_, sample_time_s_, 1);
    const Index length = train.run_samples();
    for (Index begin = first - first % length; begin < wanted.end; begin += length) {
      const Range part = intersect({begin, begin + length}, wanted);
      const auto [start, step] = train.run(begin, 0.0);
      add_pulse_along(train.shape(), start + static_cast<Phase>(part.begin - begin) * step, step,
                      values.subspan(part.begin - first, part.size()));
    }
  }
  SimulatedTransients(simulation_, series_shape(samples_, sample_time_s_), item)
      .add_to(wanted, values);
}

RawShape make_raw_shape(const RawLayout& layout, double low_edge_mhz, double bandwidth_mhz,
                        double sample_time_s, Index spectra) {
  RawShape shape;
  shape.layout = layout;
  shape.channel_width_mhz = bandwidth_mhz / layout.channels;
  for (int channel = 0; channel < layout.channels; ++channel) {
    shape.freq_mhz.push_back(low_edge_mhz + (channel + 0.5) * shape.channel_width_mhz);
  }
  shape.sample_time_s = sample_time_s;
  shape.spectra = spectra;
  return shape;
}

}  // namespace stretto
