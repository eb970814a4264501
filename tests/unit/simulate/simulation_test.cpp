#include "stretto/simulate/simulation.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "reference/spectrum/fourier.hpp"
#include "stretto/base/error.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

using enum SampleType;
using doctest::Approx;

constexpr double kSampleTime_s = 1e-4;

std::vector<float> read_all(const SimulatedSeries& series, Index item = 0) {
  std::vector<float> values(series.shape(item).values);
  series.read(item, 0, values);
  return values;
}

std::vector<std::byte> read_bytes(const RawSource& source, Range spectra) {
  std::vector<std::byte> bytes(spectra.size() * source.shape().layout.spectrum_bytes());
  source.read(spectra, bytes);
  return bytes;
}

/// Returns [spectrum][channel], in standard deviations from the noise mean.
std::vector<float> read_all(const SimulatedFilterbank& source) {
  const RawLayout& layout = source.shape().layout;
  const SampleScale scale = simulated_scale(layout.type);
  const std::vector<std::byte> bytes = read_bytes(source, {0, source.shape().spectra});
  std::vector<float> values(source.shape().spectra * layout.channels);
  for (Index t = 0; t < source.shape().spectra; ++t) {
    unpack_spectrum(layout,
                    std::span(bytes).subspan(t * layout.spectrum_bytes(), layout.spectrum_bytes()),
                    std::span(values).subspan(t * layout.channels, layout.channels));
  }
  for (float& value : values) {
    value = static_cast<float>((value - scale.mean) / scale.deviation);
  }
  return values;
}

RawShape band(const RawLayout& layout, Index spectra) {
  return make_raw_shape(layout, 400.0, 64.0, kSampleTime_s, spectra);
}

double dot(std::span<const float> a, std::span<const float> b) {
  double sum = 0.0;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    sum += double{a[i]} * b[i];
  }
  return sum;
}

/// The phase of a series' fundamental near one sample, minus the model's phase, in turns.
template <class Turns>
double phase_residual(const std::vector<float>& series, Range samples, const Turns& turns) {
  reference::Complex sum = 0.0;
  for (Index t = samples.begin; t < samples.end; ++t) {
    const double window = std::sin(std::numbers::pi * static_cast<double>(t - samples.begin) /
                                   static_cast<double>(samples.size()));
    sum += window * window * series[t] *
           reference::phasor(-turns((static_cast<double>(t) + 0.5) * kSampleTime_s));
  }
  return std::arg(sum) / (2.0 * std::numbers::pi);
}

TEST_CASE("simulated noise is Gaussian out to its tails") {
  constexpr Index kCount = Index{1} << 24;
  const std::vector<float> noise = read_all(SimulatedSeries(kCount, kSampleTime_s, {}));
  std::array<Index, 50> counts{};  // Bins of 0.2 sigma from -5 sigma; the end bins are open.
  for (const float value : noise) {
    ++counts.at(std::clamp(static_cast<int>(std::floor(5.0F * value)) + 25, 0, 49));
  }
  const auto above = [](int edge) {
    return edge == 0 ? 1.0 : edge == 50 ? 0.0 : std::erfc((edge - 25) / 5.0 / std::sqrt(2.0)) / 2.0;
  };
  double chi_square = 0.0;
  for (int bin = 0; bin < 50; ++bin) {
    const double expected = kCount * (above(bin) - above(bin + 1));
    chi_square += std::pow(static_cast<double>(counts.at(bin)) - expected, 2) / expected;
  }
  CHECK(chi_square < 95.0);  // 49 degrees of freedom: one chance in 10^4
  CHECK(std::abs(dot(noise, noise) / kCount - 1.0) < 4.0 * std::sqrt(2.0 / kCount));
}

TEST_CASE("simulated noise has no periodicity, in its values or in their squares") {
  constexpr Index kCount = Index{1} << 19;
  const std::vector<float> noise = read_all(SimulatedSeries(kCount, kSampleTime_s, {.seed = 0}));
  for (const bool squared : {false, true}) {
    reference::Series series(noise.begin(), noise.end());
    for (double& value : series) {
      value = squared ? (value * value - 1.0) / std::sqrt(2.0) : value;
    }
    double largest = 0.0;
    for (const reference::Complex value : reference::packed_spectrum(series)) {
      largest = std::max(largest, std::norm(value) / kCount);
    }
    CHECK(largest < std::log(kCount / 2) + 7.0);
    for (const Index lag : {1, 2, 3, 16, 255, 256, 257, 512, 1024, 4096}) {
      const double sum =
          std::inner_product(series.begin() + lag, series.end(), series.begin(), 0.0);
      CHECK_MESSAGE(std::abs(sum) < 4.5 * std::sqrt(kCount), "lag " << lag);
    }
  }
}

