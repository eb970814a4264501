#include "stretto/simulate/injection.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "stretto/base/error.hpp"
#include "support/memory_source.hpp"

namespace stretto::test {
namespace {

using enum SampleType;
using doctest::Approx;

constexpr int kChannels = 16;
constexpr Index kSpectra = 16384;

RawShape band(const RawLayout& layout) {
  return make_raw_shape(layout, 400.0, 64.0, 1e-4, kSpectra);
}

std::vector<std::byte> read_bytes(const RawSource& source, Range spectra = {0, kSpectra}) {
  std::vector<std::byte> bytes(spectra.size() * source.shape().layout.spectrum_bytes());
  source.read(spectra, bytes);
  return bytes;
}

/// [spectrum][channel]
std::vector<float> read_values(const RawSource& source) {
  const RawLayout& layout = source.shape().layout;
  const std::vector<std::byte> bytes = read_bytes(source);
  std::vector<float> values(kSpectra * kChannels);
  for (Index t = 0; t < kSpectra; ++t) {
    unpack_spectrum(layout,
                    std::span(bytes).subspan(t * layout.spectrum_bytes(), layout.spectrum_bytes()),
                    std::span(values).subspan(t * kChannels, kChannels));
  }
  return values;
}

bool is_dead(Index spectrum, int channel) {
  return channel < 4 || (channel == 9 && Range{5000, 5100}.contains(spectrum));
}

/// Noise whose mean and rms differ between channels, and is not centred in the sample range.
MemorySource uneven_noise(const RawLayout& layout) {
  std::vector<float> values = read_values(SimulatedFilterbank(band({kChannels, f32}), {}));
  const SampleScale scale = simulated_scale(layout.type);
  std::vector<std::byte> bytes(kSpectra * layout.spectrum_bytes());
  for (Index t = 0; t < kSpectra; ++t) {
    const std::span spectrum = std::span(values).subspan(t * kChannels, kChannels);
    for (int channel = 0; channel < kChannels; ++channel) {
      const double value = scale.deviation * (0.2 + (0.5 + channel / 16.0) * spectrum[channel]);
      spectrum[channel] = static_cast<float>(scale.mean + (is_dead(t, channel) ? 0.0 : value));
    }
    pack_spectrum(layout, spectrum,
                  std::span(bytes).subspan(t * layout.spectrum_bytes(), layout.spectrum_bytes()));
  }
  return {band(layout), bytes};
}

/// The matched filter for each live channel is `shape` divided by that channel's rms in `before`.
double matched_snr(const std::vector<float>& before, const std::vector<float>& after,
                   const std::vector<float>& shape) {
  double response = 0.0;
  double energy = 0.0;
  for (int channel = 4; channel < kChannels; ++channel) {
    double sum = 0.0;
    double squares = 0.0;
    double product = 0.0;
    for (Index at = channel; at < std::ssize(before); at += kChannels) {
      sum += before[at];
      squares += double{before[at]} * before[at];
      product += (after[at] - before[at]) * shape[at];
      energy += shape[at] * shape[at];
    }
    response += product / std::sqrt(squares / kSpectra - std::pow(sum / kSpectra, 2));
  }
  return response / std::sqrt(energy);
}

TEST_CASE("an injected pulsar has its S/N in every type of sample, and spares dead channels") {
  const Simulation simulation{
      {{.period_s = 0.0123, .dm = 3.0, .duty_cycle = 0.2, .snr = 40.0}}, 5, false};
  const std::vector<float> shape =
      read_values(SimulatedFilterbank(band({kChannels, f32}), simulation));
  for (const SampleType type : {u1, u2, u4, u8, i8, u16, i16, f32}) {
    CAPTURE(static_cast<int>(type));
    const MemorySource data = uneven_noise({kChannels, type, type != u8, type != u2});
    const InjectedFilterbank injected(data, simulation);
    const std::vector<float> before = read_values(data);
    const std::vector<float> after = read_values(injected);
    CHECK(matched_snr(before, after, shape) == Approx(40.0).epsilon(0.04));
    CHECK(injected.live_channels() == kChannels - 4);
    CHECK(injected.unsaturated_share() == Approx(1.0).epsilon(0.02));
    CHECK((type != f32 || injected.unweighted_share() == Approx(0.981).epsilon(0.002)));
    Index revived = 0;
    for (Index at = 0; at < std::ssize(after); ++at) {
      revived +=
          is_dead(at / kChannels, static_cast<int>(at % kChannels)) && after[at] != before[at];
    }
    CHECK(revived == 0);
    CHECK((read_values(InjectedFilterbank(data, {})) == before));
  }
}

TEST_CASE("injected data are the same however they are read") {
  const MemorySource data = uneven_noise({kChannels, u2});
  const InjectedFilterbank injected(data, {{{.period_s = 0.01, .snr = 200.0}}});
  std::vector<std::byte> pieces;
  for (Index first = 0; first < kSpectra; first += 37) {
    std::ranges::copy(read_bytes(injected, {first, std::min(kSpectra, first + 37)}),
                      std::back_inserter(pieces));
  }
  CHECK((pieces == read_bytes(injected)));
}

TEST_CASE("an injection says when it saturates, and refuses data with no noise") {
  const MemorySource data = uneven_noise({kChannels, u1});
  const InjectedFilterbank injected(data, {.pulses = {{.time_s = 1.0, .snr = 100.0}}});
  read_bytes(injected);
  CHECK(injected.unsaturated_share() < 0.3);

  const MemorySource flat(band({kChannels, u8}), std::vector<std::byte>(kSpectra * kChannels));
  CHECK_THROWS_AS(InjectedFilterbank(flat, {}), InputError);
}

}  // namespace
}  // namespace stretto::test
