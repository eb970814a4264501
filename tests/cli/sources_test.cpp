// One pulsar, one row: psrsearch's default cleaning and grouping, and what the other tools spare.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <complex>
#include <numbers>

#include "stretto/formats/rfi/mask_files.hpp"
#include "support/candidate_table.hpp"
#include "support/messages.hpp"
#include "support/process.hpp"
#include "support/random.hpp"
#include "support/raw_writers.hpp"

namespace stretto::test {
namespace {

constexpr double kDuration_s = 32.768;
constexpr double kGiantHeights = 50.0;

void simulate(const ScratchFolder& folder, const std::string& signals) {
  run_ok(folder, words_of("fakepsr -o s.fil -nsamp 65536 -dt 500e-6 -nchan 32 -seed 2 " + signals));
}

/// A pulsar whose pulses differ from each other.
struct VaryingPulsar {
  double period_s;
  double dm;
  double width_turns;  ///< The deviation of a Gaussian.
  double height;       ///< In units of the noise of a sample.
  double modulation;   ///< The deviation of the logarithms of the heights.
  double jitter_turns = 0.0;
  std::vector<int> giants = {};  ///< The turns whose pulses are kGiantHeights times as high.
};

/// The pulses of one observation.
class PulseTrain {
 public:
  PulseTrain(const VaryingPulsar& pulsar, Random& random)
      : pulsar_(pulsar), pulses_(std::lround(kDuration_s / pulsar.period_s) + 1) {
    for (auto& [height, offset_turns] : pulses_) {
      height = pulsar.height * std::exp(pulsar.modulation * random.normal());
      offset_turns = pulsar.jitter_turns * random.normal();
    }
    for (const int turn : pulsar.giants) {
      pulses_.at(turn).first *= kGiantHeights;
    }
  }

  double at(double time_s, double freq_mhz) const {
    const double turns = (time_s - pulsar_.dm / 2.41e-4 / std::pow(freq_mhz, 2)) / pulsar_.period_s;
    const auto [height, offset_turns] = pulses_[std::abs(std::lround(turns))];
    const double widths = (std::remainder(turns, 1.0) - offset_turns) / pulsar_.width_turns;
    return height * std::exp(-0.5 * widths * widths);
  }

