#include <doctest/doctest.h>

#include <algorithm>
#include <sstream>

#include "stretto/formats/plot/figure.hpp"
#include "support/messages.hpp"
#include "support/process.hpp"
#include "support/raw_writers.hpp"
#include "support/series.hpp"

namespace stretto::test {
namespace {

struct Row {
  double dm = 0.0;
  double snr = 0.0;
  double time_s = 0.0;
  std::string kind;
};

std::vector<Row> read_candidates(const Path& path) {
  std::istringstream text(read_file(path));
  std::string skip;
  std::getline(text, skip);
  std::vector<Row> rows;
  for (Row row; text >> skip >> row.dm >> row.snr >> row.time_s >> skip >> skip >> skip >> skip >>
                row.kind;) {
    rows.push_back(row);
    std::getline(text, skip);
  }
  return rows;
}

/// A burst at DM 200 and spectrum 3000, and far stronger interference at spectrum 1500.
void write_burst(const Path& path) {
  constexpr int kChannels = 64;
  Random random(3);
  std::vector<double> values;
  for (int t = 0; t < 6000; ++t) {
    for (int channel = 0; channel < kChannels; ++channel) {
      const double delay_s =
          200.0 / 0.000241 *
          (std::pow(kTestTop_mhz + channel * kTestStep_mhz, -2) - std::pow(kTestTop_mhz, -2));
      const bool is_burst =
          Range{0, 2}.contains(t - 3000 - std::lround(delay_s / kTestSampleTime_s));
      values.push_back(
          std::round(100.0 + 8.0 * random.normal() + (is_burst ? 16 : 0) + (t == 1500 ? 100 : 0)));
    }
  }
  write_file(path, Filterbank(kChannels, 8, values).bytes());
}

TEST_CASE("single_pulse_search lists a burst before stronger interference, and again from files") {
  const ScratchFolder folder;
  write_burst(folder / "x.fil");
  run_ok(folder,
         {"dedisp", "-nobary", "-noclip", "-dmstep", "10", "-numdms", "30", "-o", "x", "x.fil"});
  run_ok(folder, {"single_pulse_search.py", "-pt6", "-g", "x_DM*.dat"});
  const std::vector<Row> rows = read_candidates(folder / "x_singlepulse.txt");
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].dm == 200.0);
  CHECK(rows[0].time_s == doctest::Approx(3001 * kTestSampleTime_s));
  CHECK(rows[0].kind == "pulse");
  CHECK(rows[1].snr > 2 * rows[0].snr);
  CHECK(rows[1].kind == "interference");
  CHECK_HAS(read_file(folder / "x_singlepulse.json"), "\"format\": \"stretto-pulses\"");
  CHECK_FALSE(std::filesystem::exists(folder / "x_singlepulse.ps"));

  const std::string list = read_file(folder / "x_singlepulse.txt");
  std::filesystem::remove(folder / "x_singlepulse.txt");
  run_ok(folder, {"single_pulse_search", "--thresh=6", "-s", "0.1", "--glob", "*.singlepulse"});
  CHECK(read_file(folder / "x_singlepulse.txt") == list);
  CHECK(std::filesystem::exists(folder / "x_singlepulse.ps") == can_plot());
  CHECK(std::filesystem::exists(folder / "x_singlepulse.png") == can_plot());
  CHECK_HAS(run_ok(folder, {"single_pulse_search", "-pbt40", "-o", "y", "-g", "*.singlepulse"}).err,
            "--nobadblocks has no effect");
  CHECK(read_candidates(folder / "y_singlepulse.txt").size() == 1);
}

TEST_CASE("single_pulse_search reaches an odd last sample, and honours the breaks of an .inf") {
  const ScratchFolder folder;
  std::vector<float> values = noisy_series(4321);
  values[2050] = values.back() = 12.0F;
  write_plain_series(folder / "x", values);
  Inf inf = plain_inf(4321);
  inf.recorded = {{0, 2000}, {2100, 4321}};
  write_file(folder / "x.inf", format_inf(inf));
  CHECK(run_ok(folder, {"single_pulse_search", "-bpf", "-t", "8", "--quiet", "x.dat"}).err.empty());
  CHECK(count_lines(read_file(folder / "x.singlepulse")) == 2);
  CHECK_HAS(read_file(folder / "x.singlepulse"), "4.320000       4320       1\n");
  CHECK(folder.names() == Words{"x.dat", "x.inf", "x.singlepulse"});

  // No events are a result too.
  run_ok(folder, {"single_pulse_search", "-t", "50", "x.dat"});
  CHECK(count_lines(read_file(folder / "x.singlepulse")) == 1);
  CHECK(read_candidates(folder / "x_singlepulse.txt").empty());
}