TEST_CASE("simulated noise is unrelated between seeds, between items, and 2^32 samples apart") {
  constexpr Index kCount = 100000;
  const SimulatedSeries series(Index{1} << 42, kSampleTime_s, {.seed = 1}, 2);
  std::vector pieces(5, std::vector<float>(kCount));
  series.read(0, 0, pieces[0]);
  series.read(1, 0, pieces[1]);
  series.read(0, Index{1} << 32, pieces[2]);
  series.read(0, Index{1} << 41, pieces[3]);
  SimulatedSeries(kCount, kSampleTime_s, {.seed = 2}).read(0, 0, pieces[4]);
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      CHECK(std::abs(dot(pieces[i], pieces[j])) < 4.5 * std::sqrt(kCount));
    }
  }
}

TEST_CASE("simulated data do not depend on how they are read") {
  const Simulation simulation = {
      {{.period_s = 0.0123, .dm = 30.0, .snr = 500.0, .orbit = CircularOrbit{3.0, 0.002, 0.1}},
       {.period_s = 0.1, .dm = 3.0, .snr = 300.0}}};
  Random random(1);
  for (const SampleType type : {u1, u2, u4, u8, i8, u16, i16, f32}) {
    const SimulatedFilterbank source(band({40, type, true, random.coin()}, 5000), simulation);
    const std::vector<std::byte> whole = read_bytes(source, {0, 5000});
    for (int trial = 0; trial < 10; ++trial) {
      const Index first = random.integer(0, 3000);
      const std::vector<std::byte> part =
          read_bytes(source, {first, first + random.integer(1, 2000)});
      CHECK(std::equal(part.begin(), part.end(),
                       whole.begin() + first * source.shape().layout.spectrum_bytes()));
    }
  }
  const SimulatedSeries series(20000, kSampleTime_s, simulation);
  const std::vector<float> whole = read_all(series);
  for (int trial = 0; trial < 20; ++trial) {
    const Index first = random.integer(0, 15000);
    std::vector<float> part(random.integer(1, 5000));
    series.read(0, first, part);
    CHECK(std::equal(part.begin(), part.end(), whole.begin() + first));
  }
}

TEST_CASE("a simulated pulsar has no mean, and the S/N and the width that were asked for") {
  constexpr Index kCount = 400000;
  for (const double duty_cycle : {1e-4, 0.02, 0.1, 0.5}) {
    CAPTURE(duty_cycle);
    const double period_s = 40.0 / 1237;
    const SimulatedPulsar pulsar = {.period_s = period_s, .duty_cycle = duty_cycle, .snr = 37.0};
    const std::vector<float> signal =
        read_all(SimulatedSeries(kCount, kSampleTime_s, {.pulsars = {pulsar}, .noise = false}));
    CHECK(std::sqrt(dot(signal, signal)) == Approx(37.0).epsilon(2e-3));
    CHECK(std::abs(std::accumulate(signal.begin(), signal.end(), 0.0)) < 0.1 * std::sqrt(kCount));

    const auto [low, high] = std::ranges::minmax(signal);
    const float half = duty_cycle < 0.5 ? (low + high) / 2 : low + (high - low) * 7 / 15;
    const auto above = std::ranges::count_if(signal, [&](float value) { return value > half; });
    CHECK(static_cast<double>(above) / kCount ==
          Approx(std::hypot(duty_cycle, kSampleTime_s / period_s)).epsilon(0.01).scale(0));
  }
}

TEST_CASE("a matched filter finds the S/N in every type of sample, less what rounding takes") {
  const SimulatedPulsar pulsar = {.period_s = 0.0231, .dm = 11.0, .duty_cycle = 0.2, .snr = 200.0};
  const std::vector<float> filter =
      read_all(SimulatedFilterbank(band({64, f32}, 20000), {.pulsars = {pulsar}, .noise = false}));
  for (const auto& [type, kept] : {std::pair{u1, 0.798},
                                   {u2, 0.939},
                                   {u4, 0.994},
                                   {u8, 1.0},
                                   {i8, 1.0},
                                   {u16, 1.0},
                                   {i16, 1.0},
                                   {f32, 1.0}}) {
    const int bits = sample_bits(type);
    CAPTURE(bits);
    const RawShape shape = band({64, type, true, type == u2}, 20000);
    const std::vector<float> noise = read_all(SimulatedFilterbank(shape, {.seed = 5}));
    const std::vector<float> data = read_all(SimulatedFilterbank(shape, {{pulsar}, 6}));
    const auto count = static_cast<double>(noise.size());
    const double deviation = std::sqrt(dot(noise, noise) / count);
    CHECK(std::abs(std::accumulate(noise.begin(), noise.end(), 0.0)) < 4.0 * std::sqrt(count));
    const double snr = dot(data, filter) / std::sqrt(dot(filter, filter)) / deviation;
    CHECK(std::abs(snr - 200.0 * kept) < 4.0);
  }
}