 private:
  VaryingPulsar pulsar_;
  std::vector<std::pair<double, double>> pulses_;
};

/// Writes the pulsars in white noise. `scale` multiplies both.
void observe(const ScratchFolder& folder, std::initializer_list<VaryingPulsar> pulsars,
             std::uint64_t seed, double scale = 1.0) {
  constexpr int kChannels = 32;
  Random random(seed);
  std::vector<PulseTrain> trains;
  for (const VaryingPulsar& pulsar : pulsars) {
    trains.emplace_back(pulsar, random);
  }
  std::vector<double> values;
  for (int t = 0; t < kDuration_s / kTestSampleTime_s; ++t) {
    for (int channel = 0; channel < kChannels; ++channel) {
      double value = random.normal();
      for (const PulseTrain& train : trains) {
        value += train.at(t * kTestSampleTime_s, kTestTop_mhz + channel * kTestStep_mhz);
      }
      values.push_back(scale * value);
    }
  }
  write_file(folder / "s.fil", Filterbank(kChannels, 32, values).bytes());
}

std::vector<Row> search(const ScratchFolder& folder, const std::string& options = "") {
  run_ok(folder, words_of("psrsearch s.fil -o out -nobary -zmax 0 -dmstep 3 -hidm 90 " + options));
  return read_rows(folder / "out");
}

void check_is(const Row& row, double period_s, double dm) {
  CHECK(std::abs(1.0 / number(row, "period_s") - 1.0 / period_s) < 0.2 / kDuration_s);
  CHECK(std::abs(number(row, "period_s") - period_s) < 4.0 * number(row, "period_error_s"));
  CHECK(std::abs(number(row, "dm") - dm) < 4.0 * number(row, "dm_error"));
  CHECK(row.at("nature") == "dispersed");
}

/// `first` must be the stronger.
void check_has_a_row_each(const VaryingPulsar& first, const VaryingPulsar& second) {
  const ScratchFolder folder;
  observe(folder, {first, second}, 1);
  const std::vector<Row> rows = search(folder);
  REQUIRE(rows.size() == 2);
  check_is(rows[0], first.period_s, first.dm);
  check_is(rows[1], second.period_s, second.dm);
}

}  // namespace

TEST_CASE("a bright pulsar has one row, and its harmonics are set aside with their reason") {
  const ScratchFolder folder;
  simulate(folder, "-period 0.0893 -dm 68 -snr 1000 -duty 0.025");
  const std::vector<Row> rows = search(folder);
  REQUIRE(rows.size() == 1);
  check_is(rows[0], 0.0893, 68.0);
  CHECK(number(rows[0], "dm_error") < 0.2);
  CHECK_HAS(read_file(folder / "out/report.html"), R"("related":[{"period_s":)");
  const std::string json = read_file(folder / "out/candidates.json");
  CHECK_HAS(json, R"("reason":"harmonic")");
  CHECK_FALSE(contains(json, R"("reason":"duplicate")"));
  // Without a fold, as in sift, its search's harmonics explain the rest.
  CHECK(search(folder, "--fold 0").size() == 1);
}

TEST_CASE("an interpulse does not halve the period") {
  const ScratchFolder folder;
  simulate(folder,
           "-period 0.1971 -dm 60 -snr 40 -duty 0.03 --pulsar "
           "period=0.1971,dm=60,snr=26,duty=0.03,phase=0.5");
  const std::vector<Row> rows = search(folder);
  REQUIRE(rows.size() == 1);
  check_is(rows[0], 0.1971, 60.0);
  CHECK_HAS(read_file(folder / "out/candidates.json"), R"("search_period_s":0.0985)");
}

TEST_CASE("an interpulse just off halfway keeps the period of a pulsar that makes few turns") {
  const ScratchFolder folder;
  simulate(folder,
           "-period 2.4137 -dm 60 -snr 20 -duty 0.04 --pulsar "
           "period=2.4137,dm=60,snr=16,duty=0.04,phase=0.48");
  CHECK(number(search(folder).at(0), "period_s") == doctest::Approx(2.4137).epsilon(0.002));
}

TEST_CASE("a few giant pulses neither multiply a period nor make a row of their own") {
  const VaryingPulsar pulsar{0.2213, 50.0, 0.011, 0.13, 1.0};
  for (const int seed : {16, 21, 22}) {
    CAPTURE(seed);
    const ScratchFolder folder;
    observe(folder, {pulsar}, seed);
    const std::vector<Row> rows = search(folder);
    CHECK(rows.size() == 1);
    check_is(rows.at(0), pulsar.period_s, pulsar.dm);
  }
}

TEST_CASE("giant pulses that line up at other periods leave one row, at the true period") {
  VaryingPulsar pulsar{0.1021, 50.0, 0.017, 0.13, 0.0};
  SUBCASE("at unrelated periods") {
    pulsar.giants = {23, 94, 177, 286};
  }
  SUBCASE("all in even turns") {
    pulsar.giants = {40, 134, 262};
  }
  SUBCASE("all in every 11th turn") {
    pulsar.giants = {31, 141, 273};
  }
  const ScratchFolder folder;
  observe(folder, {pulsar}, 1);
  const std::vector<Row> rows = search(folder);
  CHECK(rows.size() == 1);
  check_is(rows.at(0), pulsar.period_s, pulsar.dm);
}

TEST_CASE("a second pulsar whose harmonics fall in a longer fold does not multiply a period") {
  const VaryingPulsar first{0.1268, 50.0, 0.013, 0.4, 0.0};
  const VaryingPulsar second{first.period_s * 14.0 / 9.0, 50.0, 0.025, 0.11, 0.0};
  check_has_a_row_each(first, second);
}

TEST_CASE("two varying pulsars at one DM have a row each, though some pulses keep in step") {
  const VaryingPulsar first{0.4213, 50.0, 0.02, 0.22, 0.6};
  // Every fifth of its pulses meets every seventh of the first.
  const VaryingPulsar second{first.period_s * 7.0 / 5.0, 50.0, 0.014, 0.17, 0.6};
  check_has_a_row_each(first, second);
}

TEST_CASE("a very bright pulsar whose pulses jitter is not listed at a sidelobe in DM") {
  const VaryingPulsar pulsar{0.0356487, 27.7, 0.0276, 14.0, 0.0, 0.045};
  const ScratchFolder folder;
  observe(folder, {pulsar}, 1);
  check_is(search(folder, "-lodm 69").at(0), pulsar.period_s, pulsar.dm);
}

TEST_CASE("float samples give the same row at any scale, or are refused") {
  const VaryingPulsar pulsar{0.0473, 40.0, 0.03, 0.1, 0.0};
  for (const double scale : {1e-30, 1e25}) {
    CAPTURE(scale);
    const ScratchFolder folder;
    observe(folder, {pulsar}, 1, scale);
    const std::vector<Row> rows = search(folder);
    REQUIRE(rows.size() == 1);
    check_is(rows[0], pulsar.period_s, pulsar.dm);
  }
  const ScratchFolder folder;
  observe(folder, {pulsar}, 1, 1e-41);
  const Outcome outcome = run(folder, words_of("psrsearch s.fil -o out -nobary"));
  CHECK(outcome.status == 1);
  CHECK_HAS(outcome.err, "s.fil: its noise");
  CHECK_HAS(outcome.err, "too small to be levelled");
}

TEST_CASE("two pulsars of one cluster have a row each, even near a ratio of 3 to 2") {
  const ScratchFolder folder;
  const double second_s = 1.0 / (1.5 / 0.0371 + 0.8 / kDuration_s);
  simulate(folder,
           fmt::format(
               "-period 0.0371 -dm 30 -snr 40 -duty 0.08 --pulsar period={},dm=30,snr=22,duty=0.08",
               second_s));
  const std::vector<Row> rows = search(folder);
  REQUIRE(rows.size() == 2);
  check_is(rows[0], 0.0371, 30.0);
  CHECK(number(rows[1], "period_s") == doctest::Approx(second_s).scale(0).epsilon(1e-4));
}

TEST_CASE(
    "a pulsar within a Fourier bin of a brighter one's harmonic keeps its row at its own DM") {
  const ScratchFolder folder;
  const double second_s = 1.0 / (2.0 / 0.0802 + 0.25 / kDuration_s);
  simulate(folder,
           fmt::format(
               "-period 0.0802 -dm 21 -snr 60 -duty 0.03 --pulsar period={},dm=75,snr=20,duty=0.04",
               second_s));
  const std::vector<Row> rows = search(folder);
  REQUIRE(rows.size() == 2);
  check_is(rows[0], 0.0802, 21.0);
  CHECK(std::abs(number(rows[1], "dm") - 75.0) < 2.0);
}

TEST_CASE("a scintillating pulsar has one row, and a steady one a few bins away keeps its own") {
  constexpr int kChannels = 32;
  constexpr double kPeriod_s = 0.0231;
  double bins_apart = 0.0;
  double second_width = 0.0;
  SUBCASE("beyond its sidebands") {
    bins_apart = 9.0;
    second_width = 0.04;
  }
  SUBCASE("among its sidebands, at a DM where they cancel") {
    bins_apart = 2.0;
    second_width = 0.09;
  }
  const double second_s = 1.0 / (1.0 / kPeriod_s + bins_apart / kDuration_s);
  const auto pulse = [](double time_s, double period_s, double dm, double width, int channel) {
    const double delay_s = dm / 2.41e-4 / std::pow(kTestTop_mhz + channel * kTestStep_mhz, 2);
    return std::exp(-0.5 * std::pow(std::remainder((time_s - delay_s) / period_s, 1.0) / width, 2));
  };
  Random random(4);
  std::vector<double> values;
  for (int t = 0; t < kDuration_s / kTestSampleTime_s; ++t) {
    const double time_s = t * kTestSampleTime_s;
    for (int channel = 0; channel < kChannels; ++channel) {
      // Three rays interfere. Each has its own turns in the observation, and across the band.
      const auto ray = [&](double in_time, double in_band) {
        return std::polar(1.0,
                          2.0 * std::numbers::pi *
                              (in_time * time_s / kDuration_s + in_band * channel / kChannels));
      };
      const double gain = std::norm(ray(0.0, 0.0) + ray(1.7, 0.9) + ray(-0.6, 1.6)) / 3.0;
      values.push_back(random.normal() +
                       0.6 * gain * pulse(time_s, kPeriod_s, 40.0, 0.04, channel) +
                       0.12 * pulse(time_s, second_s, 70.0, second_width, channel));
    }
  }
  const ScratchFolder folder;
  write_file(folder / "s.fil", Filterbank(kChannels, 32, values).bytes());
  const std::vector<Row> rows = search(folder);
  REQUIRE(rows.size() == 2);
  CHECK(std::abs(1.0 / number(rows[0], "period_s") - 1.0 / kPeriod_s) < 0.05 / kDuration_s);
  CHECK(std::abs(number(rows[0], "dm") - 40.0) < 1.0);
  check_is(rows[1], second_s, 70.0);
}

TEST_CASE("hum and tones leave no row, whether they are zapped or judged from their folds") {
  const ScratchFolder folder;
  simulate(folder,
           "-period 0.0332 -dm 45 -snr 20 -duty 0.08 --hum freq=60,snr=25 --hum "
           "freq=13.7,snr=40,duty=0.1 "
           "--badband low=1300,high=1315,rms=0.04,period=0.0113");
  for (const std::string mode : {"full", "none"}) {
    const std::vector<Row> rows = search(folder, "--fold 1 --clean " + mode);
    REQUIRE(!rows.empty());
    check_is(rows[0], 0.0332, 45.0);
    CHECK(search(folder, "--clean " + mode).size() == 1);
    CHECK(contains(read_file(folder / "out/report.html"),
                   "interference: DM 0 fits clearly better") == (mode == "none"));
    std::filesystem::remove_all(folder / "out");
  }
}

TEST_CASE("a slow signal whose DM cannot be told from 0 is kept, and the list says so") {
  const ScratchFolder folder;
  simulate(folder, "-period 0.83 -dm 8 -snr 25 -duty 0.4");
  const std::vector<Row> rows = search(folder);
  REQUIRE(rows.size() == 1);
  CHECK(rows[0].at("nature") == "undecided");
  CHECK_HAS(read_file(folder / "out/report.html"), "from 0, so it may be interference");
}

TEST_CASE("a single bright burst makes no periodic source") {
  const ScratchFolder folder;
  simulate(folder,
           "--pulse time=9,dm=50,width=0.004,snr=400 --pulse time=9.3,dm=50,width=0.004,snr=100");
  CHECK(search(folder).empty());
}

TEST_CASE(
    "the default mask and clipping of the tools with PRESTO's names spare what is dispersed") {
  const ScratchFolder folder;
  const auto series = [&](const std::string& options) {
    run_ok(folder, words_of("prepdata -nobary -dm 26.8 -o s s.fil " + options));
    return read_file(folder / "s.dat");
  };
  for (const char* signal : {"-period 0.7145 -dm 26.8 -snr 1000 -duty 0.01",
                             "-period 0.00573 -dm 26.8 -snr 500 -duty 0.1",
                             "--pulse time=9,dm=26.8,width=0.003,snr=300"}) {
    INFO(signal);
    simulate(folder, std::string(signal) + " -nbits 32");
    run_ok(folder, words_of("rfifind -time 2 -o s s.fil"));
    CHECK(read_mask(folder / "s_rfifind.mask").masked_fraction() == 0.0);
    const std::string mask = read_file(folder / "s_rfifind.mask");
    run_ok(folder, words_of("rfifind -nocompute -o s s.fil"));
    CHECK(read_file(folder / "s_rfifind.mask") == mask);
    const std::size_t recorded = 4 * 65000;
    CHECK(series("").compare(0, recorded, series("-noclip"), 0, recorded) == 0);
  }
  simulate(folder, "--burst time=9,width=0.003,snr=300 -nbits 32");
  CHECK(series("").compare(0, 4 * 65000, series("-noclip"), 0, 4 * 65000) != 0);
}

TEST_CASE("prepfold --clean full takes a tone out of the fold of a pulsar near it") {
  const ScratchFolder folder;
  // The hum lies 3 bins from the pulsar's second harmonic.
  simulate(folder, fmt::format("-period 0.04 -dm 40 -snr 20 -duty 0.1 --hum freq={},snr=200",
                               50.0 + 3.0 / kDuration_s));
  const auto fold = [&](const std::string& mode) {
    const Words row = words_of(
        run_ok(folder,
               words_of("prepfold -topo -p 0.04 -dm 40 -nopdsearch --plots none s.fil --clean " +
                        mode))
            .out);
    return std::stod(row.at(row.size() - 5));  // The refined DM.
  };
  CHECK(std::abs(fold("full") - 40.0) < 2.0);
  CHECK(std::abs(fold("presto") - 40.0) > 5.0);
}

TEST_CASE("psrsearch measures interference again if its file is damaged, and keeps its passes") {
  const ScratchFolder folder;
  simulate(folder, "--hum freq=60,snr=25 --burst time=3,width=0.002,snr=100");
  search(folder);
  const std::string saved = read_file(folder / "out/interference.bin");
  CHECK_HAS(read_file(folder / "out/report.html"), " zapped");
  CHECK_HAS(read_file(folder / "out/report.html"), R"("value":"1 blanked)");
  std::string damaged = saved;
  damaged[saved.size() / 2] ^= 1;
  write_file(folder / "out/interference.bin", damaged);
  const Outcome outcome =
      run_ok(folder, words_of("psrsearch s.fil -o out -nobary -zmax 0 -dmstep 3 -hidm 90"));
  CHECK_HAS(outcome.err, "interference.bin: is damaged: its checksum is wrong; it is made again");
  CHECK_HAS(outcome.err, "31 of 31");
  CHECK(read_file(folder / "out/interference.bin") == saved);
}

}  // namespace stretto::test
