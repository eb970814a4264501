// Single pulses in the raw data: their fits, their pictures and their sources.
#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>

#include "stretto/dedisp/dedispersion_plan.hpp"
#include "stretto/formats/single_pulse/pulse_figures.hpp"
#include "stretto/rfi/cleaning_plan.hpp"
#include "stretto/single_pulse/judge_pulses.hpp"
#include "support/memory_source.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

constexpr int kChannels = 64;
constexpr Index kSpectra = 9000;

double freq_mhz(int channel) {
  return 1200.0 + 4.0 * channel;
}

/// Whether a channel's sample lies in a pulse that covers `spectra` of the highest. Samples are 1
/// ms.
bool is_in(Range spectra, double dm, int channel, Index t) {
  const double delay_ms =
      4.15e6 * dm * (std::pow(freq_mhz(channel), -2) - std::pow(freq_mhz(kChannels - 1), -2));
  return spectra.contains(t - std::lround(delay_ms));
}

using Signal = std::function<double(int channel, Index t)>;

/// Noise with a deviation of 1.5, and a signal in those deviations. It counts the spectra read.
class Data : public RawSource {
 public:
  Data(SampleType type, const Signal& signal) : memory_(shape_of(type), bytes_of(type, signal)) {}

  const RawShape& shape() const override { return memory_.shape(); }
  void read(Range spectra, std::span<std::byte> packed) const override {
    spectra_read_ += spectra.size();
    memory_.read(spectra, packed);
  }
  Index spectra_read() const { return spectra_read_; }

 private:
  static RawShape shape_of(SampleType type) {
    RawShape shape{{kChannels, type, true, true}, {}, 4.0, 0.001, kSpectra, {{4930, 4940}}};
    for (int channel = 0; channel < kChannels; ++channel) {
      shape.freq_mhz.push_back(freq_mhz(channel));
    }
    return shape;
  }

  static std::vector<std::byte> bytes_of(SampleType type, const Signal& signal) {
    const RawLayout layout = shape_of(type).layout;
    const Index width = layout.spectrum_bytes();
    const double level = type == SampleType::f32 ? 1e5 : 6.0;
    Random random(2);
    std::vector<std::byte> bytes(kSpectra * width);
    std::vector<float> values(kChannels);
    for (Index t = 0; t < kSpectra; ++t) {
      for (int channel = 0; channel < kChannels; ++channel) {
        values[channel] = static_cast<float>(level + 1.5 * (random.normal() + signal(channel, t)));
      }
      pack_spectrum(layout, values, std::span(bytes).subspan(t * width, width));
    }
    return bytes;
  }

  MemorySource memory_;
  mutable std::atomic<Index> spectra_read_ = 0;
};

/// Judges an event of 9 ms at 5 s.
JudgedPulse judged(const Data& data, double dm) {
  const RawPulse pulse{{dm, 5.0045, 0.009, 5004, 9, 12.0F}, {5000, 5009}};
  return judge_pulses(data, nullptr, {&pulse, 1}, 2.0, 1).at(0);
}

TEST_CASE("the raw data give a burst's DM, time, width and S/N, in any type of sample") {
  for (const SampleType type : {SampleType::u4, SampleType::i8, SampleType::u16, SampleType::f32}) {
    const Data data(type, [](int c, Index t) { return is_in({5002, 5008}, 300.0, c, t); });
    const JudgedPulse burst = judged(data, 292.0);
    CHECK(burst.evidence.nature == Nature::dispersed);
    CHECK(std::abs(burst.pulse.event.dm - 300.0) < 3.0 * burst.evidence.dm_error);
    CHECK(burst.evidence.dm_error < 1.5);
    CHECK(std::abs(burst.arrival_s - 5.005) < 0.001);
    CHECK(std::abs(burst.pulse.spectra.size() - 6) <= 1);
    CHECK(std::abs(burst.pulse.event.snr - std::sqrt(6.0 * kChannels)) < 3.0);
    CHECK(burst.evidence.band_fraction > 0.9);
  }
}

TEST_CASE("the raw data tell bursts from interference and from a baseline") {
  const auto nature = [](double dm, const Signal& signal) {
    return judged(Data(SampleType::f32, signal), dm).evidence.nature;
  };
  const auto in_channels = [](Range channels, double dm) {
    return [=](int c, Index t) {
      return channels.contains(c) && is_in({5000, 5009}, dm, c, t) ? 3 : 0;
    };
  };
  CHECK(nature(300.0, in_channels({10, 26}, 300.0)) == Nature::dispersed);
  CHECK(nature(300.0, in_channels({10, 12}, 300.0)) == Nature::narrow_band);
  CHECK(nature(8.0, in_channels({0, 64}, 0.0)) == Nature::undispersed);
  CHECK(nature(30.0, in_channels({48, 64}, 0.0)) == Nature::undispersed);
  CHECK(nature(30.0, [](int, Index t) { return t >= 5000; }) == Nature::absent);
  CHECK(nature(30.0, [](int c, Index t) { return c < 16 && t % 100 > 40 ? -9 : 0; }) ==
        Nature::absent);
  CHECK(nature(300.0, [](int c, Index t) {
          return is_in({5000, 5009}, 300.0, c, t) ? (c / 2 == 9 ? 20.0 : 0.5) : 0.0;
        }) == Nature::dispersed);
  CHECK(nature(300.0, [](int, Index) { return 0.0; }) == Nature::absent);
  CHECK(nature(30.0, [](int, Index t) { return std::cos(0.06 * static_cast<double>(t - 5015)); }) ==
        Nature::absent);
}