TEST_CASE("simulated samples saturate and do not wrap round") {
  const Simulation blinding = {{{.period_s = 0.01, .duty_cycle = 0.3, .snr = 1e12}}};
  for (const SampleType type : {u1, u2, u4, u8, i8, u16, i16}) {
    const std::vector<float> values = read_all(SimulatedFilterbank(band({8, type}, 100), blinding));
    const auto [low, high] = std::ranges::minmax(values);
    CHECK(values[0] == high);
    CHECK(values[50 * 8] == low);
    CHECK((high - low) * simulated_scale(type).deviation == Approx((1 << sample_bits(type)) - 1));
  }
}

TEST_CASE("a simulated pulse reaches each channel after the cold-plasma delay") {
  const SimulatedPulsar pulsar = {
      .period_s = 2.0, .dm = 100.0, .duty_cycle = 0.001, .phase_turns = 0.95};
  for (const bool descending : {false, true}) {
    const RawShape shape = band({16, f32, descending}, 10000);
    const std::vector<float> values =
        read_all(SimulatedFilterbank(shape, {.pulsars = {pulsar}, .noise = false}));
    for (int channel = 0; channel < 16; ++channel) {
      double sum = 0.0;
      double moment = 0.0;
      for (Index t = 0; t < shape.spectra; ++t) {
        const double weight = values[t * 16 + channel] - values[channel];
        sum += weight;
        moment += weight * (static_cast<double>(t) + 0.5) * kSampleTime_s;
      }
      const double mhz = 402.0 + 4.0 * channel;
      const double expected_s = 0.1 + 100.0 / 2.41e-4 * (1 / (mhz * mhz) - 1 / (462.0 * 462.0));
      CHECK(std::abs(moment / sum - expected_s) < 0.02 * kSampleTime_s);
    }
  }
}

TEST_CASE("a simulated pulsar's phase follows the r, z and w that are reported for it") {
  constexpr Index kCount = 200000;
  constexpr double kDuration_s = kCount * kSampleTime_s;
  const SimulatedPulsar pulsar = {.period_s = 0.004,
                                  .duty_cycle = 0.3,
                                  .phase_turns = 0.2,
                                  .acceleration_m_s2 = 2e5,
                                  .jerk_m_s3 = -3e4};
  const MeanMotion mean = mean_motion(pulsar, kDuration_s);
  CHECK(mean.z == Approx(2e5 * 400 / 0.004 / 299792458.0));
  CHECK(mean.w == Approx(-3e4 * 8000 / 0.004 / 299792458.0));
  const auto turns = [&](double t_s) {
    const double u = t_s / kDuration_s;
    return 0.2 + mean.r * u + mean.z * (u * u - u) / 2 +
           mean.w * (u * u * u / 6 - u * u / 4 + u / 12);
  };
  const std::vector<float> signal =
      read_all(SimulatedSeries(kCount, kSampleTime_s, {.pulsars = {pulsar}, .noise = false}));
  for (Index first = 0; first < kCount; first += 10000) {
    CHECK(std::abs(phase_residual(signal, {first, first + 2000}, turns)) < 1e-4);
  }
}

TEST_CASE("a simulated orbit delays the pulses by the light's travel time") {
  constexpr Index kCount = 200000;
  const SimulatedPulsar pulsar = {
      .period_s = 0.004, .duty_cycle = 0.3, .orbit = CircularOrbit{50.0, 0.03, 0.25}};
  const auto turns = [](double t_s) {
    const auto delay_s = [](double t) {
      return 0.03 * std::cos(2 * std::numbers::pi * (t - 10) / 50);
    };
    return (t_s - delay_s(t_s) + delay_s(0.0)) / 0.004;
  };
  const std::vector<float> signal =
      read_all(SimulatedSeries(kCount, kSampleTime_s, {.pulsars = {pulsar}, .noise = false}));
  for (Index first = 0; first < kCount; first += 10000) {
    CHECK(std::abs(phase_residual(signal, {first, first + 2000}, turns)) < 1e-4);
  }
  const auto frequency_hz = [&](double t_s) {
    return (turns(t_s + 1e-3) - turns(t_s - 1e-3)) / 2e-3;
  };
  CHECK(mean_motion(pulsar, 20.0).r == Approx(turns(20.0)));
  CHECK(mean_motion(pulsar, 20.0).z == Approx(20.0 * (frequency_hz(20.0) - frequency_hz(0.0))));
  CHECK(mean_motion(pulsar, 20.0).z > 0.0);
}

