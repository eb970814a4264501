#include <doctest/doctest.h>

#include <cmath>
#include <filesystem>

#include "support/candidate_table.hpp"
#include "support/messages.hpp"
#include "support/process.hpp"

namespace stretto::test {

TEST_CASE("ffasearch finds a slow, narrow pulsar that sift lists and prepfold folds") {
  const ScratchFolder folder;
  run_ok(folder,
         words_of("fakepsr -o s.dat -nsamp 65536 -dt 4e-3 -period 17.31 -snr 11 -duty 0.004"));
  CHECK_HAS(run_ok(folder, words_of("ffasearch --min-period 2 s.dat")).out, "period 173");
  CHECK_HAS(run_ok(folder, words_of("accelsearch -zmax 0 -numharm 32 -sigma 4 s.dat")).out,
            "no candidates");
  const Words sift = words_of("sift --low-dm-cutoff -1 --min-search-sigma 4 s_FFA");
  const std::string list = run_ok(folder, sift).out;
  CHECK_HAS(list, "s_FFA:1 ");
  CHECK_FALSE(contains(list, "s_FFA:2 "));
  CHECK_FALSE(contains(run_ok(folder, sift + words_of("--long-period 15")).out, "s_FFA:1 "));
  CHECK_HAS(
      run_ok(folder,
             words_of(
                 "prepfold -topo -nosearch --plots none -accelcand 1 -accelfile s_FFA.cand s.dat"))
          .out,
      "s_FFA_Cand_1.pfd");

  // The text alone keeps the coherent score.
  std::filesystem::remove(folder / "s_FFA.json");
  CHECK_HAS(run_ok(folder, sift).out, "s_FFA:1 ");
}

TEST_CASE("the coherent searches refuse what they cannot do") {
  const ScratchFolder folder;
  run_ok(folder, words_of("fakepsr -o s.dat -nsamp 512 -dt 1e-3"));
  const auto error_of = [&](const std::string& line, int status) {
    const Outcome outcome = run(folder, words_of(line));
    CHECK(outcome.status == status);
    return outcome.err;
  };
  CHECK_HAS(error_of("ffasearch s.dat", 1), "nothing to search");
  CHECK_FALSE(std::filesystem::exists(folder / "s_FFA"));
  CHECK_HAS(error_of("ffasearch --bins 100 s.dat", 2), "power of two");
  CHECK_HAS(error_of("ffasearch --min-period 9 --max-period 3 s.dat", 2), "is empty");
  CHECK_HAS(error_of("accelsearch --coherent -locpow s.dat", 2), "-locpow");
  CHECK_HAS(error_of("accelsearch --peaks 50 s.dat", 2), "turned off");
  CHECK_HAS(error_of("psrsearch --searches accel,fast -o out s.fil", 2), "'fast' is not");
  CHECK_HAS(error_of("psrsearch --searches slow -zmax 4 -o out s.fil", 2), "leaves out");
}

TEST_CASE("psrsearch gives one row to a pulsar that either search finds") {
  const ScratchFolder folder;
  run_ok(folder, words_of("fakepsr -o s.fil -nsamp 32768 -dt 1e-3 -nchan 16 -period 0.4137 -dm 42 "
                          "-snr 14 -duty 0.03"));
  for (const std::string searches : {"accel", "slow", "accel,slow", "pulses"}) {
    CAPTURE(searches);
    run_ok(folder, words_of("psrsearch s.fil -nobary -dmstep 6 -lodm 24 -hidm 60 --searches") +
                       Words{searches, "-o", searches});
    const std::vector<Row> rows = read_rows(folder / searches);
    REQUIRE(rows.size() == (searches == "pulses" ? 0 : 1));
    for (const Row& row : rows) {
      CHECK(number(row, "period_s") == doctest::Approx(0.4137).scale(0).epsilon(3e-4));
      CHECK(std::abs(number(row, "dm") - 42.0) < 4.0 * number(row, "dm_error"));
      CHECK(number(row, "expected_noise") < 1e-10);
    }
    CHECK(contains(read_file(folder / searches / "report.html"), "periods of 0.1 to 4.1 s") ==
          contains(searches, "slow"));
  }
}

}  // namespace stretto::test
