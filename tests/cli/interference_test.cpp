// dedisp's -mask, -clip, -zerodm and -ignorechan.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/rfi/mask_files.hpp"
#include "support/process.hpp"
#include "support/random.hpp"
#include "support/raw_writers.hpp"

namespace stretto::test {
namespace {

constexpr int kChannels = 32;
constexpr Index kInterval = 2400;

double freq_mhz(int channel) {
  return kTestTop_mhz + kTestStep_mhz * (kChannels - 1 - channel);
}

struct Fixture {
  /// `value` takes a spectrum's number and a channel, counted from the lowest frequency.
  void write_data(const std::string& name, Range spectra,
                  const std::function<double(Index, int)>& value) const {
    std::vector<double> values;
    for (Index t = spectra.begin; t < spectra.end; ++t) {
      for (int channel = kChannels - 1; channel >= 0; --channel) {
        values.push_back(std::clamp(std::round(value(t, channel)), 0.0, 255.0));
      }
    }
    Filterbank file(kChannels, 8, values);
    file.start_at_spectrum(spectra.begin);
    write_file(folder / name, file.bytes());
  }

  /// Four intervals in which nothing is masked.
  static RfiMask empty_mask(int channels = kChannels) {
    const CellGrid grid{channels, 4, kInterval};
    return {grid,        std::vector<std::uint8_t>(grid.cells()),
            {},          {},
            kTestDay,    kInterval * kTestSampleTime_s,
            freq_mhz(0), -kTestStep_mhz,
            10.0,        4.0};
  }

  void write_mask(const RfiMask& mask, float mean) const {
    const std::vector<float> twos(mask.grid.cells(), 2.0F);
    write_file(folder / "m.mask", format_mask(mask));
    write_file(folder / "m.stats",
               format_statistics({mask.grid, twos, std::vector(twos.size(), mean), twos}));
  }

  Outcome dedisp(const Words& arguments) const {
    return run(folder,
               Words{"dedisp", "-nobary", "-numdms", "1", "-o", "out", "in.fil"} + arguments);
  }

  bool fails(const Words& arguments, int status, const std::string& cause) const {
    const Words before = folder.names();
    const Outcome outcome = dedisp(arguments);
    return outcome.status == status && contains(outcome.err, cause) && folder.names() == before;
  }

  std::vector<float> series(const std::string& dm = "0.00") const {
    return read_floats(folder / ("out_DM" + dm + ".dat"));
  }

