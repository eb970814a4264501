// Pulsars in short orbits, from the search to a fold with their ephemeris.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "support/candidate_table.hpp"
#include "support/messages.hpp"
#include "support/process.hpp"

namespace stretto::test {
namespace {

/// 131 s from MJD 60000, so an orbit of phase 0 has its ascending node 65.536 s after that.
void simulate(const ScratchFolder& folder, const std::string& options) {
  run_ok(folder,
         words_of("fakepsr -o a.fil -nsamp 131072 -dt 1e-3 -nchan 16 --telescope GBT --ra 12:00:00 "
                  "--dec 20:00:00 -period 0.0101 -dm 30 -duty 0.15 " +
                  options));
}

std::vector<Row> search(const ScratchFolder& folder, const std::string& options) {
  run_ok(
      folder,
      words_of("psrsearch a.fil -o out -lodm 26 -numdms 2 -dmstep 4 --searches accel -numharm 4 " +
               options));
  return read_rows(folder / "out");
}

double fold_sigma(const ScratchFolder& folder, const std::string& options) {
  const Words words = words_of(run_ok(folder, words_of("prepfold --plots none " + options)).out);
  return std::stod(words.at(words.size() - 2));
}

TEST_CASE("a search of orbits lists a binary once, and its ephemeris folds the raw data") {
  const ScratchFolder folder;
  simulate(folder, "-snr 30 -pb 300 -asini 0.03 -orbphase 0.2");
  const std::vector<Row> rows =
      search(folder, "-zmax 20 --orbits shortest=280,companion=0.2,spin=0.01");
  REQUIRE(rows.size() == 1);
  CHECK(number(rows[0], "fold_snr") > 26.0);
  CHECK(number(rows[0], "orbit_period_s") == doctest::Approx(300.0).epsilon(0.1));
  CHECK(number(rows[0], "orbit_radius_s") / 0.03 == doctest::Approx(1.0).epsilon(0.1));
  const double sigma = number(rows[0], "fold_sigma");
  CHECK(sigma > 22.0);
  CHECK(fold_sigma(folder, "-nosearch -par out/" + rows[0].at("par") + " a.fil") > 0.9 * sigma);
  CHECK(fold_sigma(folder, "-nosearch --candidates out/candidates.txt a.fil") > 0.9 * sigma);

  // The separate tools find it with the bank that was saved.
  run_ok(folder, words_of("dedisp -lodm 30 -numdms 1 -o a a.fil"));
  CHECK_HAS(
      run_ok(folder, words_of("accelsearch --bank out/orbits.bank -numharm 4 a_DM30.00.dat")).out,
      "orbit of");
  CHECK(fold_sigma(folder, "-accelcand 1 -accelfile a_DM30.00_ORBITS.cand a_DM30.00.dat") >
        0.85 * sigma);
  std::filesystem::remove(folder / "a_DM30.00_ORBITS.json");
  CHECK_HAS(run(folder, words_of("sift a_DM30.00_ORBITS")).err, "lacks its candidates' orbits");
}

TEST_CASE("a search of orbits gives an isolated pulsar none") {
  const ScratchFolder folder;
  simulate(folder, "-snr 60");
  const std::vector<Row> rows =
      search(folder, "-nobary -zmax 0 --orbits shortest=400,companion=0.2,spin=0.01");
  REQUIRE(rows.size() == 1);
  CHECK(rows[0].at("orbit_period_s").empty());
  // The ephemeris is barycentric, although the search was not.
  CHECK(fold_sigma(folder, "-nosearch -par out/" + rows[0].at("par") + " a.fil") >
        0.9 * number(rows[0], "fold_sigma"));
}

TEST_CASE("a starting ephemeris from an unknown site folds its own data") {
  const ScratchFolder folder;
  simulate(folder, "-snr 40 --telescope Fake");
  const Row row = search(folder, "-nobary -zmax 0 --telescope Nowhere").at(0);
  CHECK_HAS(read_file(folder / "out" / row.at("par")), "UNITS    TOPOCENTRIC");
  CHECK(fold_sigma(folder, "-nosearch -par out/" + row.at("par") + " a.fil") >
        0.9 * number(row, "fold_sigma"));
}

TEST_CASE(
    "polycos from another radio frequency fold a binary, and those from another site do not") {
  const ScratchFolder folder;
  simulate(folder, "-snr 40");
  write_file(folder / "eph",
             "PSRJ J1200+2000\nF0 99\nDM 900\nBINARY ELL1\nPB 0.003\nA1 0.1\nTASC 60000\n");
  const auto period_ms = [&](const std::string& options) {
    const Words words = words_of(
        run_ok(folder,
               words_of("prepfold --plots none -nosearch -dm 0 -start 0.4 -end 0.5 " + options))
            .out);
    return std::stod(words.at(words.size() - 8));
  };
  const double low_ms = period_ms("-par eph --fch1 1000 -o low a.fil");
  const double high_ms = period_ms("-par eph -o high a.fil");
  CHECK(std::abs(period_ms("-polycos high_PSR_1200+2000.pfd.polycos --fch1 1000 a.fil") - low_ms) <
        0.01 * std::abs(high_ms - low_ms));
  CHECK_HAS(
      run(folder,
          words_of("prepfold -polycos high_PSR_1200+2000.pfd.polycos --telescope Parkes a.fil"))
          .err,
      "is for the site 'GBT'");
}

TEST_CASE("a steep drift that touches an orbit only at one end is no second source") {
  const ScratchFolder folder;
  simulate(folder, "-snr 160 -pb 120 -asini 0.022 -orbphase 0.24 -period 0.0242 -duty 0.08");
  CHECK(search(folder, "-zmax 100 --orbits shortest=90,companion=0.3,spin=0.02").size() == 1);
}

TEST_CASE("segments give a binary one row, and keep a steady pulsar within its Doppler range") {
  const ScratchFolder folder;
  simulate(folder, "-snr 60 -pb 131 -asini 0.03 --pulsar period=0.010126,dm=30,snr=20,duty=0.15");
  const std::vector<Row> rows = search(folder, "-zmax 50 --segments 1,2,4,8");
  REQUIRE(rows.size() == 2);
  CHECK(number(rows[0], "duration_s") < 70.0);
  CHECK(number(rows[0], "fold_snr") > 22.0);
  CHECK(number(rows[1], "period_s") / 0.010126 == doctest::Approx(1.0).epsilon(1e-4));
  CHECK(number(rows[1], "duration_s") > 130.0);
  CHECK_HAS(read_file(folder / "out/candidates.json"), R"("segments":[{"start_s":)");
}

TEST_CASE("psrsearch -start and -end search and fold one stretch") {
  const ScratchFolder folder;
  simulate(folder, "-snr 40");
  const Row row = search(folder, "-nobary -zmax 0 -start 0.5 -end 0.75").at(0);
  CHECK((number(row, "start_mjd") - 60000.0) * 86400.0 == doctest::Approx(65.5).epsilon(0.01));
  CHECK(number(row, "duration_s") == doctest::Approx(32.7).epsilon(0.03));
  CHECK(number(row, "fold_snr") == doctest::Approx(20.0).epsilon(0.15));
}

TEST_CASE("prepfold takes an orbit from -bin, an ephemeris, a catalogue or polycos") {
  const ScratchFolder folder;
  simulate(folder, "-snr 40 -pb 131 -asini 0.01");
  const std::string node = fmt::format("{:.10f}", 60000.0 + 65.536 / 86400.0);
  CHECK(fold_sigma(folder, "-topo -nosearch -dm 30 -p 0.0101 a.fil") < 15.0);
  CHECK(fold_sigma(folder, "-topo -nosearch -dm 30 -p 0.0101 -bin -pb 131 -x 0.01 -To " + node +
                               " a.fil") > 30.0);
  CHECK_HAS(read_file(folder / "a_10.10ms_Cand.pfd.bestprof"), "# P_orb (s)        =  131 ");

  // The simulated times are those of the pulsar's own system, as if they had been barycentred.
  run_ok(folder, words_of("prepdata -nobary -dm 30 -o b a.fil"));
  std::string inf = read_file(folder / "b.inf");
  inf[inf.find('\n', inf.find("Barycentered?")) - 1] = '1';
  write_file(folder / "b.inf", inf);
  const std::string par = fmt::format(
      "PSRJ J1200+2000\r\nP0 0.0101\r\nDM 30\r\nBINARY ELL1\r\nPB {}\r\nA1 0.01\r\nTASC {}\r\n",
      131.0 / 86400.0, node);
  write_file(folder / "eph", par + "PX 1\r\n");
  write_file(folder / "psrcat.db", "PSRJ J1\nP0 1\n@--\n" + par);
  CHECK(fold_sigma(folder, "-timing eph b.dat") > 30.0);
  CHECK_HAS(read_file(folder / "b_PSR_1200+2000.pfd.bestprof"), "# Profile Bins     =  16\n");
  CHECK(fold_sigma(folder, "-nosearch -psr 1200+2000 --known psrcat.db -o c b.dat") > 30.0);
  CHECK(fold_sigma(folder, "-nosearch -polycos b_PSR_1200+2000.pfd.polycos -o d b.dat") > 30.0);
  CHECK_HAS(run(folder, words_of("prepfold -polycos b_PSR_1200+2000.pfd.polycos a.fil")).err,
            "topocentric");
  CHECK_HAS(run_ok(folder, words_of("prepfold --plots none -timing eph b.dat")).err,
            "not modelled: PX");
  write_file(folder / "eph", par + "A1_2 0.1\nPB_2 0.01\n");
  CHECK_HAS(run(folder, words_of("prepfold -par eph b.dat")).err,
            "A1_2 is not modelled, and could smear");
}

TEST_CASE("prepfold folds sub-bands, and -runavg takes out a drifting baseline") {
  const ScratchFolder folder;
  simulate(folder, "-snr 40 --drift rms=3,timescale=20");
  run_ok(folder, words_of("prepsubband -noclip -sub -subdm 30 -nsub 4 -o s a.fil"));
  const std::string fold =
      "-topo -p 0.0101 -scaleparts -npart 2 s_DM30.00.sub0 s_DM30.00.sub1 s_DM30.00.sub2 "
      "s_DM30.00.sub3";
  const double plain = fold_sigma(folder, fold);
  const double levelled = fold_sigma(folder, "-runavg " + fold);
  CHECK(levelled > 28.0);
  CHECK(levelled > 1.5 * plain);
  const std::string profile = read_file(folder / "s_DM30.00_10.10ms_Cand.pfd.bestprof");
  CHECK(std::stod(profile.substr(profile.find('=', profile.find("Best DM")) + 1)) ==
        doctest::Approx(30.0).epsilon(0.05));
}

}  // namespace
}  // namespace stretto::test