TEST_CASE("lost data make no burst, and saturated data lose none") {
  // Beyond the range of four bits, the samples are constant.
  const Data gap(SampleType::u4, [](int, Index t) { return t < 4996 || t > 5100 ? -99 : 0; });
  CHECK(judged(gap, 10.0).evidence.nature == Nature::absent);
  CHECK(judged(Data(SampleType::u4, [](int, Index) { return -99; }), 10.0).evidence.nature ==
        Nature::absent);
  const Data bright(SampleType::u4, [](int c, Index t) {
    return 99 * is_in({4990, 5020}, 300.0, c, t);
  });
  CHECK(judged(bright, 300.0).evidence.nature == Nature::dispersed);
}

TEST_CASE("a bright neighbour takes nothing from a burst") {
  const Data data(SampleType::f32, [](int c, Index t) {
    return 0.6 * is_in({5000, 5009}, 300.0, c, t) + 500.0 * is_in({5050, 5059}, 300.0, c, t);
  });
  const JudgedPulse burst = judged(data, 300.0);
  CHECK(std::abs(burst.pulse.event.snr - 0.6 * std::sqrt(9.0 * kChannels)) < 3.0);
  CHECK(std::abs(burst.arrival_s - 5.0045) < 0.002);
}

TEST_CASE("a pulse's judgement does not depend on the others that are read with it") {
  const Data data(SampleType::u8, [](int c, Index t) { return is_in({0, 9}, 300.0, c, t % 400); });
  std::vector<RawPulse> pulses;
  for (Index first = 0; first < kSpectra; first += 400) {
    pulses.push_back({{300.0, 0.0, 0.009, 0, 9, 20.0F}, {first, first + 9}});
  }
  const auto together = judge_pulses(data, nullptr, pulses, 2.0, 2);
  for (std::size_t i = 0; i < pulses.size(); ++i) {
    CHECK(together[i].pulse.event ==
          judge_pulses(data, nullptr, {&pulses[i], 1}, 2.0, 1).at(0).pulse.event);
  }
}

TEST_CASE("a waterfall straightens its pulse, reads little, and leaves out what is masked") {
  const Data data(SampleType::u4, [](int c, Index t) {
    return c >= 32 && is_in({5000, 5004}, 100.0, c, t) ? 3 : 0;
  });
  const DedispersionPlan plan(data.shape(),
                              {.dms = {100.0}, .downsample = 2, .first_spectrum = 1000});
  const RawPulse pulse = locate_pulse(plan, data.shape(), {100.0, 4.002, 0.004, 2001, 2, 11.0F});
  CHECK(pulse.spectra == Range{5000, 5004});
  const CleaningPlan cleaning(data.shape(), {.ignored_channels = {0, 1}});
  const Waterfall waterfall = make_waterfalls(data, &cleaning, {&pulse, 1}, 1).at(0);

  CHECK(data.spectra_read() < 400);
  const auto peak = std::ranges::max_element(waterfall.profile) - waterfall.profile.begin();
  CHECK(waterfall.start_s + (static_cast<double>(peak) + 0.5) * waterfall.column_s ==
        doctest::Approx(0.0));
  CHECK(waterfall.profile[peak] > 20.0F);
  for (int row = 0; row < waterfall.rows; ++row) {
    const int channel = row * kChannels / waterfall.rows;
    CHECK(std::isnan(waterfall.pixels[row * waterfall.columns + peak]) == (channel < 2));
    CHECK((waterfall.spectrum[row] > 4.5F) == (channel >= 32));
  }
  const auto highest = std::ranges::max_element(waterfall.dm_time) - waterfall.dm_time.begin();
  CHECK(std::abs(2 * highest - std::ssize(waterfall.dm_time)) < 3 * Index{waterfall.columns});
  const Raster image = waterfall_figure("x", "y", waterfall).panels.front().raster;
  CHECK(image.pixels.size() == waterfall.pixels.size());
  CHECK(std::ranges::max(image.pixels) == image.palette.size() - 1);
  // At the very start, half of the picture has no data.
  const RawPulse first{pulse.event, {0, 4}};
  CHECK(std::isnan(make_waterfalls(data, nullptr, {&first, 1}, 1).at(0).profile.front()));
}

TEST_CASE("sparse bursts give their period, and random times give one no more often than it says") {
  Random random(3);
  std::vector<double> times_s = {17.3};  // It does not fit.
  for (const int turn : {11, 25, 26, 71, 90, 133, 160}) {
    times_s.push_back(0.4 + 2.7183 * turn + 0.002 * random.normal());
  }
  const BurstPeriod found = find_shared_period(times_s, 0.005).value();
  CHECK(found.period_s == doctest::Approx(2.7183).epsilon(1e-4));
  CHECK(found.chance < 1e-4);
  CHECK(!find_shared_period(std::span(times_s).first(2), 0.005));

  int coincidences = 0;
  for (int trial = 0; trial < 300; ++trial) {
    times_s.resize(4 + trial % 6);
    std::ranges::generate(times_s, [&] { return random.uniform(0.0, 30.0); });
    std::ranges::sort(times_s);
    coincidences += find_shared_period(times_s, 0.005).value().chance < 0.1 ? 1 : 0;
  }
  CHECK(coincidences <= 30);
}

}  // namespace
}  // namespace stretto::test