TEST_CASE("single_pulse_search names what it refuses, and a bad input fails alone") {
  const ScratchFolder folder;
  write_plain_series(folder / "x", noisy_series(2000));
  for (const auto& [option, named] :
       {std::pair("-z", "--gzip"), std::pair("-px", "--xwin"), std::pair("-d3", "detrendlen"),
        std::pair("-t0", "threshold"), std::pair("-pq", "-pq"), std::pair("-e0", "--end")}) {
    const Outcome outcome = run(folder, {"single_pulse_search", option, "x.dat"});
    CHECK(outcome.status == 2);
    CHECK_HAS(outcome.err, named);
  }
  CHECK_HAS(run(folder, {"single_pulse_search", "-g", "y*.dat"}).err, "y*.dat: no file matches");
  CHECK(folder.names() == Words{"x.dat", "x.inf"});

  write_file(folder / "bad.singlepulse", "10.00 5.00 1.0\n");
  const Outcome outcome =
      run(folder, {"single_pulse_search", "-p", "lost.dat", "bad.singlepulse", "y.fft", "x.dat"});
  CHECK(outcome.status == 1);
  for (const char* part : {"lost.dat: ", "bad.singlepulse: line 1: ", "y.fft: "}) {
    CHECK_HAS(outcome.err, part);
  }
  CHECK(std::filesystem::exists(folder / "x.singlepulse"));
}

TEST_CASE("single_pulse_search says when series are from two epochs") {
  const ScratchFolder folder;
  run_ok(folder, {"fakepsr", "-nsamp", "4000", "-o", "a.dat"});
  for (const auto& [mjd, warns] : {std::pair{"60000.0001", false}, {"60001", true}}) {
    run_ok(folder, {"fakepsr", "-nsamp", "4000", "-mjd", mjd, "-o", "b.dat"});
    const Outcome outcome = run_ok(folder, {"single_pulse_search", "-p", "a.dat", "b.dat"});
    CHECK(contains(outcome.err, "start at different times") == warns);
  }
}

TEST_CASE("psrsearch lists a pulse before the steps that clipping cuts in a drifting baseline") {
  const ScratchFolder folder;
  run_ok(folder,
         {"fakepsr", "-dt", "256e-6", "-nsamp", "131072", "-nchan", "64", "--drift",
          "rms=1,timescale=2", "--pulse", "time=20,dm=150,width=0.002,snr=25", "-o", "x.fil"});
  run_ok(folder,
         {"psrsearch", "x.fil", "-o", "out", "-nobary", "-nomask", "--fold", "0", "-numdms", "20",
          "-dmstep", "10", "-zmax", "0", "-numharm", "1", "--pulses", "--clean", "presto"});
  CHECK_HAS(read_file(folder / "out/pulses.json"), R"("interference":true,"unconfirmed":true)");
  const std::vector<Row> rows = read_candidates(folder / "out/pulses.txt");
  REQUIRE(!rows.empty());
  CHECK(std::abs(rows[0].dm - 150.0) < 1.0);
  CHECK(std::abs(rows[0].time_s - 20.0) < 0.002);
  CHECK(rows[0].kind == "pulse");
  CHECK(std::ranges::count_if(
            rows, [](const Row& row) { return row.kind == "pulse" && row.snr > 7.0; }) == 1);
}

TEST_CASE("psrsearch lists narrow, wide and bright bursts once each, by default") {
  const ScratchFolder folder;
  run_ok(folder, words_of("fakepsr -dt 5e-4 -nsamp 65536 -nchan 32 -nbits 32 -mjd 60000.5 -o x.fil "
                          "--pulse time=5,dm=150,width=0.004,snr=3000 "
                          "--pulse time=5.06,dm=150,width=0.004,snr=15 "
                          "--pulse time=20,dm=120,width=0.5,snr=100"));
  const Words search = words_of(
      "psrsearch x.fil -o out -nobary -zmax 0 -numharm 1 --fold 0 -lodm 100 "
      "-dmstep 4 -numdms 20 --slow-min-period 3");
  run_ok(folder, search);
  const std::string list = read_file(folder / "out/pulses.txt");
  CHECK_FALSE(contains(run_ok(folder, search).err, "it is not used"));
  CHECK(read_file(folder / "out/pulses.txt") == list);
  std::vector<Row> rows = read_candidates(folder / "out/pulses.txt");
  std::erase_if(rows, [](const Row& row) { return row.kind != "pulse" || row.snr < 7.0; });
  REQUIRE(rows.size() == 3);
  for (const auto& [row, time_s, snr] :
       {std::tuple(rows[0], 5.0, 3000.0), {rows[1], 20.0, 100.0}, {rows[2], 5.06, 15.0}}) {
    CHECK(std::abs(row.time_s - time_s) < (time_s == 20.0 ? 0.1 : 0.002));
    CHECK(row.snr == doctest::Approx(snr).epsilon(0.2));
  }
  CHECK_HAS(read_file(folder / "out/pulses.txt"), " 60000.500057");
  CHECK_HAS(read_file(folder / "out/report.html"), "% of the time was searched");

  run_ok(folder, words_of("dedisp -nobary -noclip -lodm 120 -numdms 1 -o one x.fil"));
  run_ok(folder, words_of("single_pulse_search -p --wide -o one one_DM120.00.dat"));
  CHECK(std::ranges::any_of(read_candidates(folder / "one_singlepulse.txt"), [](const Row& row) {
    return std::abs(row.time_s - 20.0) < 0.2 && row.snr > 80.0;
  }));
}

