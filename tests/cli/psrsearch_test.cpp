// psrsearch as a user runs it: what it finds, and that every way of running it finds the same.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <thread>

#include "stretto/formats/plot/figure.hpp"
#include "support/candidate_table.hpp"
#include "support/messages.hpp"
#include "support/process.hpp"

namespace stretto::test {
namespace {

namespace fs = std::filesystem;

void simulate(const ScratchFolder& folder, const std::string& signals) {
  run_ok(folder, words_of("fakepsr -o s.fil -nsamp 65536 -dt 250e-6 -nchan 32 " + signals));
}

const char* const kTwoPulsars =
    "-period 0.00731 -dm 21 -snr 30 -duty 0.15 -accel 20000 --pulsar period=0.0523,dm=40,snr=25";

Words search(const std::string& more) {
  return words_of("psrsearch s.fil -dmstep 2 -hidm 46 -zmax 10 -sigma 2 --fold 0 " + more);
}

}  // namespace

TEST_CASE("psrsearch lists what the separate tools list, with a mask, barycentring and a plan") {
  const ScratchFolder folder;
  simulate(folder, std::string(kTwoPulsars) + " --hum freq=50,snr=30 --badband low=1300,high=1320");
  write_file(folder / "mains.zaplist", "50 0.2\n");
  run_ok(folder, words_of("ddplan -d 400 --plan plan.json s.fil"));
  run_ok(folder,
         words_of("psrsearch s.fil -o one --plan plan.json -time 1 -zmax 10 -sigma 2 "
                  "--clean presto --searches accel --no-coherent -zaplist mains.zaplist --fold 0"));

  run_ok(folder, words_of("rfifind -time 1 -o s s.fil"));
  const std::string velocity =
      words_of(
          run_ok(folder, words_of("dedisp -mask s_rfifind.mask --plan plan.json -o s s.fil")).out)
          .back();
  run_ok(folder, words_of("accelsearch -zmax 10 -zaplist mains.zaplist -baryv " + velocity) +
                     paths_ending(folder.path(), ".dat"));
  const Outcome sifted = run_ok(folder, Words{"sift"} + paths_ending(folder.path(), "_ACCEL_10"));
  CHECK(read_file(folder / "one/mask/beam_rfifind.mask") == read_file(folder / "s_rfifind.mask"));
  CHECK(read_file(folder / "one/candidates.txt") == sifted.out);
  CHECK(read_rows(folder / "one").size() >= 2);
}

TEST_CASE(
    "the separate tools give psrsearch's list with full cleaning and both coherent searches") {
  const ScratchFolder folder;
  simulate(folder, std::string(kTwoPulsars) +
                       " --hum freq=50,snr=30 --badband low=1300,high=1320,rms=3 --burst "
                       "time=3,width=0.002,snr=99 --pulsar period=0.9173,dm=30,snr=14,duty=0.006");
  run_ok(folder, search("-o one"));
  CHECK_HAS(run_ok(folder, words_of("dedisp --clean full -dmstep 2 -numdms 24 -o s s.fil")).err,
            "give s_tones.zaplist to accelsearch");
  for (const std::string tool :
       {"accelsearch --coherent -zmax 10 -noharmremove", "ffasearch --thin-dms"}) {
    run_ok(folder,
           words_of(tool + " -zaplist s_tones.zaplist") + paths_ending(folder.path(), ".dat"));
  }
  const Outcome sifted = run_ok(folder, Words{"sift"} + paths_ending(folder.path(), "_ACCEL_10") +
                                            paths_ending(folder.path(), "_FFA"));
  CHECK(read_file(folder / "one/tones.zaplist") == read_file(folder / "s_tones.zaplist"));
  CHECK(read_file(folder / "one/candidates.txt") == sifted.out);
  CHECK_HAS(sifted.out, "_FFA:1 ");
  CHECK(read_rows(folder / "one").size() >= 3);
}

TEST_CASE("psrsearch gives one result whole, in shards, on two devices, and killed and resumed") {
  const ScratchFolder folder;
  simulate(folder, std::string(kTwoPulsars) + " --pulse time=5,dm=30,width=0.002,snr=15");
  run_ok(folder, search("--pulses -o whole"));
  const auto check_same = [&](const std::string& results) {
    for (const std::string file : {"/candidates.txt", "/candidates.csv", "/pulses.txt"}) {
      CHECK(read_file(folder / (results + file)) == read_file(folder / ("whole" + file)));
    }
  };
  run_ok(folder, search("--pulses -o two --devices 0,0"));
  CHECK(paths_ending(folder / "two/passes", ".pass").size() == 2);
  check_same("two");

  Process first(folder.path(), search("--pulses -o parts --shard 1/3"));
  run_ok(folder, search("--pulses -o parts --shard 3/3"));
  CHECK(first.wait().status == 0);
  const Outcome early = run(folder, search("--pulses -o parts --merge"));
  CHECK(early.status == 1);
  CHECK_HAS(early.err, "a shard is missing or unfinished: DMs 16 to 30");
  CHECK_FALSE(fs::exists(folder / "parts/candidates.txt"));
  const std::string advice = run(folder, words_of("psrsearch s.fil -o parts --merge")).err;
  CHECK_HAS(advice, "Add --merge to the command of its shards: psrsearch s.fil -dmstep 2 ");
  CHECK(advice.ends_with(" --pulses -o parts\n"));
  run_ok(folder, search("--pulses -o parts --shard 2/3"));
  run_ok(folder, search("--pulses -o parts --merge"));
  check_same("parts");

  // A shard in the middle leaves two passes for the run that is killed.
  run_ok(folder, search("--pulses -o killed --shard 2/4"));
  Process doomed(folder.path(), search("--pulses -o killed"));
  for (int i = 0; i < 60000 && paths_ending(folder / "killed/passes", ".pass").size() < 2; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  ::kill(doomed.id(), SIGKILL);
  doomed.wait();
  const std::string pass = folder / "killed/passes/000006-000011.pass";
  write_file(pass, read_file(pass).substr(0, 100));
  const Outcome resumed = run_ok(folder, search("--pulses -o killed"));
  CHECK_HAS(resumed.err, "resuming: ");
  CHECK_HAS(resumed.err, "000006-000011.pass: is damaged");
  check_same("killed");
}

TEST_CASE("psrsearch resumes under other sifting, and under nothing that changes a pass") {
  const ScratchFolder folder;
  simulate(folder, kTwoPulsars);
  run_ok(folder, search("-o out"));
  const std::string list = read_file(folder / "out/candidates.txt");
  write_file(folder / "mains.zaplist", "50 0.2\n");
  for (const auto& [change, cause] :
       {std::pair{"-zmax 20", "accel zmax was '10', and is now '20'"},
        {"-wmax 20", "accel wmax"},
        {"-hidm 48", "dedisperse hidm"},
        {"-nobary", "barycentre velocity"},
        {"-noclip", "cleaning clip"},
        {"--clean presto", "cleaning full"},
        {"-timesig 9", "mask timesig"},
        {"-invert", "input invert"},
        {"--searches accel,slow", "the step single_pulse is now left out"},
        {"-zaplist mains.zaplist", "accel baryv"}}) {
    const Outcome outcome = run(folder, search(std::string("-o out ") + change));
    CHECK(outcome.status == 1);
    CHECK_HAS(outcome.err, std::string("out: holds another search: ") + cause);
  }
  CHECK(read_file(folder / "out/candidates.txt") == list);

  CHECK_HAS(run_ok(folder, search("-o out -numharm 8 -ncpus 1 --long-period 0.01")).err,
            "24 of 24");
  CHECK(read_file(folder / "out/candidates.txt") != list);

  std::string data = read_file(folder / "s.fil");
  data[data.size() - 1000] ^= 1;
  write_file(folder / "s.fil", data);
  CHECK_HAS(run(folder, search("-o out")).err, "holds another search: input file_1_modified");

  fs::remove(folder / "out/search.json");
  CHECK_HAS(run(folder, search("-o out")).err, "out: has 'mask' but no search.json");
}

TEST_CASE("of two beams that start together with one -o, one is refused") {
  const ScratchFolder folder;
  run_ok(folder, words_of("fakepsr -o a.fil -nsamp 4096 -nchan 8 -seed 1"));
  run_ok(folder, words_of("fakepsr -o b.fil -nsamp 4096 -nchan 8 -seed 2"));
  for (int race = 0; race < 10; ++race) {
    const std::string command =
        fmt::format("psrsearch -nobary -nomask -hidm 0 -zmax 0 --fold 0 -ncpus 1 -o o{} ", race);
    Process first(folder.path(), words_of(command + "a.fil"));
    Process second(folder.path(), words_of(command + "b.fil"));
    const Outcome a = first.wait();
    const Outcome b = second.wait();
    REQUIRE(a.status + b.status == 1);
    CHECK_HAS(a.err + b.err, "holds another search");
    CHECK_HAS(read_file(folder / fmt::format("o{}/search.json", race)),
              a.status == 0 ? "a.fil" : "b.fil");
  }
}

TEST_CASE("psrsearch makes a damaged mask and missing mask files again, and keeps its passes") {
  const ScratchFolder folder;
  simulate(folder, std::string(kTwoPulsars) + " --badband low=1300,high=1320");
  run_ok(folder, search("-o out"));
  const auto file = [&](const std::string& suffix) {
    return folder / ("out/mask/beam_rfifind" + suffix);
  };
  const std::string mask = read_file(file(".mask"));
  const std::string statistics = read_file(file(".stats"));
  const std::string list = read_file(folder / "out/candidates.txt");
  const std::string zeroed = statistics.substr(0, 100).append(statistics.size() - 100, '\0');
  for (const auto& [suffix, bytes] :
       {std::pair{".mask", mask.substr(0, 70)}, {".stats", ""}, {".stats", zeroed}}) {
    write_file(file(suffix), bytes);
    const Outcome outcome = run_ok(folder, search("-o out"));
    CHECK_HAS(outcome.err, "the mask is made again");
    CHECK_HAS(outcome.err, "24 of 24");
    CHECK(read_file(file(".mask")) + read_file(file(".stats")) == mask + statistics);
    CHECK(read_file(folder / "out/candidates.txt") == list);
  }
  if (can_plot()) {
    const std::string plot = read_file(file(".png"));
    write_file(file(".png"), plot.substr(0, 1000));
    run_ok(folder, search("-o out"));
    CHECK(read_file(file(".png")) == plot);
    const auto drawn = fs::last_write_time(file(".png"));
    run_ok(folder, search("-o out"));
    CHECK(fs::last_write_time(file(".png")) == drawn);
  }
  fs::remove(file(".png"));
  fs::remove(file(".bytemask"));
  CHECK_FALSE(contains(run_ok(folder, search("-o out")).err, "made again"));
  CHECK(fs::exists(file(".bytemask")));
  CHECK(fs::exists(file(".png")) == can_plot());
}

TEST_CASE("psrsearch -cohdm keeps the time resolution, and refdm leads to it") {
  const ScratchFolder folder;
  simulate(folder, "");
  std::string data = read_file(folder / "s.fil");
  const double dm = 238.0;
  data.insert(
      data.find("HEADER_END") - 4,
      std::string("\5\0\0\0refdm", 9).append(reinterpret_cast<const char*>(&dm), sizeof dm));
  write_file(folder / "s.fil", data);
  const Words command = words_of("psrsearch s.fil --dry-run -lodm 236 -hidm 240");
  const Outcome plain = run_ok(folder, command);
  CHECK_HAS(plain.err, "give -cohdm 238");
  CHECK_FALSE(contains(plain.out, "65536 samples of 250 us"));
  const Outcome coherent = run_ok(folder, command + words_of("-cohdm 238"));
  CHECK_FALSE(contains(coherent.err, "refdm"));
  CHECK_HAS(coherent.out, "65536 samples of 250 us");
}

TEST_CASE("psrsearch reports without folds that fail, and leaves no report of another list") {
  const ScratchFolder folder;
  simulate(folder, kTwoPulsars);
  write_file(folder / "known.txt", "Mine 0.00731 21\n");
  run_ok(folder, search("-o out"));
  write_file(folder / "out/folds", "");
  CHECK(run(folder, search("-o out --fold 1 --known known.txt")).status == 4);
  CHECK_HAS(read_file(folder / "out/report.html"), "Mine");
  CHECK_HAS(read_file(folder / "out/report.html"), R"("cautions": ["some folds failed)");

  fs::remove(folder / "out/candidates.csv");
  fs::create_directory(folder / "out/candidates.csv");
  CHECK(run(folder, search("-o out")).status == 4);
  CHECK_FALSE(fs::exists(folder / "out/report.html"));
}

TEST_CASE("psrsearch lets the fold save a nearby pulsar from the low-DM test, and not hum") {
  const ScratchFolder folder;
  run_ok(folder,
         words_of("fakepsr -o s.fil -nsamp 65536 -dt 500e-6 -nchan 32 -period 0.253 -dm 2.97 "
                  "-snr 100 -duty 0.04 --hum freq=50,snr=60"));
  const Words command = words_of("psrsearch s.fil -o out -dmstep 9 -hidm 63 -zmax 0 --fold");
  const auto is_pulsar = [](const Row& row) {
    return std::abs(number(row, "period_s") - 0.253) < 1e-3 && row.at("near_dm_zero") == "false";
  };
  run_ok(folder, command + words_of("0"));
  CHECK(std::ranges::none_of(read_rows(folder / "out"), is_pulsar));

  run_ok(folder, command + words_of("3"));
  const std::vector<Row> rows = read_rows(folder / "out");
  CHECK(is_pulsar(rows.at(0)));
  CHECK(std::abs(number(rows.at(0), "fold_dm") - 2.97) < 0.6);
  for (const Row& row : rows) {
    CHECK((std::abs(number(row, "frequency_hz") - 50) > 0.1 || row.at("near_dm_zero") == "true"));
  }
}

TEST_CASE(
    "psrsearch finds the DM of a nearby pulsar whose pulses are far over the clipping threshold") {
  const ScratchFolder folder;
  run_ok(folder,
         words_of("fakepsr -o s.fil -nsamp 65536 -dt 500e-6 -nchan 32 -period 0.253 -dm 2.97 "
                  "-snr 1500 -duty 0.04"));
  for (const std::string mode : {"full", "presto"}) {
    run_ok(folder, search("-zmax 0 --fold 1 -o " + mode) + Words{"--clean", mode});
    CHECK_HAS(read_file(folder / mode / "report.html"), R"("fold_snr":)");
    const Row best = read_rows(folder / mode).at(0);
    CHECK(std::abs(number(best, "period_s") - 0.253) < 1e-3);
    CHECK(std::abs(number(best, "fold_dm") - 2.97) < 0.2);
  }
}

TEST_CASE("psrsearch mentions a candidate that only just fails the noise limit") {
  const ScratchFolder folder;
  simulate(folder, "-period 0.00731 -dm 22 -snr 13 -duty 0.15");
  const Outcome outcome = run_ok(folder, search("-o out -zmax 0 --noise-limit 1e-30"));
  CHECK(read_rows(folder / "out").empty());
  CHECK_HAS(outcome.err, "the best left out is 7.3");
  CHECK_HAS(read_file(folder / "out/report.html"), R"("Best left out","value":"7.3)");
}

TEST_CASE("psrsearch does not list noise that gets its hits by coincidence") {
  const ScratchFolder folder;
  run_ok(folder, words_of("fakepsr -dt 256e-6 -nsamp 32768 -nchan 32 -seed 104 -o s.fil"));
  const Words command = words_of(
      "psrsearch s.fil -o out --fold 0 -nobary --clean none -zmax 20 -numdms 300 -dmstep 10 -flo "
      "300 "
      "-fhi 400");
  run_ok(folder, command);
  CHECK(read_rows(folder / "out").empty());
  run_ok(folder, command + words_of("--noise-limit 100"));
  CHECK(read_rows(folder / "out").size() > 1);
}

TEST_CASE("psrsearch mentions a clear pulsar that has only one hit") {
  const ScratchFolder folder;
  simulate(folder, "-period 0.00231 -dm 20 -snr 15 -duty 0.3");
  const Words command =
      words_of("psrsearch s.fil -o out -dmstep 10 -numdms 5 -zmax 0 --fold 0 --no-coherent");
  const Outcome outcome = run_ok(folder, command);
  CHECK(read_rows(folder / "out").empty());
  CHECK_HAS(outcome.err, "the best left out is 2.3");
  CHECK_HAS(outcome.err, "--min-num-dms 1 lists it");
  run_ok(folder, command + words_of("--min-num-dms 1"));
  CHECK(number(read_rows(folder / "out").at(0), "dm") == 20.0);
}

TEST_CASE("psrsearch puts a binary first under hum, a bad band, bursts and a drifting baseline") {
  const ScratchFolder folder;
  simulate(folder,
           "-period 0.00731 -dm 36 -snr 22 -duty 0.15 -pb 600 -asini 0.3 -orbphase 0.25 "
           "--hum freq=60,snr=150 --hum freq=1.7,snr=150,duty=0.01 "
           "--badband low=1300,high=1330,rms=5,period=0.0113 --burst time=3,width=0.05,snr=300 "
           "--burst time=11,width=0.002,snr=200 --drift rms=0.5");
  run_ok(folder, words_of("psrsearch s.fil -o out -hidm 80 -zmax 50 --fold 4"));
  const Row best = read_rows(folder / "out").at(0);
  CHECK(number(best, "period_s") == doctest::Approx(0.00731).scale(0).epsilon(2e-3));
  CHECK(std::abs(number(best, "fold_dm") - 36) < 1);
  CHECK(number(best, "expected_noise") < 1e-6);
  CHECK(fs::is_regular_file(folder / "out" / best.at("plot")) == can_plot());
}

TEST_CASE("psrsearch searches for jerk, or by resampling, as accelsearch does") {
  const ScratchFolder folder;
  simulate(folder, kTwoPulsars);
  const std::string trials = " -nobary -noclip -lodm 20 -dmstep 1 -numdms 3 s.fil ";
  run_ok(folder, words_of("dedisp -o s" + trials));
  for (const auto& [method, ending] :
       {std::pair<std::string, std::string>{"-zmax 10 -wmax 20", "_JERK_20"},
        {"--method resample --accel-max 30000", "_RESAMPLE_30000"}}) {
    run_ok(folder,
           words_of("accelsearch --coherent " + method) + paths_ending(folder.path(), ".dat"));
    run_ok(folder, words_of("psrsearch --clean none --searches accel -sigma 2 --fold 0" + trials) +
                       words_of(method) + Words{"-o", ending});
    const std::string list = read_file(folder / ending / "candidates.txt");
    CHECK_HAS(list, "s_DM21.00_ACCEL_");
    CHECK_HAS(read_file(folder / ending / "candidates.json"), "\"barycentric\":false");
    fs::remove_all(folder / ending);
    CHECK(list == run_ok(folder, Words{"sift"} + paths_ending(folder.path(), ending)).out);
  }
}

TEST_CASE("the installed library searches a raw file as psrsearch does") {
  const ScratchFolder folder;
  simulate(folder, "-period 0.00731 -dm 21 -snr 30 --pulse time=5,dm=30,width=0.002,snr=15");
  const std::string example = tool_path("../tests/search_raw");
  const Outcome outcome = run_ok(folder, {example, "s.fil", "library", "40"});
  CHECK(outcome.out.starts_with("pulsar of 7.31 ms at DM 21\n"));
  CHECK_HAS(outcome.out, "pulse at 5.0 s");
  run_ok(folder, words_of("psrsearch s.fil -o tool -hidm 40 -zmax 20 --pulses"));
  for (const std::string file : {"/candidates.csv", "/pulses.txt"}) {
    CHECK(read_file(folder / ("library" + file)) == read_file(folder / ("tool" + file)));
  }
  CHECK_HAS(run(folder, {example, "absent.fil", "library"}).err, "absent.fil: cannot open");
}

TEST_CASE("psrsearch of pure noise gives an empty list and a whole report") {
  const ScratchFolder folder;
  simulate(folder, "");
  const Words command = words_of("psrsearch s.fil -o out -hidm 60 -zmax 10");
  CHECK_HAS(run_ok(folder, command).out, "No periodic candidates.");
  CHECK(read_rows(folder / "out").empty());
  CHECK(count_lines(read_file(folder / "out/candidates.txt")) == 1);
  CHECK_HAS(read_file(folder / "out/candidates.json"), "\"candidates\": []");
  const std::string report = read_file(folder / "out/report.html");
  CHECK(report.ends_with("</html>\n"));
  CHECK_HAS(report, "psrsearch s.fil -o out -hidm 60 -zmax 10");
  CHECK_FALSE(contains(report, "://"));
  CHECK_HAS(report, R"("cautions": [])");

  run_ok(folder, command + words_of("--noise-limit 1000 --fold 0"));
  CHECK_FALSE(read_rows(folder / "out").empty());
  CHECK_HAS(read_file(folder / "out/report.html"), R"("expected_noise":)");
  CHECK_FALSE(contains(read_file(folder / "out/report.html"), R"("fold_snr":)"));
}

TEST_CASE("psrsearch and sift label known pulsars, and users' text stays text") {
  const ScratchFolder folder;
  simulate(folder, kTwoPulsars);
  const std::string name = "=<b>it's & \"so\"";
  fs::rename(folder / "s.fil", folder / (name + ".fil"));
  write_file(folder / "known.txt", "@<script>x 0.01462 21\nOther 0.0523 400\n");
  run_ok(folder,
         words_of("psrsearch -o out -dmstep 2 -hidm 46 -zmax 10 --fold 1 --known known.txt") +
             Words{name + ".fil"});
  const std::string list = read_file(folder / "out/candidates.txt");
  CHECK_HAS(list, "  Known: @<script>x (frequency x 2)\n");
  CHECK_FALSE(contains(list, "Other"));
  const Words fold =
      words_of("prepfold --candidates out/candidates.txt --plots none -nosearch -o f");
  CHECK_HAS(run_ok(folder, fold + Words{name + ".fil"}).out, "f_Cand_2.pfd");
  const std::string report = read_file(folder / "out/report.html");
  CHECK_FALSE(contains(report, "<script>x"));
  CHECK_FALSE(contains(report, "<b>it"));
  CHECK_HAS(report, R"('=\u003cb>it'\\''s & \"so\".fil')");
  const std::string table = read_file(folder / "out/candidates.csv");
  CHECK_HAS(table, ",\"'=<b>it's & \"\"so\"\"_DM");
  CHECK_HAS(table, ",'@<script>x (frequency x 2),");

  run_ok(folder, words_of("dedisp -lodm 20 -numdms 3 --ra 12:00:00 --dec 10:00:00 -o s") +
                     Words{name + ".fil"});
  run_ok(folder, words_of("accelsearch -zmax 10") + paths_ending(folder.path(), ".dat"));
  write_file(folder / "known.txt", "Far 0.00731 21 13:00 10:00\nNear 0.01462 21 12:01 10:00\n");
  const Words sift = words_of("sift --known known.txt") + paths_ending(folder.path(), "_ACCEL_10");
  CHECK_HAS(run_ok(folder, sift).out, "  Known: Near (frequency x 2)\n");
  for (const std::string& json : paths_ending(folder.path(), ".json")) {
    fs::remove(json);
  }
  CHECK_HAS(run_ok(folder, sift).out, "  Known: Near (frequency x 2)\n");
}

TEST_CASE("psrsearch's dry run and its refusals leave nothing") {
  const ScratchFolder folder;
  simulate(folder, "");
  const std::string plan = run_ok(folder, search("-o out --dry-run --shard 2/3")).out;
  for (const char* line : {"24 from 0 to 46: 65536 samples of 250 us", "= 8 of 24", "Disk (MiB)",
                           "Least working memory (MiB)", "Time on one H100 (s)"}) {
    CHECK_HAS(plan, line);
  }
  for (const auto& [options, status] : {std::pair{"", 2},
                                        {"-o out --shard 0/3", 2},
                                        {"-o out --shard 1/3 --merge", 2},
                                        {"-o out -numdms 4", 2},
                                        {"-o out -nomask -timesig 3", 2},
                                        {"-o out --searches accel --pulse-threshold 6", 2},
                                        {"-o out -flo 3000", 1},
                                        {"-o out --known absent.txt", 1},
                                        {"-o out --merge", 1},
                                        {"-o out --dry-run --max-memory 100K", 3},
                                        {"-o out --max-memory 100K", 3},
                                        {"-o out -cohdm 20", 2},
                                        {"-o out --clean full -zerodm", 2},
                                        {"-o out --clean none -timesig 3", 2},
                                        {"-o out --segments 0,2", 2},
                                        {"-o out -start 0.6 -end 0.5", 2},
                                        {"-o out -start 0.5 -end 0.5001", 1},
                                        {"-o out --orbits shortest=100", 2},
                                        {"-o out --orbits shortest=5,companion=0.1,spin=0.01", 2},
                                        {"-o out --orbits shortest=9,companion=0.1,spin=0.0001", 2},
                                        {"-o out --bank absent.txt", 1},
                                        {"-o s.fil/out", 4}}) {
    const Outcome outcome = run(folder, search(options));
    CHECK_MESSAGE(outcome.status == status, outcome.err);
  }
  CHECK(folder.names() == Words{"s.fil"});
}

TEST_CASE("psrsearch gives tutorial.fil's slow pulsar one row, and its fold finds the DM") {
  if (const auto data = test_data_or_skip()) {
    const ScratchFolder folder;
    run_ok(folder, words_of("psrsearch -o out -hidm 60 -zmax 0 --fold 2") +
                       Words{*data / "data/tutorial.fil"});
    REQUIRE(read_rows(folder / "out").size() == 1);
    const Row best = read_rows(folder / "out")[0];
    CHECK(std::abs(number(best, "period_s") - 0.25) < 1e-3);
    CHECK(std::abs(number(best, "fold_dm") - 30) < 5);
  }
}

TEST_CASE("psrsearch puts the burst in 28.fil first among its single pulses") {
  if (const auto data = test_data_or_skip()) {
    const ScratchFolder folder;
    run_ok(folder, words_of("psrsearch -o out -hidm 600 -zmax 0 -nobary --fold 0 --pulses") +
                       Words{*data / "data/28.fil"});
    const std::string report = read_file(folder / "out/report.html");
    const std::size_t first = report.find(R"("name":"pulse 1","dm":47)");
    CHECK(first != std::string::npos);
    CHECK(first == report.find(R"("name":"pulse )"));
    CHECK(contains(report, "pulses/pulse_01.png") == can_plot());
  }
}

}  // namespace stretto::test