  ScratchFolder folder;
  Random random{3};
};

TEST_CASE_FIXTURE(Fixture, "dedisp clips bursts by default, and says how much it removed") {
  write_data("in.fil", {0, 10000}, [&](Index t, int) {
    return (t % 1000 == 500 ? 110.0 : 100.0) + 4.0 * random.normal();
  });
  CHECK_FALSE(contains(dedisp({"-noclip"}).err, "removed"));
  const std::vector<float> raw = series();
  CHECK(contains(dedisp({}).err,
                 "removed 0.100% of the samples: 0.000% masked or ignored, 0.100% clipped"));
  std::vector<float> clipped = series();
  for (Index t = 500; t < 10000; t += 1000) {
    CHECK(raw[t] > 3400.0F);
    CHECK(std::abs(std::exchange(clipped[t], raw[t]) - 3200.0F) <= 3.0F);
  }
  CHECK(clipped == raw);

  CHECK(contains(dedisp({"-clip", "30"}).err, "removed 0.000%"));
  CHECK(series() == raw);
  CHECK(contains(dedisp({"-clip", "1"}).err, "try -noclip or -zerodm"));
  CHECK(dedisp({"--quiet"}).err.empty());
}

TEST_CASE_FIXTURE(Fixture, "clipping spares the good data that follow a constant stretch") {
  const Range flat{5000, 16700};
  for (const double level : {0.0, 100.0}) {
    write_data("in.fil", {0, 24000}, [&](Index t, int) {
      return flat.contains(t) ? level : 100.0 + 4.0 * random.normal();
    });
    dedisp({"-noclip"});
    const std::vector<float> raw = series();
    dedisp({});
    const std::vector<float> clipped = series();
    CHECK(std::equal(raw.begin() + flat.end, raw.end(), clipped.begin() + flat.end));
    CHECK(std::abs(clipped.at(flat.end - 1) - 3200.0F) <= 3.0F);
  }
}

TEST_CASE_FIXTURE(Fixture, "dedisp masks exactly the listed cells, channel 0 among them") {
  write_data("in.fil", {0, 4 * kInterval}, [](Index, int channel) { return 20.0 + channel; });
  RfiMask mask = empty_mask();
  mask.cells[mask.grid.cell(1, 0)] = 1;
  mask.cells[mask.grid.cell(3, 30)] = 1;
  write_mask(mask, 10.0F);
  CHECK(contains(dedisp({"-noclip", "-mask", "m.mask", "-numout", "9600"}).err, "1.562% masked"));
  std::vector<float> expected;
  for (const float sum : {1136.0F, 1136.0F - 10.0F, 1136.0F, 1136.0F - 40.0F}) {
    expected.insert(expected.end(), kInterval, sum);
  }
  CHECK(series() == expected);
}

TEST_CASE_FIXTURE(Fixture, "a gap and the tail show no step under -ignorechan or -zerodm") {
  // Means of 50.5 round to 51 and 50 in turn, which would leave a step of 8 in every other channel.
  const auto value = [](Index t, int channel) {
    return 50.0 + static_cast<double>((t + channel / 2) % 2);
  };
  write_data("in.fil", {0, 4800}, value);
  write_data("more.fil", {8000, 10000}, value);
  write_file(folder / "odd.txt", "# Every other channel\n1::2");
  for (const Words& options : {Words{"-noclip"}, Words{}, Words{"-zerodm"}}) {
    const Words words = Words{"more.fil", "-ignorechan", "odd.txt", "-lodm", "300"} + options;
    CHECK(contains(dedisp(words).err, "50.000% masked or ignored, 0.000% clipped"));
    const std::vector<float> sums = series("300.00");
    const auto mean = [&](Index first, Index count) {
      return std::accumulate(&sums[first], &sums[first + count - 1] + 1, 0.0) /
             static_cast<double>(count);
    };
    CHECK(std::abs(mean(0, 4000) - 808.0) < 0.01);
    CHECK(std::abs(mean(5000, 2000) - 808.0) <= 0.5);
    CHECK(std::abs(mean(9990, 10) - 808.0) <= 0.5);
  }
}

TEST_CASE_FIXTURE(Fixture, "dedisp refuses a mask of other data, and options that contradict") {
  write_data("in.fil", {0, 6 * kInterval},
             [&](Index, int) { return 100.0 + 4.0 * random.normal(); });
  CHECK(fails({"-clip", "5", "-noclip"}, 2, "contradict"));
  CHECK(fails({"-ignorechan", "0-3"}, 2, "-ignorechan"));
  CHECK(fails({"-ignorechan", "0:31"}, 1, "in.fil: every sample is masked or ignored"));
  CHECK(fails({"-mask", "m.mask"}, 1, "m.mask"));

  write_mask(empty_mask(16), 100.0F);
  CHECK(fails({"-mask", "m.mask"}, 1, "m.mask: the mask is for 16 channels, but the data have 32"));
  RfiMask other = empty_mask();
  other.start_mjd += 1e-7;
  write_mask(other, 100.0F);
  CHECK(fails({"-mask", "m.mask"}, 1, "a start at MJD 59000.0000001"));
  other = empty_mask();
  other.interval_s *= 2.0;
  write_mask(other, 100.0F);
  CHECK(fails({"-mask", "m.mask"}, 1, "samples of 0.002 s"));

  write_mask(empty_mask(), 100.0F);
  CHECK(contains(dedisp({"-mask", "m.mask"}).err, "covers 9600 of the 14400 spectra"));
  CHECK(contains(dedisp({"-zerodm", "-clip", "5"}).err, "-clip has no effect"));
  std::filesystem::remove(folder / "m.stats");
  CHECK(fails({"-mask", "m.mask"}, 1, "m.stats"));
}

TEST_CASE_FIXTURE(Fixture,
                  "a pulsar under interference is missed without cleaning, and first with it") {
  constexpr Index kSpectra = 20 * kInterval;
  constexpr double kPeriod_s = 0.0731;
  constexpr double kDm = 100.0;
  const auto has_tone = [](int channel) { return channel == 0 || channel == 20; };
  std::vector<double> bursts(kSpectra);
  std::ranges::generate(bursts, [&] { return random.uniform() < 0.05 ? 160.0 : 0.0; });
  write_data("in.fil", {0, kSpectra}, [&](Index t, int channel) {
    const double time_s = static_cast<double>(t) * kTestSampleTime_s;
    const double turns = (time_s - kDm / (0.000241 * std::pow(freq_mhz(channel), 2))) / kPeriod_s;
    const double pulse = std::exp(-0.5 * std::pow((turns - std::round(turns)) / 0.03, 2));
    const double tone = has_tone(channel) ? 50.0 * std::sin(time_s * (200.0 + channel)) : 0.0;
    return 80.0 + 4.0 * random.normal() + 0.25 * pulse + tone + bursts[t];
  });
  RfiMask mask = empty_mask();
  mask.grid.intervals = kSpectra / kInterval;
  mask.cells.resize(mask.grid.cells());
  mask.whole_channels = {0, 20};
  write_mask(mask, 80.0F);

  // The pulsar's place in the list, or -1.
  const auto place = [&](Words options) -> Index {
    options.insert(options.end(), {"-lodm", "100", "-numout", std::to_string(kSpectra)});
    REQUIRE(dedisp(options).status == 0);
    run_ok(folder, {"accelsearch", "-zmax", "0", "out_DM100.00.dat"});
    const auto found = read_accel_files(folder / "out_DM100.00_ACCEL_0", {}).candidates;
    const auto pulsar = std::ranges::find_if(found, [&](const FourierCandidate& candidate) {
      return std::abs(candidate.r - kSpectra * kTestSampleTime_s / kPeriod_s) < 0.5;
    });
    return pulsar == found.end() ? -1 : pulsar - found.begin();
  };
  CHECK(place({"-noclip"}) == -1);
  CHECK(place({"-noclip", "-mask", "m.mask"}) == -1);
  CHECK(place({}) != 0);
  CHECK(place({"-mask", "m.mask"}) == 0);
  CHECK(place({"-ignorechan", "0,20"}) == 0);
  CHECK(place({"-mask", "m.mask", "-zerodm"}) == 0);
}

}  // namespace
}  // namespace stretto::test
