#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>

#include "stretto/formats/series/inf.hpp"
#include "support/messages.hpp"
#include "support/process.hpp"
#include "support/raw_writers.hpp"

namespace stretto::test {
namespace {

constexpr double kTwoPi = 2.0 * std::numbers::pi;
constexpr const char* kVelocityLabel = "Average topocentric velocity (c) = ";
constexpr const char* kGbt = "882589.289 -4924872.368 3943729.418 ";

/// An hour at the GBT, towards 12:00:00 +20:00:00, which is what the test filterbanks say. The
/// delays are from astropy 8.0.3 with its built-in ephemeris: for t a Time at the site, they are
/// t.tdb + t.light_travel_time(source), less the UTC of t. They lack the Shapiro delay of 2 us.
struct Hour {
  static constexpr double kStep_s = 300.0;
  static constexpr Index kSpectra = 3'600'000;

  int day;
  std::array<double, 13> delays_s;

  double delay_s(double time_s) const {
    const double steps = time_s / kStep_s;
    const auto point = static_cast<std::size_t>(steps);
    return std::lerp(delays_s.at(point), delays_s.at(point + 1), steps - std::floor(steps));
  }
  double velocity() const { return (delays_s.front() - delays_s.back()) / 3600.0; }
};

constexpr Hour kReceding = {
    59000,
    {172.1297168, 172.1025507, 172.0753769, 172.0481953, 172.0210059, 171.9938088, 171.9666038,
     171.9393910, 171.9121704, 171.8849420, 171.8577057, 171.8304615, 171.8032096}};
constexpr Hour kApproaching = {
    59190,
    {18.0788495, 18.1073877, 18.1359337, 18.1644874, 18.1930488, 18.2216179, 18.2501948, 18.2787794,
     18.3073716, 18.3359715, 18.3645791, 18.3931944, 18.4218172}};

constexpr Index kPulsarBin = 360'009;
constexpr double kPulsar_hz = kPulsarBin / 3600.0;
constexpr double kAmplitude = 100.0;
/// The second channel is 10 samples late, so its delay loses nothing by being rounded.
constexpr double kDm = 409.85;

/// A sinusoid in two channels, which peaks at the barycentre when the day begins there.
std::string record_pulsar(const Hour& hour) {
  Filterbank file(2, 8, {});
  file.keys.set("tstart", static_cast<double>(hour.day));
  for (Index spectrum = 0; spectrum < Hour::kSpectra; ++spectrum) {
    const double time_s = static_cast<double>(spectrum) * kTestSampleTime_s;
    for (const double freq_mhz : {kTestTop_mhz, kTestTop_mhz + kTestStep_mhz}) {
      const double emitted_mhz = freq_mhz * (1.0 + hour.velocity());
      const double arrival_s =
          time_s + hour.delay_s(time_s) - kDm / (0.000241 * emitted_mhz * emitted_mhz);
      file.data += static_cast<char>(
          std::lround(128.0 + kAmplitude * std::cos(kTwoPi * kPulsar_hz * arrival_s)));
    }
  }
  return file.bytes();
}

/// A Fourier bin, scaled so that a sinusoid of kAmplitude in both channels gives 1.
std::complex<double> fourier_bin(const std::vector<float>& series, Index bin) {
  const auto samples = static_cast<double>(series.size());
  const double angle = -kTwoPi * static_cast<double>(bin) / samples;
  const std::complex<double> turn = std::polar(1.0, angle);
  std::complex<double> phasor = 1.0;
  std::complex<double> sum;
  for (const float value : series) {
    sum += static_cast<double>(value) * phasor;
    phasor *= turn;
  }
  return sum / (kAmplitude * samples);
}

struct Fixture {
  /// Writes `file` as in.fil, and returns the command that dedisperses it.
  Words command(const Words& arguments) const {
    write_file(folder / "in.fil", file.bytes());
    return Words{"dedisp", "--quiet", "-noclip", "-numdms", "1", "-o", "out", "in.fil"} + arguments;
  }

  Outcome dedisp(const Words& arguments = {}) const { return run_ok(folder, command(arguments)); }

  Inf inf(const std::string& dm = "0.00") const {
    return read_inf(folder / ("out_DM" + dm + ".inf"), [](const std::string&) {}).inf;
  }

  /// The epoch that was last written, in seconds from the start of the data.
  double epoch_s() const { return inf().observation.start.seconds_since({kTestDay, 0.0}); }

  /// The one line of a run that must fail as a bad input, and leave nothing.
  std::string refusal(const Words& arguments = {}) const {
    const Words words = command(arguments);
    const Words before = folder.names();
    const Outcome outcome = run(folder, words);
    CHECK(outcome.status == 1);
    CHECK(count_lines(outcome.err) == 1);
    CHECK(outcome.out.empty());
    CHECK(folder.names() == before);
    return outcome.err;
  }

