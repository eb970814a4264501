#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "stretto/formats/plot/figure.hpp"
#include "support/messages.hpp"
#include "support/process.hpp"

namespace stretto::test {
namespace {

struct Row {
  double period_ms = 0.0;
  double pdot = 0.0;
  double dm = 0.0;
  double refined_dm = 0.0;
  double dm_error = 0.0;
  double chi = 0.0;
  double sigma = 0.0;
  std::string file;
};

std::vector<Row> rows_of(const Outcome& outcome) {
  const Words words = words_of(outcome.out.substr(outcome.out.find('\n')));
  std::vector<Row> rows;
  for (std::size_t i = 0; i < words.size(); i += 8) {
    const auto number = [&](std::size_t column) { return std::stod(words.at(i + column)); };
    rows.push_back({number(0), number(1), number(2), number(3), number(4), number(5), number(6),
                    words.at(i + 7)});
  }
  return rows;
}

Row fold(const ScratchFolder& folder, const std::string& options) {
  return rows_of(run_ok(folder, words_of("prepfold --plots none " + options))).at(0);
}

/// A number in the head of a .bestprof.
double header_value(const ScratchFolder& folder, const Row& row, const std::string& key) {
  const std::string text = read_file(folder / (row.file + ".bestprof"));
  const std::size_t line = text.find("# " + key);
  REQUIRE(line != std::string::npos);
  return std::stod(text.substr(text.find('=', line) + 1));
}

template <class T>
T value_at(const std::string& bytes, std::size_t offset) {
  REQUIRE(offset + sizeof(T) <= bytes.size());
  T value{};
  std::memcpy(&value, &bytes[offset], sizeof(T));
  return value;
}

const std::string kListTitles =
    "#  file:candnum  DM SNR sigma numharm ipow cpow P(ms) r z numhits\n";

std::string list_row(double dm, double period_ms, double duration_s, double z = 0.0) {
  return fmt::format("x_ACCEL_0:1 {} 9 9 4 90 90 {} {} {} (1)\n", dm, period_ms,
                     1e3 * duration_s / period_ms, z);
}

}  // namespace

TEST_CASE("prepfold folds every sample of a series, and writes PRESTO's files") {
  const ScratchFolder folder;
  run_ok(folder, words_of("fakepsr -o a.dat --nsamp 25002 --dt 1e-3 --period 0.05 --snr 40"));
  const Row row =
      rows_of(run_ok(folder, words_of("prepfold -noxwin -p 0.05004 -n 32 a.dat"))).at(0);
  CHECK(row.file == "a_50.04ms_Cand.pfd");
  CHECK(std::abs(row.period_ms - 50.0) < 0.007);  // A step.
  CHECK(row.sigma > 25.0);
  CHECK(header_value(folder, row, "Data Folded") == 25002);
  CHECK(std::filesystem::exists(folder / (row.file + ".png")) == can_plot());
  CHECK(std::filesystem::exists(folder / (row.file + ".ps")) == can_plot());

  const std::string pfd = read_file(folder / row.file);
  const std::vector<int> sizes = {0, 129, 129, 1, 64, 32, 1, 2, 4, 2, 3, 2};
  std::size_t offset = 0;
  for (const int size : sizes) {
    CHECK(value_at<int>(pfd, offset) == size);
    offset += sizeof(int);
  }
  for (int name = 0; name < 4; ++name) {
    offset += sizeof(int) + value_at<int>(pfd, offset);
  }
  offset += 32;
  CHECK(value_at<double>(pfd, offset) == 1e-3);
  offset += (9 + 12 + 7 + 2 * 129) * sizeof(double);
  REQUIRE(pfd.size() == offset + sizeof(double) * 64 * (32 + 7));
  double unfolded = 0.0;
  for (const float sample : read_floats(folder / "a.dat")) {
    unfolded += sample;
  }
  for (std::size_t bin = 0; bin < std::size_t{64} * 32; ++bin) {
    unfolded -= value_at<double>(pfd, offset + bin * sizeof(double));
  }
  CHECK(std::abs(unfolded) < 1e-6);

  const Row half = fold(folder, "-f 10 -ffact 2 -nosearch -start 0.5 a.dat");
  CHECK(half.file == "a_0.50-1.00_10.00Hz_Cand.pfd");
  CHECK(half.period_ms == 50.0);
  CHECK(header_value(folder, half, "Data Folded") == 12501);
}

TEST_CASE("prepfold finds nothing in noise, whatever its level, or in a constant") {
  const ScratchFolder folder;
  run_ok(folder, words_of("fakepsr -o a.dat --nsamp 20000 --dt 1e-3"));
  const Row plain = fold(folder, "-p 3.3 -nosearch a.dat");
  CHECK(plain.sigma < 3.0);
  std::vector<float> samples = read_floats(folder / "a.dat");
  for (float& sample : samples) {
    sample += 1000.0F;
  }
  write_floats(folder / "a.dat", samples);
  CHECK(std::abs(fold(folder, "-p 3.3 -nosearch a.dat").chi - plain.chi) < 0.002);
  write_floats(folder / "a.dat", std::vector(20000, 0.1F));
  const Row flat = rows_of(run_ok(folder, words_of("prepfold -p 0.01 --plots png a.dat"))).at(0);
  CHECK(flat.chi == 0.0);
  CHECK(flat.period_ms == 10.0);
}

TEST_CASE("prepfold follows the jerk of a .cand, and can search for one") {
  const ScratchFolder folder;
  run_ok(folder, words_of("fakepsr -o a.dat --nsamp 16384 --dt 1e-3 --period 0.016 --snr 50 "
                          "--duty 0.2 --accel 1e5 --jerk 4e4"));
  run_ok(folder, words_of("accelsearch -zmax 20 -wmax 60 -numharm 2 a.dat"));
  const Row row = fold(folder, "-accelcand 1 -accelfile a_ACCEL_20_JERK_60.cand -nosearch a.dat");
  CHECK(row.file == "a_JERK_Cand_1.pfd");
  CHECK(row.sigma > 40.0);

  // At the start, f, f' and f'' are 62.609, -0.0475 and 0.00834.
  const std::string near = "-f 62.60 -fd -0.04 -fdd 0.007 -n 16 -npfact 1 a.dat";
  const Row searched = fold(folder, "-searchpdd " + near);
  CHECK(searched.sigma > 40.0);
  const double fddot = -header_value(folder, searched, "P''_topo") * 62.4 * 62.4;
  CHECK(std::abs(fddot - 62.5 * 4e4 / 299792458) < 5e-4);
}

TEST_CASE("prepfold folds raw data at the barycentric values that a search gives") {
  const ScratchFolder folder;
  run_ok(folder,
         words_of("fakepsr -o a.fil --nsamp 60000 --dt 5e-4 --nchan 32 --period 0.011 --dm 40 "
                  "--snr 60 --duty 0.1 --accel 2e4"));
  const std::string placed = " --telescope GBT --ra 18:00:00 --dec -20:00:00 a.fil";
  run_ok(folder, words_of("prepdata -dm 40 -o a -numout 72000" + placed));
  run_ok(folder, words_of("accelsearch -zmax 20 -numharm 4 a.dat"));
  write_file(folder / "list", run_ok(folder, words_of("sift --json list.json a_ACCEL_20")).out);
  const Row series = fold(folder, "-accelcand 1 -accelfile a_ACCEL_20.cand -fine a.dat");
  const auto middle_ms = [&](const Row& row, const std::string& frame) {
    return header_value(folder, row, "P_" + frame) +
           15e3 * header_value(folder, row, "P'_" + frame);
  };
  constexpr double kStep_ms = 1.8e-4;
  CHECK(std::abs(middle_ms(series, "bary") - 11.0) > 4 * kStep_ms);  // The Earth's motion shows.
  for (const char* list : {"list", "list.json"}) {
    const Row raw = fold(folder, fmt::format("--candidates {} --top 1 -fine", list) + placed);
    CHECK(raw.sigma > 45.0);
    CHECK(std::abs(middle_ms(raw, "bary") - middle_ms(series, "bary")) < kStep_ms);
    CHECK(std::abs(middle_ms(raw, "topo") - 11.0) < kStep_ms);
    CHECK(std::abs(header_value(folder, raw, "Epoch_bary") -
                   header_value(folder, series, "Epoch_bary")) < 1e-10);
    CHECK(std::abs(raw.refined_dm - 40.0) < 4.0 * raw.dm_error);
  }
  CHECK(fold(folder, "--candidates list -start 0.5 -nosearch" + placed).sigma > 30.0);
  const std::string from_json = "prepfold --candidates list.json --top 1 -nosearch --plots none";
  const Outcome plain = run_ok(folder, words_of(from_json + placed));
  const Outcome overruled = run_ok(folder, words_of(from_json + " -topo" + placed));
  CHECK_FALSE(contains(plain.err, "the search was barycentric"));
  CHECK_HAS(overruled.err, "the search was barycentric, so the fold is too");
  CHECK(overruled.out == plain.out);
  CHECK(fold(folder, "-topo -p 0.011 -dm 1.234 -nosearch a.fil").dm == 1.234);
}

TEST_CASE("prepfold folds any list on any band, and one bad candidate loses no other") {
  const ScratchFolder folder;
  run_ok(folder,
         words_of("fakepsr -o a.fil --nsamp 20000 --dt 1e-3 --nchan 67 --period 0.02 --dm 70 "
                  "--snr 40 --hum freq=60,snr=40,duty=0.2"));
  write_file(folder / "list", kListTitles + list_row(68, 20.0, 20) + list_row(5, 0.5, 20) +
                                  list_row(3, 1e3 / 60, 20) + list_row(900, 9000.0, 20, 50.0) +
                                  list_row(0, 2.01, 20));
  std::filesystem::create_directory(folder / "a_Cand_4.pfd.png");
  const Outcome outcome =
      run(folder, words_of("prepfold -topo --plots png --candidates list a.fil"));
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "a.fil: Cand_2: a period of 0.0005 s is shorter than a sample"));
  CHECK(contains(outcome.err, "a_Cand_4.pfd.png: not plotted"));
  const std::vector<Row> rows = rows_of(outcome);
  REQUIRE(rows.size() == 4);
  CHECK(std::abs(rows[0].refined_dm - 70.0) < 1.5);
  CHECK(std::abs(rows[1].refined_dm) < 4.0 * rows[1].dm_error);
  CHECK(rows[1].dm_error < 1.0);
  CHECK(std::filesystem::exists(folder / "a_Cand_5.pfd.png") == can_plot());

  const std::string together = read_file(folder / "a_Cand_1.pfd");
  fold(folder, "-topo --candidates list --top 1 -ncpus 1 a.fil");
  CHECK((read_file(folder / "a_Cand_1.pfd") == together));
  CHECK_FALSE(std::filesystem::exists(folder / "a_Cand_1.pfd.png"));  // It was of another run.
  write_file(folder / "none", kListTitles);
  CHECK(rows_of(run_ok(folder, words_of("prepfold -topo --candidates none a.fil"))).empty());
}

