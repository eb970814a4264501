// prepsubband and prepdata.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numeric>

#include "support/process.hpp"
#include "support/raw_writers.hpp"
#include "support/series.hpp"

namespace stretto::test {
namespace {

constexpr int kChannels = 32;
constexpr int kSpectra = 6000;

Words plain(const std::string& tool, const Words& arguments) {
  return Words{tool, "--quiet", "-nobary", "-noclip"} + arguments;
}

/// From channel `top` to channel `channel`, both counted from the lowest frequency.
int delay(double dm, int channel, int top, int downsample) {
  const auto arrival_s = [dm](int c) {
    return dm / 0.000241 / std::pow(kTestTop_mhz + (kChannels - 1 - c) * kTestStep_mhz, 2);
  };
  return static_cast<int>(
      std::lround((arrival_s(channel) - arrival_s(top)) / (kTestSampleTime_s * downsample)));
}

std::vector<std::int16_t> read_shorts(const Path& path) {
  const std::string bytes = read_file(path);
  std::vector<std::int16_t> values(bytes.size() / 2);
  std::memcpy(values.data(), bytes.data(), 2 * values.size());
  return values;
}

struct PrepFixture {
  PrepFixture() {
    Random random(1);
    std::ranges::generate(values, [&] { return static_cast<double>(random.integer(0, 255)); });
    write_file(folder / "in.fil", Filterbank(kChannels, 8, values).bytes());
  }

  /// Some channels, aligned with the highest of them and summed over `count` spectra.
  double sum(Range channels, double dm, int first, int count) const {
    const int top = static_cast<int>(channels.end) - 1;
    double total = 0.0;
    for (int c = static_cast<int>(channels.begin); c <= top; ++c) {
      for (int t = first; t < first + count; ++t) {
        total += values.at((t + delay(dm, c, top, 1)) * kChannels + kChannels - 1 - c);
      }
    }
    return total;
  }

  Inf inf(const std::string& root) const {
    return read_inf(folder / (root + ".inf"), [](const std::string&) {}).inf;
  }

  /// Whether the run fails with this status and cause, and leaves nothing.
  bool fails(const Words& command, int status, const std::string& cause) const {
    const Words before = folder.names();
    const Outcome outcome = run(folder, command);
    return outcome.status == status && contains(outcome.err, cause) && folder.names() == before;
  }