TEST_CASE("psrsearch labels a pulsar's own pulses, and gives the period of other bursts") {
  const ScratchFolder folder;
  std::string command =
      "fakepsr -dt 1e-3 -nsamp 32768 -nchan 32 -period 0.71 -dm 40 -snr 100 -duty 0.01 -o x.fil";
  for (const int turn : {1, 4, 5, 11, 18, 22}) {
    command += " --pulse dm=160,width=0.004,snr=15,time=" + std::to_string(1.3 * turn);
  }
  run_ok(folder, words_of(command));
  const std::string search = "psrsearch x.fil -nobary -dmstep 8 -numdms 24 ";
  run_ok(folder, words_of(search + "-o both -zmax 0 --fold 1 --searches accel,pulses"));
  CHECK_HAS(read_file(folder / "both/report.html"), "from the pulsar that is candidate 1");
  // The periodicity search finds the six bursts too, so only without it are they left unclaimed.
  run_ok(folder, words_of(search + "-o out --searches pulses"));
  const std::string report = read_file(folder / "out/report.html");
  CHECK((contains(report, "with a period of 1.300") || contains(report, "with a period of 1.299")));
}

TEST_CASE("single_pulse_search finds a real fast radio burst first") {
  const auto data = test_data_or_skip();
  if (!data) {
    return;
  }
  const ScratchFolder folder;
  run_ok(folder, {"dedisp", "-nobary", "-dmstep", "5", "-numdms", "160", "-o", "frb",
                  *data / "data" / "28.fil"});
  run_ok(folder, {"single_pulse_search", "-p", "-g", "frb_DM*.dat"});
  const std::vector<Row> rows = read_candidates(folder / "frb_singlepulse.txt");
  REQUIRE(!rows.empty());
  CHECK(rows[0].dm == 475.0);
  CHECK(rows[0].snr > 15.0);
  CHECK(std::abs(rows[0].time_s / 0.00126646875 - 1601.0) < 2.5);
  CHECK((rows.size() == 1 || rows[1].snr < 6.5));

  run_ok(folder, words_of("psrsearch --searches pulses -nobary -hidm 800 -o out") +
                     std::vector<std::string>{*data / "data" / "28.fil"});
  const std::vector<Row> judged = read_candidates(folder / "out/pulses.txt");
  REQUIRE(!judged.empty());
  CHECK(std::abs(judged[0].dm - 475.0) < 2.0);
  CHECK(judged[0].snr >= 16.0);
  CHECK((judged.size() == 1 || judged[1].snr < 6.5));
}

}  // namespace
TEST_CASE("single_pulse_search puts no two observations on one list") {
  const ScratchFolder folder;
  for (const char* series : {"-o a.dat", "-o b.dat -source Other", "-o c.dat -mjd 60001"}) {
    run_ok(folder, words_of("fakepsr -nsamp 8192") + words_of(series));
  }
  for (const auto& [other, cause] :
       {std::pair{"b.dat", "different sources"}, {"c.dat", "different times"}}) {
    const Outcome mixed = run(folder, {"single_pulse_search", "a.dat", other});
    CHECK(mixed.status == 1);
    CHECK_HAS(mixed.err, cause);
  }
  std::filesystem::remove(folder / "b.singlepulse");
  run_ok(folder, words_of("single_pulse_search -p a.dat b.dat"));
  CHECK(std::filesystem::exists(folder / "b.singlepulse"));
  CHECK_FALSE(std::filesystem::exists(folder / "a_singlepulse.txt"));
}

}  // namespace stretto::test