TEST_CASE("prepfold does not let one series' results replace another's") {
  const ScratchFolder folder;
  run_ok(folder, words_of("fakepsr -o a.dat --nsamp 4000 --dt 1e-3 --period 0.02 --snr 30"));
  write_file(folder / "a.sdat", read_file(folder / "a.dat").substr(0, 8000));
  const Outcome outcome =
      run(folder, words_of("prepfold -p 0.02 -nosearch --plots none a.dat a.sdat"));
  CHECK(outcome.status == 1);
  CHECK_HAS(outcome.err, "a.sdat: not folded: its results would replace those of a.dat");
  CHECK_HAS(read_file(folder / "a_20.00ms_Cand.pfd.bestprof"), "=  a.dat\n");

  const Outcome unset = run(folder, {"prepfold", "--candidates", "", "a.dat"});
  CHECK(unset.status == 2);
  CHECK_HAS(unset.err, "-candidates: needs the name of a file");
}

TEST_CASE("prepfold refuses what it cannot do, by name") {
  const ScratchFolder folder;
  run_ok(folder, words_of("fakepsr -o a.fil --nsamp 2000 --dt 1e-3 --nchan 16"));
  const std::vector<std::tuple<std::string, int, std::string>> cases = {
      {"", 2, "give one of -p"},
      {"-p 1 -f 1", 2, "give one of -p"},
      {"-accelcand 1", 2, "go together"},
      {"-par x.par", 1, "x.par"},
      {"-timing x.par -p 1", 2, "give one of -p"},
      {"-psr B0329+54", 2, "goes with either --known"},
      {"-p 1 -pb 100", 2, "need -bin"},
      {"-p 1 -bin -pb 1.5 -x 2 -To 60000", 2, "-pb is in seconds"},
      {"-p 1 -start 0.5 -end 0.5", 2, "-start must be less"},
      {"-p 1 -n 4096", 2, "too many"},
      {"-p 1 -nsub 5", 1, "a.fil: 16 channels do not divide"},
      {"-p 1 -npart 2000", 1, "too few"},
      {"-f 1 -fd -1", 1, "does not stay above 0"},
      {"--candidates a.fil", 1, "a.fil"},
      {"-p 1 --max-memory 64K", 3, "folding needs"},
      {"-p 1 -o missing/x", 4, "missing/x"}};
  for (const auto& [options, status, message] : cases) {
    const Outcome outcome = run(folder, words_of("prepfold -topo a.fil " + options));
    CHECK_MESSAGE(outcome.status == status, outcome.err);
    CHECK_MESSAGE(contains(outcome.err, message), outcome.err);
  }
  CHECK(folder.names() == Words{"a.fil"});
}

