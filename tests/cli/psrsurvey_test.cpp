#include <doctest/doctest.h>
#include <fmt/format.h>

#include <csignal>
#include <thread>

#include "stretto/formats/plot/figure.hpp"
#include "stretto/formats/survey/label_file.hpp"
#include "stretto/formats/survey/survey_database.hpp"
#include "support/candidate_table.hpp"
#include "support/messages.hpp"
#include "support/process.hpp"

namespace stretto::test {
namespace {

namespace fs = std::filesystem;

/// Two beams two degrees apart. Both have a radar, and the first has a pulsar.
struct SurveyFixture {
  SurveyFixture() {
    for (const int beam : {1, 2}) {
      run_ok(folder,
             words_of(fmt::format("fakepsr -o b{0}.fil -nsamp 16384 -dt 5e-4 -nchan 16 --telescope "
                                  "Parkes --ra 12:00:00 "
                                  "--dec {1}:00:00 -seed {0} -period 0.0123 -dm 60 -snr 30 {2}",
                                  beam, -30 + 2 * beam,
                                  beam == 1 ? "--pulsar period=0.0171,dm=40,snr=20" : "")));
      search(beam, "");
    }
  }

  void search(int beam, const std::string& options) const {
    run_ok(folder, words_of(fmt::format("psrsearch b{0}.fil -o r/b{0} -lodm 40 -dmstep 20 -numdms "
                                        "2 -zmax 0 --searches accel {1}",
                                        beam, options)));
  }
  std::string survey(const std::string& words) const {
    return run_ok(folder, words_of("psrsurvey " + words)).out;
  }

  ScratchFolder folder;
};

TEST_CASE_FIXTURE(SurveyFixture,
                  "psrsurvey lists, exports and labels, and labels outlast another search") {
  CHECK(survey("add r/s.db r/b1 r/b2/ r/b3") == "3 beams were read, and 0 are unchanged\n");
  CHECK(survey("add r/s.db ./r/b1 r/b2 r/s.db") == "0 beams were read, and 2 are unchanged\n");
  CHECK_HAS(survey("status r/s.db"), "2 finished, 0 failed, 1 missing");
  survey("remove r/s.db r/b3");
  const std::vector<Row> rows = parse_rows(survey("list r/s.db --csv"));
  REQUIRE(rows.size() == 2);
  CHECK(rows[1].at("class") == "interference");
  const Row own = read_rows(folder / "r/b1").at(1);
  for (const char* column : {"name", "dm", "fold_snr", "near_dm_zero", "beam", "dec_deg",
                             "start_mjd", "par", "explanation"}) {
    CHECK(rows[0].at(column) == own.at(column));
  }
  CHECK(parse_rows(survey("list r/s.db --csv --min-dm 50")).at(0).at("rank") == "2");

  survey("export r/s.db -o jar");
  CHECK(
      std::abs(std::stod(words_of(read_file(folder / "jar/birdies.zaplist")
                                      .substr(read_file(folder / "jar/birdies.zaplist").find('\n')))
                             .at(0)) -
               1 / 0.0123) < 0.03);
  CHECK_HAS(read_file(folder / "jar/pulsarx/1_b1.candfile"), "\n2 ");
  const std::vector<Row> exported = read_rows(folder / "jar");
  CHECK(exported.size() == (can_plot() ? 2 : 0));
  const BeamFolder beam = read_beam_folder(folder / "r/b1");
  const std::string picture = "plots/" + picture_name(beam.beam, beam.signals.at(1));
  if (can_plot()) {
    CHECK(exported[0].at("png_path") == picture);
    CHECK(fs::exists(folder / "jar" / picture));
  }
  write_file(folder / "labels.csv",
             "\xEF\xBB\xBF"
             "beamid,utc,png,classification\r\n1,x," +
                 picture + ",T1_CAND\r\n");
  survey("label r/s.db labels.csv");

  fs::remove_all(folder / "r/b1");
  const std::string warnings = run_ok(folder, words_of("psrsurvey view r/s.db -o v")).err;
  CHECK((warnings.find("changed or gone") != std::string::npos) == can_plot());
  search(1, "-nobary -numharm 4");
  CHECK(survey("add r/s.db r/b1 r/b2") == "1 beams were read, and 1 are unchanged\n");
  fs::rename(folder / "r", folder / "moved");
  const Row labelled = parse_rows(survey("list moved/s.db --csv --label t1_cand")).at(0);
  CHECK(labelled.at("folder") == "moved/b1");
  CHECK(std::abs(number(labelled, "period_s") - 0.0171) < 1e-5);
}

TEST_CASE_FIXTURE(SurveyFixture,
                  "psrsurvey keeps other files, takes one writer, and survives being killed") {
  const std::string raw = read_file(folder / "b1.fil");
  CHECK(run(folder, words_of("psrsurvey add b1.fil r/b1")).status == 4);
  CHECK(run(folder, words_of("psrsurvey list b1.fil")).status == 1);
  CHECK(read_file(folder / "b1.fil") == raw);
  CHECK(run(folder, words_of("psrsurvey list absent.db")).status == 1);
  CHECK(run(folder, words_of("psrsurvey status s.db --top 3")).status == 2);
  survey("add s.db r/b1");
  CHECK_HAS(run(folder, words_of("psrsurvey export s.db -o r/b1")).err, "holds other results");
  write_file(folder / "birdies.zaplist", "50 0.1\n");
  CHECK_HAS(run(folder, words_of("psrsurvey export s.db -o .")).err, "holds other results");
  {
    const SurveyDatabase writer(folder / "s.db", SurveyDatabase::Access::write);
    CHECK_HAS(run(folder, words_of("psrsurvey add s.db r/b2")).err, "one writer at a time");
    CHECK_HAS(survey("status s.db"), "1 finished");
  }

  Words add = words_of("psrsurvey add s.db");
  for (int i = 0; i < 200; ++i) {
    fs::create_directory(folder / add.emplace_back(fmt::format("copy{}", i)));
    for (const char* name : {"search.json", "candidates.json"}) {
      fs::create_hard_link(folder / "r/b2" / name, folder / add.back() / name);
    }
  }
  Process doomed(folder.path(), add);
  for (int i = 0; i < 20000 && !fs::exists(folder / "s.db-journal"); ++i) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  ::kill(doomed.id(), SIGKILL);
  doomed.wait();
  CHECK_HAS(survey("status s.db"), " 0 failed");
  run_ok(folder, add);
  CHECK_HAS(survey("status s.db"), "201 finished");

  // A damaged folder is failed, and keeps what was known of it.
  write_file(folder / "r/b1/candidates.json", "{");
  survey("add s.db r/b1");
  CHECK_HAS(survey("status s.db"), "200 finished, 1 failed");
  CHECK(parse_rows(survey("list s.db --csv")).size() == 2);
}

}  // namespace
}  // namespace stretto::test