TEST_CASE("impossible simulations are refused") {
  const std::vector<SimulatedPulsar> pulsars = {
      {.period_s = 0.0},
      {.period_s = 1.9 * kSampleTime_s},
      {.period_s = std::nan("")},
      {.period_s = 1.0, .dm = -1.0},
      {.period_s = 1.0, .duty_cycle = 0.0},
      {.period_s = 1.0, .duty_cycle = 0.6},
      {.period_s = 1.0, .snr = -1.0},
      {.period_s = 1.0, .phase_turns = std::nan("")},
      {.period_s = 1.0, .acceleration_m_s2 = 1e11},
      {.period_s = 1.0, .orbit = CircularOrbit{0.0, 1.0}},
      {.period_s = 1.0, .orbit = CircularOrbit{1.0, 1.0}}};
  for (const SimulatedPulsar& pulsar : pulsars) {
    CHECK_THROWS_AS(SimulatedSeries(1000, kSampleTime_s, {{pulsar}}), UsageError);
  }
  CHECK_THROWS_AS(SimulatedSeries(1001, kSampleTime_s, {}), UsageError);
  CHECK_THROWS_AS(SimulatedSeries(0, kSampleTime_s, {}), UsageError);
  CHECK_THROWS_AS(SimulatedFilterbank(band({12, u1}, 100), {}), UsageError);
}

TEST_CASE("a simulated pulse has its S/N, and comes to each channel at its time") {
  const RawShape raw = band({8, f32, true}, 3000);
  const std::vector<float> values =
      read_all(SimulatedFilterbank(raw, {.noise = false, .pulses = {{0.05, 20.0, 1e-3, 30.0}}}));
  CHECK(dot(values, values) == Approx(900.0).epsilon(1e-3));
  for (int channel = 0; channel < 8; ++channel) {
    double sum = 0.0;
    double moment = 0.0;
    for (Index t = 0; t < raw.spectra; ++t) {
      sum += values[t * 8 + channel];
      moment += values[t * 8 + channel] * (static_cast<double>(t) + 0.5) * kSampleTime_s;
    }
    const double delay_s = 20.0 / 2.41e-4 * (std::pow(raw.freq_mhz[channel], -2) - 1 / 211600.0);
    CHECK(moment / sum == Approx(0.05 + delay_s).epsilon(1e-6));
  }
}

TEST_CASE("bad bands and a drift have their rms, in their own channels") {
  const RawShape raw = band({8, f32, true}, 40000);  // Channels at 404, 412, ... MHz.
  const auto channel_of = [&](const Simulation& simulation, int channel) {
    const std::vector<float> values = read_all(SimulatedFilterbank(raw, simulation));
    std::vector<float> series(raw.spectra);
    for (Index t = 0; t < raw.spectra; ++t) {
      series[t] = values[t * 8 + channel];
    }
    return series;
  };
  const auto rms = [](const std::vector<float>& x) { return std::sqrt(dot(x, x) / 40000.0); };
  const Simulation bands{.noise = false,
                         .bad_bands = {{410.0, 420.0, 3.0}, {450.0, 455.0, 2.0, 0.01}}};
  const std::array expected = {0.0, 3.0, 3.0, 0.0, 0.0, 0.0, 2.0, 0.0};
  for (int channel = 0; channel < 8; ++channel) {
    CHECK(rms(channel_of(bands, channel)) == Approx(expected.at(channel)).epsilon(0.02));
  }
  const std::vector<float> wave = channel_of(bands, 6);
  CHECK(wave[7] == Approx(wave[107]));

  const Simulation drifting{.noise = false, .drift = {0.5, 10 * kSampleTime_s}};
  const std::vector<float> drift = channel_of(drifting, 0);
  CHECK(rms(drift) / 0.5 == Approx(1.0).epsilon(0.03));
  CHECK(dot(drift, std::span(drift).subspan(1)) / dot(drift, drift) > 0.99);
  CHECK((drift == channel_of(drifting, 7)));
}

TEST_CASE("simulated interference is the same however it is read") {
  const SimulatedFilterbank source(
      band({8, f32}, 3000),
      {.pulses = {{0.05, 20.0, 1e-2, 300.0}}, .bad_bands = {{410.0, 420.0}}, .drift = {1.0, 0.01}});
  std::vector<std::byte> pieces;
  for (Index first = 0; first < 3000; first += 75) {
    std::ranges::copy(read_bytes(source, {first, first + 75}), std::back_inserter(pieces));
  }
  CHECK((pieces == read_bytes(source, {0, 3000})));
}

}  // namespace
}  // namespace stretto::test
