#include <doctest/doctest.h>

#include <algorithm>
#include <sstream>

#include "stretto/formats/plot/figure.hpp"
#include "support/messages.hpp"
#include "support/process.hpp"
#include "support/random.hpp"
#include "support/raw_writers.hpp"

namespace stretto::test {
namespace {

std::vector<double> noise(int samples) {
  Random random(3);
  std::vector<double> values(samples);
  std::ranges::generate(values, [&] { return static_cast<double>(random.integer(90, 110)); });
  return values;
}

/// The table's rows, as scripts take them: from the header to a blank line.
std::vector<Words> rows_of(const std::string& out) {
  std::istringstream stream(out.substr(out.find("WorkFract\n") + 10));
  std::vector<Words> rows;
  for (std::string line; std::getline(stream, line) && !line.empty();) {
    rows.push_back(words_of(line));
  }
  return rows;
}

struct DdplanFixture {
  DdplanFixture() { write_file(folder / "in.fil", Filterbank(16, 8, noise(16 * 4000)).bytes()); }

  Outcome ok(const std::string& line) const { return run_ok(folder, words_of(line)); }

  /// The message of a run that must fail with this status, and print and leave nothing.
  std::string refusal(const std::string& line, int status) const {
    const Words before = folder.names();
    const Outcome outcome = run(folder, words_of(line));
    CHECK_MESSAGE(outcome.status == status, line);
    CHECK(outcome.out.empty());
    CHECK(folder.names() == before);
    return outcome.err;
  }