  ScratchFolder folder;
  Filterbank file{2, 8, std::vector<double>(2000, 7.0)};
};

TEST_CASE_FIXTURE(Fixture, "barycentring puts an hour of a pulsar in one bin, and in phase") {
  for (const Hour& hour : {kReceding, kApproaching}) {
    INFO("MJD ", hour.day);
    write_file(folder / "hour.fil", record_pulsar(hour));
    Words words = {"dedisp",
                   "--quiet",
                   "-noclip",
                   "-lodm",
                   std::to_string(kDm),
                   "-numdms",
                   "1",
                   "-numout",
                   std::to_string(Hour::kSpectra),
                   "-o",
                   "out",
                   "hour.fil"};
    const Outcome outcome = run_ok(folder, words);
    CHECK(outcome.err.empty());
    REQUIRE(outcome.out.starts_with(kVelocityLabel));
    CHECK(std::abs(std::stod(outcome.out.substr(outcome.out.find('=') + 1)) - hour.velocity()) <
          5e-8);

    // Times that are rounded to whole samples keep sinc(pi f dt) = 0.9836 of the amplitude.
    const std::vector<float> series = read_floats(folder / "out_DM409.85.dat");
    const std::complex<double> peak = fourier_bin(series, kPulsarBin);
    CHECK(std::abs(std::abs(peak) - 0.9836) < 0.001);
    CHECK(std::abs(fourier_bin(series, kPulsarBin - 1)) < 0.002);
    CHECK(std::abs(fourier_bin(series, kPulsarBin + 1)) < 0.002);

    const Observation described = inf("409.85").observation;
    const double turns = kPulsar_hz * described.start.seconds_since({hour.day, 0.0});
    const double late_s = std::arg(peak * std::polar(1.0, -kTwoPi * turns)) / kTwoPi / kPulsar_hz;
    CHECK(described.barycentric);
    CHECK(std::abs(late_s) < 10e-6);

    words.emplace_back("-nobary");
    CHECK(run_ok(folder, words).out.empty());
    CHECK(std::abs(fourier_bin(read_floats(folder / "out_DM409.85.dat"), kPulsarBin)) < 0.02);
  }
}

TEST_CASE_FIXTURE(Fixture, "barycentring gives each DM its epoch, and moves the breaks") {
  file = Filterbank(2, 8, std::vector<double>(2 * 100'000, 7.0));
  Filterbank later = file;
  later.start_at_spectrum(200'000);
  write_file(folder / "later.fil", later.bytes());
  write_file(folder / "in.fil", file.bytes());
  run_ok(folder, {"dedisp", "-noclip", "-numdms", "2", "-dmstep", "100", "-numout", "300000", "-o",
                  "out", "in.fil", "later.fil"});
  CHECK(std::abs(epoch_s() - kReceding.delays_s[0]) < 10e-6);
  const double top_mhz = kTestTop_mhz * (1.0 + kReceding.velocity());
  CHECK(std::abs(inf().observation.start.seconds_since(inf("100.00").observation.start) -
                 100.0 / (0.000241 * top_mhz * top_mhz)) < 1e-6);
  // The drift is -9.06 samples in each 100 s.
  CHECK(inf().recorded == std::vector<Range>{{0, 99'991}, {199'982, 299'973}});
}

TEST_CASE_FIXTURE(Fixture, "barycentric data are left alone") {
  file.keys.set("barycentric", 1).set("telescope_id", 99).set("src_raj", 0.0);
  const Outcome outcome = dedisp();
  CHECK(outcome.out.empty());
  CHECK(outcome.err.empty());
  CHECK(inf().observation.barycentric);
  CHECK(epoch_s() == 0.0);
}

TEST_CASE_FIXTURE(Fixture, "an unknown site is refused, and each way out works") {
  file.keys.set("telescope_id", 99);
  CHECK_HAS(refusal(), "in.fil: the header names no known telescope");
  file.keys.set("telescope", "New Dish");
  const std::string message = refusal();
  for (const char* part : {"'New Dish'", "--telescope", "--sites", "STRETTO_SITES", "-nobary"}) {
    CHECK_HAS(message, part);
  }
  write_file(folder / "bad.txt", "38.43 -79.84 807 New Dish\n");
  CHECK_HAS(refusal({"--sites", "bad.txt"}), "bad.txt: line 1: ");
  CHECK_HAS(refusal({"--sites", "absent.txt"}), "absent.txt: cannot open");

  dedisp({"--telescope", "gbt"});
  const double at_gbt_s = epoch_s();
  CHECK(std::abs(at_gbt_s - kReceding.delays_s[0]) < 10e-6);
  write_file(folder / "gbt.txt", std::string(kGbt) + "new dish\n");
  CHECK(dedisp({"--sites", "gbt.txt"}).err.empty());
  CHECK(epoch_s() == at_gbt_s);
  CHECK_HAS(dedisp({"-nobary", "--sites", "gbt.txt"}).err, "--sites has no effect");
  CHECK(epoch_s() == 0.0);
  CHECK_FALSE(inf().observation.barycentric);

  Words words = command({});
  words.front() = tool_path("dedisp");
  words.insert(words.begin(), {"/usr/bin/env", "STRETTO_SITES=gbt.txt"});
  run_ok(folder, words);
  CHECK(epoch_s() == at_gbt_s);
  write_file(folder / "centre.txt", "0 0 0 New Dish\n");
  words.insert(words.end(), {"--sites", "centre.txt"});
  run_ok(folder, words);
  CHECK(std::abs(epoch_s() - at_gbt_s) > 0.01);
}

TEST_CASE_FIXTURE(Fixture, "an unlisted telescope is where its PSRFITS header puts it") {
  Psrfits fits(2, 8, std::vector<double>(2000, 7.0), 100);
  fits.primary.set("TELESCOP", "DISH7");
  fits.primary.set("ANT_X", 882589.289).set("ANT_Y", -4924872.368).set("ANT_Z", 3943729.418);
  const auto prepdata = [&](const std::string& input, Words words = {}) {
    write_file(folder / "in.fits", fits.bytes());
    words.insert(words.begin(), {"prepdata", "-noclip", input, "-o", "out_DM0.00"});
    return run(folder, words).status;
  };
  const auto is_at_gbt = [&] { return std::abs(epoch_s() - kReceding.delays_s[0]) < 10e-6; };
  CHECK(prepdata("in.fits") == 0);
  CHECK(is_at_gbt());

  run_ok(folder, {"prepdata", "-nobary", "-o", "topocentric", "in.fits"});
  CHECK(prepdata("topocentric.dat") == 0);
  CHECK(is_at_gbt());

  CHECK(prepdata("in.fits", {"--telescope", "misspelt"}) == 1);
  fits.primary.set("TELESCOP", "pks");
  CHECK(prepdata("in.fits") == 0);
  CHECK_FALSE(is_at_gbt());
}

TEST_CASE_FIXTURE(Fixture, "the Fake telescope is the geocentre, with a warning") {
  CHECK(dedisp({"--telescope", "geocentre"}).err.empty());
  const double at_geocentre_s = epoch_s();
  file.keys.set("telescope_id", 0);
  CHECK_HAS(dedisp().err,
            "in.fil: the telescope is 'Fake', so it is barycentred from the geocentre\n");
  CHECK(epoch_s() == at_geocentre_s);
  file.keys.erase("src_raj").erase("src_dej");
  CHECK_HAS(dedisp().err, "with 0 for the position");
}

TEST_CASE_FIXTURE(Fixture, "a missing or senseless position is not barycentred") {
  for (const double senseless : {990000.0, 127500.0, 83.63, double{NAN}}) {
    file.keys.set("src_raj", senseless);
    const Outcome outcome = run(folder, command({}));
    CHECK(outcome.status == 1);
    CHECK_HAS(outcome.err, "in.fil: the position is missing or 0");
  }
  file.keys.erase("src_raj");
  CHECK_HAS(refusal(), "the right ascension is missing");
  file.keys.erase("src_dej");
  CHECK_HAS(refusal({"--ra", "12:00:00"}), "the declination is missing");
  CHECK(dedisp({"--ra", "00:00:00", "--dec", "00:00:00"}).err.empty());
  dedisp({"--ra", "12:00:00", "--dec", "20:00:00"});
  CHECK(std::abs(epoch_s() - kReceding.delays_s[0]) < 10e-6);
}

TEST_CASE_FIXTURE(Fixture, "a missing or senseless date is not barycentred") {
  file.keys.set("tstart", 590000.0);
  CHECK_HAS(refusal(), "in.fil: the data start at MJD 590000");
  file.keys.erase("tstart");
  CHECK_HAS(refusal(), "--tstart");
  CHECK_HAS(dedisp({"--tstart", "88000"}).err, "leap seconds");
  CHECK(dedisp({"--tstart", "59000"}).err.empty());
  CHECK(std::abs(epoch_s() - kReceding.delays_s[0]) < 10e-6);
}

}  // namespace
}  // namespace stretto::test
