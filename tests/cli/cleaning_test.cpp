// rednoise, zapbirds and accelsearch -zaplist.
#include "reference/spectrum/whiten_zap.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "reference/spectrum/fourier.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "support/candidates.hpp"
#include "support/messages.hpp"
#include "support/process.hpp"
#include "support/series.hpp"

namespace stretto::test {
namespace {

namespace fs = std::filesystem;

constexpr Index kSamples = 16384;
constexpr double kDuration_s = kSamples * kPlainSampleTime_s;
const WarningHandler kNoWarnings = [](const std::string& message) { FAIL_CHECK(message); };

/// Writes ROOT.fft and ROOT.inf, and no series.
void write_spectrum(const ScratchFolder& folder, const std::string& root) {
  write_plain_series(folder / root, noisy_series(kSamples, 5.0, 60.0));
  fs::rename(folder / (root + ".dat"), folder / (root + ".fft"));
}

reference::Spectrum read_spectrum(const Path& path) {
  const std::vector<float> values = read_floats(path);
  reference::Spectrum spectrum;
  for (std::size_t i = 0; i + 1 < values.size(); i += 2) {
    spectrum.emplace_back(values[i], values[i + 1]);
  }
  return spectrum;
}

bool holds(const Path& path, const reference::Spectrum& expected) {
  return std::ranges::equal(read_spectrum(path), expected, [](auto got, auto wanted) {
    return std::abs(got - wanted) <= 1e-5 * std::abs(wanted);
  });
}

TEST_CASE("rednoise writes ROOT_red.fft and its .inf beside each input") {
  const ScratchFolder folder;
  fs::create_directory(folder / "in");
  write_spectrum(folder, "in/a_DM1.50");
  write_spectrum(folder, "b");
  const reference::Spectrum input = read_spectrum(folder / "b.fft");
  const auto whitened = [&](Index start_width, Index end_width, double end_hz) {
    return reference::whiten(input, reference::red_noise_windows(kSamples / 2, start_width,
                                                                 end_width, end_hz * kDuration_s));
  };

  const Outcome outcome =
      run(folder, {"rednoise", "in/a_DM1.50.fft", "absent.fft", "b.dat", "b.fft"});
  CHECK(outcome.status == 1);
  CHECK_HAS(outcome.err, "rednoise: absent.fft: cannot open");
  CHECK_HAS(outcome.err, "rednoise: b.dat: the name must end in .fft");
  CHECK(holds(folder / "in/a_DM1.50_red.fft", whitened(6, 100, 6.0)));
  CHECK(holds(folder / "b.fft", input));
  Inf inf = plain_inf(kSamples);
  inf.name = "in/a_DM1.50_red";
  CHECK(read_file(folder / "in/a_DM1.50_red.inf") == format_inf(inf));

  run_ok(folder, {"rednoise", "-startwidth", "9", "-endwidth", "250", "-endfreq", "20", "b.fft"});
  CHECK(holds(folder / "b_red.fft", whitened(9, 250, 20.0)));
  CHECK_HAS(run(folder, {"rednoise", "b.fft", "b_red.fft"}).err, "b_red.fft, is also an input");
}

TEST_CASE("zapbirds edits each file, through links, and keeps its permissions") {
  const ScratchFolder folder;
  write_spectrum(folder, "a");
  write_spectrum(folder, "b");
  fs::create_symlink("b.fft", folder / "link.fft");
  fs::create_symlink("b.inf", folder / "link.inf");
  constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder / "b.fft", kPrivate);
  write_file(folder / "site.birds", "1 0.2\n60 0.5 2 1\n200 1 1 0 1");
  const Words names = folder.names();
  constexpr double kShifted_s = kDuration_s * 0.99;
  const reference::Spectrum expected =
      reference::zap(read_spectrum(folder / "a.fft"), {{kShifted_s, 0.2 * kShifted_s},
                                                       {60 * kShifted_s, 0.5 * kShifted_s},
                                                       {120 * kShifted_s, kShifted_s},
                                                       {200 * kDuration_s, kDuration_s}});