  ScratchFolder folder;
};

TEST_CASE_FIXTURE(DdplanFixture, "ddplan prints the table as DDplan.py does") {
  const Outcome plain = ok("DDplan.py");
  CHECK(plain.err.empty());
  CHECK(folder.names() == Words{"in.fil"});
  CHECK(
      plain.out.ends_with("is 0.138\n\n"
                          "  Low DM    High DM     dDM  DownSamp   #DMs  WorkFract\n"
                          "    0.000    229.700    0.10       1    2297   0.8024\n"
                          "  229.700    450.800    0.30       2     737   0.1287\n"
                          "  450.800    793.300    0.50       4     685   0.05982\n"
                          "  793.300   1000.300    1.00       8     207   0.009039\n\n\n\n"));
  CHECK_HAS(ok("ddplan -l 100 -d 900 -c 300 -s 32").out,
            "\n  Low DM    High DM     dDM  DownSamp  dsubDM   #DMs  DMs/call  calls  WorkFract\n"
            "  100.000    544.600    0.10       1    2.60    4446      26     171    0.9008\n"
            "  544.600    811.000    0.30       2    7.20     888      24      37    0.08996\n"
            "  811.000    902.000    0.50       4   13.00     182      26       7    0.009219\n\n");
  // 1536 trials are needed, which 96 calls would hold but for rounding.
  CHECK(rows_of(ok("ddplan -f 2000 -b 1388.26 -n 512 -s 16").out).front() ==
        words_of("0.000 77.600 0.05 1 0.80 1552 16 97 0.7523"));
}

TEST_CASE_FIXTURE(DdplanFixture, "ddplan takes each option in every spelling") {
  const std::string expected =
      ok("ddplan -l 5 -d 400 -f 820 -b 200 -n 512 -t 8e-5 -k 2400 -c 20 -s 16 -r 0.2 -p 3").out;
  for (const char* line :
       {"DDplan.py -l5 -d400 -f820 -b200 -n512 -t8e-5 -k2400 -c20 -s16 -r.2 -p3",
        "ddplan --loDM=5 --hiDM=400 --fctr=820 --bw=200 --numchan=512 --dt=8e-5 --blocklen=2400 "
        "--cohdm=20 --subbands=16 --res=0.2 --procs=3",
        "ddplan -loDM 5 -d 9 -hiDM 400 -fctr 820 -bw 200 -numchan 512 -dt 8e-5 -blocklen 2400 "
        "-cohdm 20 -subbands 16 -res 0.2 -procs 1 -p=3"}) {
    CHECK(ok(line).out == expected);
  }
  CHECK_HAS(expected, "New dt is 2 x 0.08 ms = 0.16 ms");
}

TEST_CASE_FIXTURE(DdplanFixture, "ddplan takes the data's figures from a raw file") {
  write_file(folder / "in.sf", Psrfits(16, 8, noise(16 * 256), 128).bytes());
  const std::string numbers = "ddplan -f 1340 -b 128 -n 16 -t 0.001 -k ";
  const Outcome sigproc = ok("ddplan in.fil");
  CHECK(sigproc.err.empty());
  CHECK(sigproc.out.ends_with("from 'in.fil'\n\n" + ok(numbers + "2400").out));
  CHECK(ok("ddplan in.sf").out.ends_with(ok(numbers + "128").out));
  CHECK_HAS(ok("ddplan --fch1 400 in.fil").out, "fctr = 340 MHz");

  const Outcome outranked = ok("ddplan -n 64 -f 1340 in.fil");
  CHECK(outranked.out == sigproc.out);
  CHECK_HAS(outranked.err, "in.fil: its value, 16, is used in place of --numchan 64");
  CHECK(count_lines(outranked.err) == 1);
}

TEST_CASE_FIXTURE(DdplanFixture, "ddplan refuses what it cannot do, by name") {
  CHECK_HAS(refusal("ddplan -w", 2), "-w needs the raw data");
  CHECK_HAS(refusal("ddplan -x 3", 2), "unknown option -x");
  CHECK_HAS(refusal("ddplan --d1000", 2), "unknown option --d1000");
  CHECK_HAS(refusal("ddplan -d", 2), "-d needs a value");
  CHECK_HAS(refusal("ddplan -dfar", 2), "'far' is not a number");
  CHECK_HAS(refusal("ddplan -l 20 -d 10 --plan p.json", 2), "is not above the low DM");
  CHECK_HAS(refusal("ddplan -psrfits", 2), "need a file");
  CHECK_HAS(refusal("ddplan missing.fil", 1), "missing.fil");
  CHECK_HAS(refusal("ddplan --plan ./in.fil in.fil", 4), "exists and is SIGPROC data");
  CHECK_HAS(refusal("ddplan --plan p.eps -o p", 2), "the other output");
}

TEST_CASE_FIXTURE(DdplanFixture, "ddplan plots last, and a failed plot loses nothing") {
  const Outcome failed = ok("ddplan --plan p.json -o missing/p.png");
  CHECK(rows_of(failed.out).size() == 4);
  CHECK_HAS(failed.err, "missing/p.png: not plotted");
  CHECK(folder.names() == Words{"in.fil", "p.json"});
  if (can_plot()) {
    ok("ddplan -s 32 -op.png");
    ok("ddplan --output=p");
    CHECK(read_file(folder / "p.png").starts_with("\x89PNG"));
    CHECK(read_file(folder / "p.eps").starts_with("%!PS"));
  }
}

TEST_CASE_FIXTURE(DdplanFixture, "DDplan.py -w writes a script in which a file's name stays text") {
  const std::string name = "a\"b\nc";
  write_file(folder / (name + ".fil"), read_file(folder / "in.fil"));
  run_ok(folder,
         words_of("DDplan.py -w -d 100 -s 4 --reverse-band --dec -5:30:00") + Words{name + ".fil"});
  const std::string script = read_file(folder / ("dedisp_" + name + ".py"));
  CHECK_HAS(script, R"(os.fsdecode(b"a\x22b\x0ac.fil"),)");
  CHECK_HAS(script, "--reverse-band");
  CHECK_HAS(script, "--dec=-05:30:00");
  CHECK_HAS(script, "subbands = 4\n");
  CHECK_HAS(script, "calls = [\n    (0, ");
  write_file(folder / "dedisp_in.py", "# My own\n");
  CHECK(run(folder, words_of("DDplan.py -w -d 100 in.fil")).status == 4);
}

TEST_CASE_FIXTURE(DdplanFixture, "dedisp --plan writes what a call for each row would") {
  const std::vector<Words> rows = rows_of(ok("ddplan -d 600 --plan p.json in.fil").out);
  REQUIRE(rows.size() >= 3);
  std::filesystem::create_directory(folder / "rows");
  std::ptrdiff_t trials = 0;
  for (const Words& row : rows) {
    ok("dedisp -o rows/x in.fil -lodm " + row[0] + " -dmstep " + row[2] + " -downsamp " + row[3] +
       " -numdms " + row[4]);
    trials += std::stoi(row[4]);
  }
  ok("dedisp -o x in.fil --plan p.json");
  const auto is_output = [](const std::string& name) { return name.starts_with("x_DM"); };
  CHECK(std::ranges::count_if(folder.names(), is_output) == 2 * trials);
  for (const auto& entry : std::filesystem::directory_iterator(folder / "rows")) {
    const std::string expected = read_file(entry.path());
    const std::string found = read_file(folder.path() / entry.path().filename());
    // An .inf starts with its own name.
    const auto body = [&](const std::string& text) {
      return entry.path().extension() == ".inf" ? text.substr(text.find('\n')) : text;
    };
    CHECK_MESSAGE((body(found) == body(expected)), entry.path());
  }
}

TEST_CASE_FIXTURE(DdplanFixture, "dedisp --plan refuses other data, rival options and bad files") {
  const std::string dedisp = "dedisp -nobary -o x in.fil --plan p.json ";
  CHECK_HAS(refusal(dedisp, 1), "p.json");
  ok("ddplan -d 10 --plan p.json");
  CHECK_HAS(refusal(dedisp, 1),
            "p.json: the plan is for 1024 channels over 300 MHz about 1400 MHz, sampled every 64 "
            "us, but the data have 16 channels over 128 MHz about 1340 MHz, sampled every 1000 us");
  ok("ddplan -d 10 -f 1341 -b 128 -n 16 -t 0.001 --plan p.json");
  for (const std::string rival : {"-lodm", "-dmstep", "-numdms", "-downsamp", "-numout", "-nsub"}) {
    CHECK_HAS(refusal(dedisp + rival + " 2", 2), rival);
  }
  ok(dedisp);
  write_file(folder / "p.json", read_file(folder / "p.json").substr(0, 200));
  CHECK_HAS(refusal(dedisp, 1), "p.json: is not valid JSON");
}

}  // namespace
}  // namespace stretto::test