TEST_CASE("prepfold finds the DM of tutorial.fil from any start") {
  if (const auto data = test_data_or_skip()) {
    const ScratchFolder folder;
    write_file(folder / "list", kListTitles + list_row(0, 250.0, 60) + list_row(25, 250.1, 60) +
                                    list_row(60, 250.0, 60));
    const std::vector<Row> rows =
        rows_of(run_ok(folder, {"prepfold", "-topo", "--plots", "none", "--candidates", "list",
                                "-o", "t", *data / "data/tutorial.fil"}));
    REQUIRE(rows.size() == 3);
    for (const Row& row : rows) {
      CHECK(std::abs(row.refined_dm - 30.0) < 5.0);
      CHECK(row.dm_error < 2.5);
    }
  }
}

TEST_CASE("prepfold takes a candidate's epoch and frame from its own search") {
  const ScratchFolder folder;
  run_ok(folder,
         words_of("fakepsr -o r.fil -nchan 16 -nsamp 131072 -dt 256e-6 -period 0.00576 -dm 20 "
                  "-snr 50 -duty 0.15 -accel 200000"));
  const std::string place = " --telescope GBT --ra 12:00:00 --dec 10:00:00 ";
  const std::string prepdata = "prepdata -dm 20 -start 0.5 -numout 50000 -o s r.fil" + place;
  for (const std::string frame : {"-nobary", ""}) {
    CAPTURE(frame);
    run_ok(folder, words_of(prepdata + frame));
    run_ok(folder, words_of("accelsearch -zmax 100 -numharm 4 s.dat"));
    write_file(folder / "list.txt",
               run_ok(folder, words_of("sift --json all.json s_ACCEL_100")).out);
    const std::string candidate = "-accelcand 1 -accelfile s_ACCEL_100.cand";
    const Row own = fold(folder, candidate + " -nosearch s.dat");
    REQUIRE(own.sigma > 20.0);
    for (const std::string& target :
         Words{candidate + " -dm 20", "--candidates all.json", "--candidates list.txt"}) {
      CAPTURE(target);
      const Row raw = fold(folder, target + place + "-nosearch -start 0.494385 -end 0.876 r.fil");
      CHECK(raw.sigma > 0.9 * own.sigma);
      CHECK(raw.period_ms == doctest::Approx(own.period_ms).epsilon(1e-9));
    }
  }
  const std::string whole = "prepfold --plots none --top 1 --candidates list.txt r.fil" + place;
  CHECK_HAS(run_ok(folder, words_of(whole)).err, "its search covered only -start 0.494 -end 0.876");
  std::filesystem::create_directory(folder / "below");
  for (const std::string name : {"s_ACCEL_100", "s_ACCEL_100.json"}) {
    std::filesystem::rename(folder / name, folder / "below" / name);
  }
  CHECK_HAS(run_ok(folder, words_of(whole)).err, "its search covered only -start 0.494");
  std::filesystem::remove_all(folder / "below");
  const Outcome lost = run(folder, words_of(whole));
  CHECK(lost.status == 1);
  CHECK_HAS(lost.err, "the list does not say which part");
  CHECK_HAS(run_ok(folder, words_of("prepfold --plots none --candidates list.txt s.dat")).err,
            "taken to be barycentric and to start with these data");
}

TEST_CASE("prepfold takes a candidate's duration from its search, and not from a wrong .inf") {
  const ScratchFolder folder;
  run_ok(folder, words_of("fakepsr -o s.dat -nsamp 65536 -dt 256e-6 -period 0.0123 -snr 40"));
  std::filesystem::resize_file(folder / "s.dat", 240000);
  run_ok(folder, words_of("accelsearch -zmax 0 s.dat"));
  for (const char* gone : {"nothing", "s_ACCEL_0.json", "s_ACCEL_0"}) {
    std::filesystem::remove(folder / gone);
    const Row row = fold(folder, "-accelcand 1 -accelfile s_ACCEL_0.cand s.dat");
    CHECK(row.period_ms == doctest::Approx(12.3).epsilon(1e-4));
    CHECK(row.sigma > 25.0);
  }
}

}  // namespace stretto::test