  const Outcome outcome = run_ok(folder, {"zapbirds", "-zap", "-zapfile", "site.birds", "-baryv",
                                          "-1e-2", "a.fft", "link.fft", "./b.fft"});
  CHECK(outcome.err == "zapbirds: ./b.fft: given twice, and zapped once\n");
  CHECK(holds(folder / "a.fft", expected));
  CHECK(holds(folder / "b.fft", expected));
  CHECK(fs::is_symlink(folder / "link.fft"));
  CHECK(fs::status(folder / "b.fft").permissions() == kPrivate);
  CHECK(folder.names() == names);
}

TEST_CASE("a P line zaps a known pulsar at its frequency on the day") {
  const ScratchFolder folder;
  write_spectrum(folder, "x");
  Inf inf = read_inf(folder / "x.inf", kNoWarnings).inf;
  inf.observation.start = {60000, 0.5};
  inf.observation.barycentric = true;
  write_file(folder / "x.inf", format_inf(inf));
  write_file(folder / "site.birds", "P 0001+02 2\nP J9 1\n");
  // By that day, it has slowed to 60 Hz.
  write_file(folder / "a.par", "PSRB B0001+02\nF0 68.64\nF1 -1e-8\nPEPOCH 50000\n");
  const reference::Spectrum expected = reference::zap(
      read_spectrum(folder / "x.fft"), {{60 * kDuration_s, 40.0}, {120 * kDuration_s, 40.0}});
  const Outcome outcome =
      run_ok(folder, {"zapbirds", "-zapfile", "site.birds", "--known", "a.par", "x.fft"});
  CHECK(holds(folder / "x.fft", expected));
  CHECK_HAS(outcome.err, "a.par: read 1 known pulsar\n");
  CHECK_HAS(outcome.err, "the pulsar 'J9' will not be zapped");
}

TEST_CASE("zapbirds leaves a file as it was unless it can finish") {
  const ScratchFolder folder;
  write_spectrum(folder, "x");
  write_file(folder / "good", "60 1\n");
  write_file(folder / "bad", "60 1\n120\n");
  write_file(folder / "all", "60 1000\n");
  const auto check_refused = [&](const std::string& list, const std::string& cause) {
    const std::string before = read_file(folder / "x.fft");
    const Outcome outcome = run(folder, {"zapbirds", "-zap", "-zapfile", list, "x.fft"});
    CHECK(outcome.status == 1);
    CHECK_HAS(outcome.err, cause);
    CHECK((read_file(folder / "x.fft") == before));
  };
  check_refused("absent", "absent: cannot open");
  check_refused("bad", "bad: line 2: the width is missing");
  check_refused("all", "x.fft: the birdies cover the whole spectrum");
  std::vector<float> values = read_floats(folder / "x.fft");
  values.back() = std::numeric_limits<float>::quiet_NaN();
  write_floats(folder / "x.fft", values);
  check_refused("good", "x.fft: is damaged");
}

TEST_CASE("rednoise and zapbirds refuse by name what they cannot do") {
  const ScratchFolder folder;
  for (const auto& entry : std::vector<std::pair<Words, std::string>>{
           {{"rednoise", "-inplace", "x.fft"}, "-inplace"},
           {{"rednoise", "-startwidth", "101", "x.fft"}, "-startwidth"},
           {{"realfft", "-rednoise", "x.dat"}, "-rednoise"},
           {{"zapbirds", "-in", "a", "x.fft"}, "interactively"},
           {{"zapbirds", "-out", "a", "x.fft"}, "-out"},
           {{"zapbirds", "-zap", "x.fft"}, "-zapfile is required"}}) {
    const Outcome outcome = run(folder, entry.first);
    CHECK(outcome.status == 2);
    CHECK_HAS(outcome.err, entry.second);
  }
}

TEST_CASE("a pulsar hidden by hum is first once the hum is zapped") {
  // The hum is at 50 Hz, seen at 0.1% more, and the pulsar is taken for a harmonic of it.
  constexpr double kHum_r = 50 * 1.001 * 65.536;
  constexpr Tone kPulsar{.r = 0.4 * kHum_r + 0.25, .harmonics = 2, .power = 60.0};
  const ScratchFolder folder;
  write_tones(folder, "x", 5, {kPulsar, {kHum_r, 0.0, 4, 400.0}, {100.0, 0.0, 1, 400.0}});
  write_file(folder / "site.birds", "50 0.1 4\n1.525 0.1\n");
  const auto rank_of_pulsar = [&](const std::string& root, const std::string& suffix, Words words) {
    words.insert(words.begin(), {"accelsearch", "-zmax", "0", root + suffix});
    run_ok(folder, words);
    const auto found = read_accel_files(folder / (root + "_ACCEL_0"), kNoWarnings).candidates;
    const auto pulsar = std::ranges::find_if(found, [&](const FourierCandidate& candidate) {
      return std::abs(candidate.r - kPulsar.r) < 0.6;
    });
    return pulsar == found.end() ? 0 : pulsar - found.begin() + 1;
  };
  const Words zap = {"-zaplist", "site.birds", "-baryv", "1e-3"};
  CHECK(rank_of_pulsar("x", ".dat", {}) == 0);
  CHECK(rank_of_pulsar("x", ".dat", {"-zaplist", "site.birds"}) != 1);
  CHECK(rank_of_pulsar("x", ".dat", zap) == 1);

  run_ok(folder, {"realfft", "x.dat"});
  run_ok(folder, {"rednoise", "x.fft"});
  CHECK(rank_of_pulsar("x_red", ".fft", {}) == 0);
  CHECK(rank_of_pulsar("x_red", ".fft", zap) == 1);
  const std::string zapped_in_memory = read_file(folder / "x_red_ACCEL_0");
  run_ok(folder, {"zapbirds", "-zap", "-zapfile", "site.birds", "-baryv", "1e-3", "x_red.fft"});
  CHECK(rank_of_pulsar("x_red", ".fft", {}) == 1);
  CHECK(read_file(folder / "x_red_ACCEL_0") == zapped_in_memory);
}

}  // namespace
}  // namespace stretto::test