  ScratchFolder folder;
  std::vector<double> values = std::vector<double>(Index{kSpectra} * kChannels);
};

}  // namespace

TEST_CASE_FIXTURE(PrepFixture, "prepdata shifts at full resolution, and then sums") {
  run_ok(folder, plain("prepdata", {"-dm", "70", "-downsamp", "3", "-offset", "11", "-window", "-o",
                                    "x", "in.fil"}));
  CHECK(folder.names() == Words{"in.fil", "x.dat", "x.inf"});
  const std::vector<float> series = read_floats(folder / "x.dat");
  int right = 0;
  for (int n = 0; n < 1900; ++n) {
    right += static_cast<int>(series.at(n) == sum({0, kChannels}, 70.0, 11 + 3 * n, 3));
  }
  CHECK(right == 1900);
  CHECK(inf("x").dm() == 70.0);
  CHECK(inf("x").recorded.front() == Range{0, (kSpectra - 11) / 3});
  CHECK(inf("x").observation.start.seconds_since({kTestDay, 0.0}) == doctest::Approx(0.011));
}

TEST_CASE_FIXTURE(PrepFixture, "prepsubband and dedisp -nsub dedisperse in two stages") {
  const Words options = {"-lodm", "50",        "-dmstep", "40",      "-numdms", "3",     "-nsub",
                         "4",     "-downsamp", "2",       "-dmprec", "1",       "in.fil"};
  run_ok(folder, plain("prepsubband", options + Words{"-o", "x", "-wapp", "-numwapps", "2"}));
  run_ok(folder, plain("dedisp", options + Words{"-o", "y"}));
  const std::vector<float> series = read_floats(folder / "x_DM130.0.dat");
  int right = 0;
  for (int n = 0; n < 2900; ++n) {
    double total = 0.0;
    for (int top = 7; top < kChannels; top += 8) {
      total += sum({top - 7, top + 1}, 90.0, 2 * (n + delay(130.0, top, kChannels - 1, 2)), 2);
    }
    right += static_cast<int>(series.at(n) == total / 2);
  }
  CHECK(right == 2900);
  CHECK(series == read_floats(folder / "y_DM130.0.dat"));
}

TEST_CASE_FIXTURE(PrepFixture, "prepsubband writes sub-bands, and reads only a whole set") {
  run_ok(folder,
         {"prepsubband", "-noclip", "-sub", "-subdm", "90", "-nsub", "4", "-o", "s", "in.fil"});
  const Words set = {"s_DM90.00.sub3", "s_DM90.00.sub0", "s_DM90.00.sub1", "s_DM90.00.sub2"};
  const std::vector<std::int16_t> second = read_shorts(folder / set[2]);
  REQUIRE(second.size() == kSpectra);
  CHECK(second[1234] == sum({8, 16}, 90.0, 1234, 1));
  CHECK_FALSE(inf("s_DM90.00.sub").observation.barycentric);

  const Words range = {"-lodm", "50", "-dmstep", "40", "-numdms", "3", "-numout", "5800"};
  run_ok(folder, plain("prepsubband", range + set + Words{"-o", "x"}));
  run_ok(folder, plain("prepsubband", range + Words{"-nsub", "4", "-o", "y", "in.fil"}));
  CHECK(read_floats(folder / "x_DM130.00.dat") == read_floats(folder / "y_DM130.00.dat"));
  CHECK(std::get<RadioBand>(inf("x_DM50.00").band).channels == kChannels);

  const Words command = plain("prepsubband", {"-o", "z"});
  CHECK(fails(command + Words{set[1], set[2]}, 1, "sub2: was left out"));
  CHECK(fails(command + Words{set[0], set[1]}, 1, "is not sub-band 1"));
  CHECK(fails(command + set + Words{"-nsub", "8"}, 2, "4 sub-bands are named"));
  CHECK(fails(command + set + Words{"-runavg"}, 2, "-runavg is not supported"));
  CHECK(fails(command + set + Words{"-mask", "m.mask"}, 2, "-mask is not supported"));
  CHECK(fails(command + set + Words{"--foff", "1"}, 2, "not raw data"));
  write_file(folder / set[2], "cut short");
  CHECK(fails(command + set, 1, "sub1: has 9 bytes"));
}

TEST_CASE_FIXTURE(PrepFixture, "sub-bands that are read back are clipped, or filtered at DM 0") {
  std::fill_n(values.begin() + Index{3000} * kChannels, kChannels, 255.0);
  write_file(folder / "in.fil", Filterbank(kChannels, 8, values).bytes());
  run_ok(folder, plain("prepsubband", {"-sub", "-nsub", "2", "-o", "s", "in.fil"}));
  const auto series = [&](const Words& options) {
    run_ok(folder, Words{"prepsubband", "-nobary", "-numdms", "1", "-o", "x", "s_DM0.00.sub0",
                         "s_DM0.00.sub1"} +
                       options);
    return read_floats(folder / "x_DM0.00.dat");
  };
  std::vector<float> unclipped = series({"-noclip"});
  CHECK(unclipped.at(3000) == 255 * kChannels);
  const std::vector<float> clipped = series({});
  CHECK(clipped.at(3000) == doctest::Approx(127.5 * kChannels).epsilon(0.01));
  unclipped.at(3000) = clipped.at(3000);
  CHECK(clipped == unclipped);
  CHECK(series({"-ignorechan", "0,20", "-invert", "-noweights"}) == clipped);
  const auto [low, high] = std::ranges::minmax(series({"-zerodm"}));
  CHECK(high - low < 0.01);
}

TEST_CASE_FIXTURE(PrepFixture, "-invert is PRESTO's in its tools, and --reverse-band always acts") {
  for (const bool is_psrfits : {false, true}) {
    for (const bool falls : {false, true}) {
      INFO("PSRFITS ", is_psrfits, ", falling ", falls);
      write_file(folder / "in", is_psrfits ? Psrfits(kChannels, 8, values, 1000).bytes()
                                           : Filterbank(kChannels, 8, values).bytes());
      const auto series = [&](const std::string& tool, const Words& options) {
        run_ok(folder, plain(tool, {"-lodm", "50", "-numdms", "1", "--foff", falls ? "-8" : "8",
                                    "-o", "x", "in"}) +
                           options);
        return read_floats(folder / "x_DM50.00.dat");
      };
      const std::vector<float> as_headed = series("prepsubband", {});
      const std::vector<float> reversed = series("prepsubband", {"--reverse-band"});
      CHECK((reversed != as_headed));
      CHECK((series("prepsubband", {"-invert"}) == (falls == is_psrfits ? as_headed : reversed)));
      CHECK((series("dedisp", {"-invert"}) == series("dedisp", {"--reverse-band"})));
    }
  }
}

TEST_CASE_FIXTURE(PrepFixture, "prepdata warns of the options that do nothing to a series") {
  std::vector<float> whole = noisy_series(4096, 50.0);
  whole[100] = 1e4F;
  write_plain_series(folder / "all", whole);
  const Outcome outcome = run_ok(
      folder, {"prepdata", "-nobary", "-ignorechan", "0:3", "-clip", "3", "-zerodm", "-invert",
               "-if", "0", "-noweights", "-noscales", "-nooffsets", "-o", "x", "all.dat"});
  CHECK(read_floats(folder / "x.dat") == whole);
  for (const std::string name :
       {"ignorechan", "clip", "zerodm", "invert", "if", "noweights", "noscales", "nooffsets"}) {
    CHECK(contains(outcome.err, "-" + name + " has no effect"));
  }
}

TEST_CASE_FIXTURE(PrepFixture, "sub-bands say what 16 bits lose, and are refused if it is most") {
  const auto of_floats = [&](double low_band_offset, double offset, double scale) {
    std::vector<double> scaled(400);
    for (std::size_t i = 0; i < scaled.size(); ++i) {
      scaled[i] = offset + scale * values[i] + (i % 4 == 3 ? low_band_offset : 0.0);
    }
    write_file(folder / "x.fil", Filterbank(4, 32, scaled).bytes());
    return plain("prepsubband", {"-sub", "-nsub", "4", "-o", "s", "x.fil"});
  };
  CHECK(fails(of_floats(0.0, 4e4, 1.0), 4, "too large for 16-bit integers"));
  CHECK(fails(of_floats(0.0, 7.0, 1e-3), 4, "vary too little for 16-bit integers"));
  CHECK(contains(run_ok(folder, of_floats(0.0, 7.0, 0.007)).err, "rounding to integers adds"));
  CHECK(run_ok(folder, of_floats(0.0, 7.0, 0.1)).err.empty());
  CHECK(contains(run_ok(folder, of_floats(4e4, 0.0, 1.0)).err, "100 samples do not fit 16 bits"));
  CHECK(read_shorts(folder / "s_DM0.00.sub0") == std::vector<std::int16_t>(100, 32767));
}

TEST_CASE_FIXTURE(PrepFixture, "-start is rounded down to PRESTO's blocks, except in dedisp") {
  run_ok(folder, plain("prepdata", {"-start", "0.5", "-o", "x", "in.fil"}));
  CHECK(read_floats(folder / "x.dat").front() == sum({0, kChannels}, 0.0, 2400, 1));
  run_ok(folder, plain("dedisp", {"-start", "0.5", "-numdms", "1", "-o", "y", "in.fil"}));
  CHECK(read_floats(folder / "y_DM0.00.dat").front() == sum({0, kChannels}, 0.0, 3000, 1));
}

TEST_CASE_FIXTURE(PrepFixture, "an offset moves the barycentric epoch, and not the clipping") {
  const Words command = {"prepdata", "--telescope", "Parkes",   "--ra",
                         "05:00:00", "--dec",       "10:00:00", "in.fil"};
  std::fill_n(values.begin() + Index{3000} * kChannels, kChannels, 255.0);
  write_file(folder / "in.fil", Filterbank(kChannels, 8, values).bytes());
  run_ok(folder, command + Words{"-o", "x"});
  run_ok(folder, command + Words{"-o", "y", "-offset", "2500"});
  CHECK(inf("y").observation.start.seconds_since(inf("x").observation.start) ==
        doctest::Approx(2.5).epsilon(1e-4));
  const std::vector<float> whole = read_floats(folder / "x.dat");
  const std::vector<float> part = read_floats(folder / "y.dat");
  CHECK(part.at(500) < 200 * kChannels);
  CHECK(std::equal(part.begin(), part.begin() + 1000, whole.begin() + 2500));
}

TEST_CASE_FIXTURE(PrepFixture, "prepdata cuts a segment from a series") {
  const std::vector<float> whole = noisy_series(150000, 50.0);
  write_plain_series(folder / "all", whole);
  const Outcome outcome = run_ok(folder, plain("prepdata", {"-start", "0.5", "-numout", "1000",
                                                            "-dm", "3", "-o", "x", "all.dat"}));
  CHECK(contains(outcome.err, "its DM stays 10"));
  CHECK(read_floats(folder / "x.dat") == std::vector(whole.begin() + 65536, whole.begin() + 66536));
  CHECK(inf("x").dm() == 10.0);
  CHECK(inf("x").observation.start.seconds_since({}) == doctest::Approx(65.536));
  CHECK(fails(plain("prepdata", {"-o", "all", "all.dat"}), 2, "would overwrite the input"));
  run_ok(folder, {"fakepsr", "-nsamp", "4096", "-nchan", "8", "-o", "raw.fil"});
  std::filesystem::rename(folder / "raw.fil", folder / "raw_DM1.00.dat");
  CHECK(fails(plain("dedisp", {"-o", "raw", "raw_DM1.00.dat"}), 2, "would overwrite the input"));
  CHECK(fails(plain("prepdata", {"-o", "y", "all.dat", "x.dat"}), 2, "the only input"));

  // The padding of the input is still listed as such.
  run_ok(folder, plain("prepdata", {"-numout", "1200", "-o", "padded", "x.dat"}));
  run_ok(folder, plain("prepdata", {"-offset", "100", "-downsamp", "2", "-o", "y", "padded.dat"}));
  CHECK(inf("y").recorded.front() == Range{0, 450});
  CHECK(read_floats(folder / "y.dat").at(1) == whole[65638] + whole[65639]);
}

TEST_CASE_FIXTURE(PrepFixture, "prepdata -shorts removes the mean, and refuses too wide a range") {
  write_plain_series(folder / "a", {1000.5F, 1003.0F, 998.5F, 1000.0F});
  run_ok(folder, plain("prepdata", {"-shorts", "-o", "x", "a.dat"}));
  CHECK(read_shorts(folder / "x.sdat") == std::vector<std::int16_t>{0, 3, -1, 0});
  CHECK(folder.names() == Words{"a.dat", "a.inf", "in.fil", "x.inf", "x.sdat"});
  write_plain_series(folder / "a", {0.0F, 1e6F});
  CHECK(fails(plain("prepdata", {"-shorts", "-o", "y", "a.dat"}), 4, "16 bits cannot hold"));
}

TEST_CASE_FIXTURE(PrepFixture, "prepsubband and prepdata refuse what cannot be done") {
  const Words command = plain("prepsubband", {"-o", "x", "in.fil"});
  CHECK(fails(command + Words{"-nsub", "5"}, 1, "in.fil: 32 channels do not divide into 5"));
  CHECK(fails(command + Words{"-offset", "6000"}, 1, "cannot start at number 6000"));
  CHECK(fails(command + Words{"-offset", "5", "-start", "0.5"}, 2, "exclude each other"));
  CHECK(fails(command + Words{"-nsub", "4", "-downsamp", "513"}, 2, "at most 512"));
  CHECK(fails(plain("prepdata", {"-o", "x", "-dm", "1e4", "in.fil"}), 1, "sweeps"));
  CHECK(contains(run_ok(folder, command + Words{"-subdm", "4"}).err, "no effect without -sub"));
}

TEST_CASE("prepsubband and prepdata give PRESTO's samples for tutorial.fil") {
  const auto data = test_data_or_skip();
  if (!data) {
    return;
  }
  const ScratchFolder folder;
  const Words common = {"-o", "x", *data / "data/tutorial.fil"};
  run_ok(folder, plain("prepsubband", common + Words{"-lodm", "30", "-dmstep", "2", "-numdms", "3",
                                                     "-nsub", "16"}));
  std::vector<float> series = read_floats(folder / "x_DM34.00.dat");
  REQUIRE(series.size() == 192000);
  CHECK(std::vector(series.begin(), series.begin() + 4) == std::vector<float>{103, 110, 108, 104});
  CHECK(std::accumulate(series.begin(), series.begin() + 182400, 0.0) == 19102471.0);

  run_ok(folder, plain("prepdata", common + Words{"-dm", "30"}));
  series = read_floats(folder / "x.dat");
  REQUIRE(series.size() == 192000);
  CHECK(std::accumulate(series.begin(), series.begin() + 187200, 0.0) == 19605230.0);
}

}  // namespace stretto::test
