#include <doctest/doctest.h>

#include <array>

#include "stretto/formats/timing/ephemeris_file.hpp"
#include "stretto/formats/timing/polyco_file.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"

namespace stretto::test {
namespace {

constexpr const char* kSpin =
    "PSRJ J1713+0747\nF0 218.811840385712\nF1 -1.2e-15\nPEPOCH 57000\nDM 30.5\n"
    "TZRMJD 57001.123456789012\nTZRFRQ 1400\nTZRSITE 7\n";
constexpr const char* kPlace = "RAJ 17:13:49.53\nDECJ +07:47:37.5\nPMRA 49\nPMDEC -39\n";
constexpr const char* kWide =
    "PB 0.3229974\nA1 2.341776\nT0 57001.1234\nECC 0.617134\nOM 292.5\nOMDOT 4.2266\nGAMMA "
    "0.0043\n";
constexpr const char* kTight =
    "BINARY ELL1\nPB 0.065\nA1 0.0397\nTASC 57000.7654\nEPS1 0\nEPS2 0\n";
constexpr Mjd kStart{57700, 0.625};
constexpr double kStep_s = 0.02 * kSecondsPerDay;

Ephemeris read(const std::string& text) {
  const ScratchFolder folder;
  write_file(folder / "a.par", text);
  return read_ephemeris(folder / "a.par", "", SiteList());
}

Predictor predictor_of(const std::string& terms, const char* site) {
  return {read(kSpin + terms),
          {SiteList().find(site), 825.0},
          kStart,
          2.0 * kStep_s + kMaxPolycoSpan_s};
}

double apart_turns(long double a, long double b) {
  return static_cast<double>(std::remainder(a - b, 1.0L));
}

// The phases are those of tempo2 2025.02.1 with DE421, at Parkes and then at the GBT.
TEST_CASE("predicted phases are tempo2's within 20 microseconds, and 2 during an observation") {
  const std::string place = kPlace;
  const std::vector<std::pair<std::string, std::array<double, 6>>> cases = {
      {place + "F2 1e-24\n", {0.63837, 0.35077, 0.13345, 0.58304, 0.81072, 0.01784}},
      {"ELONG 256.6687\nELAT 30.7004\nPMELONG 52\nPMELAT -34\n",
       {0.61549, 0.32788, 0.11055, 0.56015, 0.78783, 0.99494}},
      {place + "GLEP_1 57500\nGLPH_1 0.3\nGLF0_1 1e-6\nGLF1_1 -1e-15\nGLF0D_1 1e-7\nGLTD_1 100\n",
       {0.83267, 0.54678, 0.33119, 0.77733, 0.00673, 0.21558}},
      {place + kWide + "BINARY BT\nPBDOT -2.4\n",
       {0.68519, 0.08047, 0.69134, 0.63152, 0.54262, 0.57847}},
      {place + "BINARY DD\nPB 0.10225156\nA1 1.415032\nT0 57001.1234\nE 0.0877775\nOM 87.03\n"
               "OMDOT 16.8995\nGAMMA 0.000386\nPBDOT -1.25D-12\nM2 1.249\nSINI 0.9997\n",
       {0.58818, 0.25455, 0.17452, 0.53406, 0.72131, 0.06145}},
      {place + kWide + "BINARY DD\nM2 1.39\nSINI 0.73\nUNITS TCB\n",
       {0.54499, 0.19779, 0.05448, 0.49133, 0.65994, 0.94162}},
      {place + "BINARY ELL1\nPB 1.5334494\nA1 1.897991\nTASC 57000.7654\nEPS1 2e-5\nEPS2 -9e-5\n"
               "XDOT 1e-13\nM2 0.2\nSINI 0.998\n",
       {0.93046, 0.15462, 0.99629, 0.87555, 0.61505, 0.88122}},
      {place + kTight + "EPHVER 5\n", {0.28043, 0.46559, 0.46256, 0.22483, 0.92568, 0.34715}}};
  constexpr double kMicrosecond_turns = 218.8e-6;
  for (const auto& one : cases) {
    INFO(one.first);
    const double* expected = one.second.data();
    for (const char* site : {"Parkes", "GBT"}) {
      const Predictor predictor = predictor_of(one.first, site);
      const double first = apart_turns(predictor.turns(0.0), *expected);
      CHECK(std::abs(first) < 20.0 * kMicrosecond_turns);
      for (int i = 0; i < 3; ++i) {
        CHECK(std::abs(apart_turns(predictor.turns(i * kStep_s), *expected++) - first) <
              2.0 * kMicrosecond_turns);
      }
    }
  }
}

TEST_CASE("polycos follow a very tight orbit, after they are written and read") {
  const std::string orbit = "BINARY ELL1\nPB 0.01\nA1 0.05\nTASC 57700\n";
  const Predictor predictor = predictor_of(kPlace + orbit, "GBT");
  const std::vector<Polyco> polycos =
      parse_polycos(format_polycos(fit_polycos(predictor, 2.0 * kStep_s, "1713+0747", "GBT")), "p");
  CHECK(polycos.front().span_min < 30.0);
  const auto turns = join_polycos(polycos, kStart, 2.0 * kStep_s);
  const long double whole = std::round(predictor.turns(0.0) - turns(0.0));
  for (int second = 0; second < 2.0 * kStep_s; second += 37) {
    CHECK(std::abs(static_cast<double>(predictor.turns(second) - whole) - turns(second)) < 1e-4);
  }
  CHECK_HAS(message_of<InputError>([&] { join_polycos(polycos, kStart, 4.0 * kStep_s); }),
            "no polyco covers");
  CHECK_HAS(message_of<InputError>([] { parse_polycos("a b c 57000.5 30\n", "p"); }),
            "in the middle");
}

TEST_CASE("an ephemeris names the terms that are left out, and refuses what it lacks") {
  const Ephemeris ephemeris = read(
      std::string(kSpin) + "NTOA 5\nS1400 3\nTNEF -f a 1\nPX 1.1\nWAVE_OM 0.01\nWAVE2 0 -0.3\n");
  REQUIRE(ephemeris.omitted.size() == 4);  // With no position, TZRMJD cannot be used either.
  CHECK(ephemeris.omitted[0].key == "PX");
  CHECK(ephemeris.omitted[2].key == "WAVE2");
  CHECK(ephemeris.omitted[2].amplitude_s == 0.3);
  CHECK(read("PSRJ a\nF0 3\nF0 3.0\nPSRB b\nDM 7\n").dm.at(0) == 7.0);
  for (const auto& [text, cause] : {std::pair{"PSR a\nF0 3\nF1 -1e-15\n", "PEPOCH"},
                                    {"PSR a\nDM 3\n", "F0 or P0"},
                                    {"PSR a\nF0 3\nUNITS UTC\n", "TDB or TCB"},
                                    {"PSR a\nF0 3\nRAJ 10:00\n", "both coordinates"},
                                    {"PSR a\nF0 3\nBINARY BT\nPB 1\nA1 1\n", "T0"},
                                    {"PSR a\nF0 3\nBINARY ELL1\nA1 1\nTASC 5\n", "PB or FB0"},
                                    {"PSR a\nF0 3\nBINARY XYZ\n", "BT, DD or ELL1"},
                                    {"PSR a\nF0 3\nF0 4\n", "another value on line 2"},
                                    {"PSR a\nF0 3\nDM\n", "no value"},
                                    {"PSR a\nF0 3\nF1-1e-13\n", "needs a space"},
                                    {"PSR a\nF0 3\nDM=3\n", "needs a space"},
                                    {"PSR a\nF0 3\nPB 1\nT0 5\n", "A1"},
                                    {"PSR a\nF0 3\nPSR b\nF0 4\n", "several pulsars"}}) {
    CHECK_HAS(message_of<InputError>([bad = text] { read(bad); }), cause);
  }
}

}  // namespace
}  // namespace stretto::test
