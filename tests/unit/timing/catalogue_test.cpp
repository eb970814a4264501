#include "stretto/formats/timing/catalogue.hpp"

#include <doctest/doctest.h>

#include "support/files.hpp"
#include "support/messages.hpp"

namespace stretto::test {
namespace {

using doctest::Approx;

/// A table with psrcat's lines of dashes.
std::string ruled(const std::string& heading, const std::string& row) {
  return "------\n" + heading + "------\n" + row + "------\n";
}

CataloguePulsar only_pulsar(const std::string& text) {
  const Catalogue catalogue = parse_catalogue(text, "list");
  REQUIRE(catalogue.pulsars.size() == 1);
  return catalogue.pulsars.front();
}

std::string refusal(const std::string& text) {
  return message_of<InputError>([&] { parse_catalogue(text, "list"); });
}

TEST_CASE("catalogue: each form gives the same name, spin and DM") {
  for (const std::string& text : std::vector<std::string>{
           "J1 0.02 12 # bright\n\nNoPeriod * 3",
           "# The period of each pulsar is from the ATNF\nJ1 0.02 12",
           "# name, period and DM\nJ1 0.02 12",
           "# name  period (ms)  DM\n# Updated in May\nJ1 20 12",
           "# name, period in ms, DM\nJ1 20 12",
           "#\u00A0name\u00A0P(ms)\u00A0DM\nJ1 20 12",
           "# period and DM\nJ1 0.02 12",
           "# name P DM\n#     (ms)\nJ1 20 12",
           "#name\t\tP (ms)\tDM\nJ1\t20\t\t12",
           "# Source P[ms] DM [pc cm^-3]\nJ1 20 12",
           "# P0(ms) DM\nJ1 20 12",
           "# name Pspin(ms) DM\nJ1 20 12",
           "# name P0 ms DM\nJ1 20 12",
           "# name period dm\n# -    ms     pc/cc\nJ1 20 12",
           "# PSRJ DM F0\nJ1 12 50",
           "name,DM_err,DM,P_b (d),P0,P0_err\nJ1,0.1,12,1.5,0.02,1e-6",
           "name,freq,period_us,dm,notes\nJ1,1400,20000,12,period and DM are rough",
           "#;PSRJ;P0;F0;DM;\n ; ;(s);(Hz);(cm^-3 pc);\n1;J1;0.020001;50.0;12.00;\n",
           "#;PSR;PSRJ;;F0;;;DM;;;\n;TYPE;;;(Hz);;;(cm^-3pc);;;\n1;HE;J1;a;50;1e-5;a;12;1;a;",
           ruled("#  PSRJ    P0          DM\n          (s)  (cm^-3 pc)\n",
                 "1  J1    0.02       12.00\n"),
           ruled("PSRJ    P0          DM\n", "J1    0.02 1.0e-06  12.00 0\n"),
           ruled("#     PSRJ              P0                  DM\n",
                 "1     J1     ab+17      0.02     3  *        12     4  ab+17\n"),
           ruled("PSRJ      P0                              DM\n",
                 "J1  ab+17 0.02  1.0e-06  ab+17 12     3.0e-01  ab+17\n"),
           ruled("#  PSRJ  P0       DM\n", "1  J1    0.02(3)  12.0(4)\n"),
           "#CATALOGUE 2\nPSRJ J0\nDM 3\n@---\nPSRJ J1 ab+17\nP0 0.02 4 ab+17\nDM 9\nDM 12\n@---\n",
           "C A comment\nPSR J1\nF0 0.5D+02 1 1D-9\nJUMP -f L 0.1\nDM 12\n"}) {
    INFO(text);
    const CataloguePulsar pulsar = only_pulsar(text);
    CHECK(pulsar.names.front() == "J1");
    CHECK(pulsar.spin.freq_hz == Approx(50.0).epsilon(1e-12));
    CHECK(pulsar.dm == 12.0);
    CHECK_FALSE(pulsar.position);
  }
  CHECK(only_pulsar(R"("a, ""b"" # c",1,2)").names.front() == R"(a, "b" # c)");
  CHECK_HAS(refusal("# name spin_freq DM\nJ1 50 12"), "no title for a period or a frequency");
  CHECK_HAS(refusal("# name period dm\n# - ms pc/cc\nJ1 20 12"), "is not understood");
  CHECK(only_pulsar("Candidate #7,1,2").names.front() == "Candidate #7");
}

TEST_CASE("catalogue: each form gives the same position") {
  // PSR J0437-4715, whose ecliptic and Galactic coordinates are psrcat's.
  for (const char* text : {
           "# name p dm\nJ1  0.5\t12 04:37:15.9 -47:15:09",
           "# pulsar period with DM list\nJ1 0.5 12 69.3162 -47.2525",
           "J1;0.5;12;4:37:15.9;-47:15:09;\n",
           "Name,P0,DM,RA,Dec\n\"J1\", 0.5 ,12,69.3162,-47.2525\n,,,,\n",
           "name,period,ra (h),dec\nJ1,0.5,4.62108,-47.2525",
           "PSRJ;RAJD;DECJD;P0;\n;(deg);(deg);(s);\nJ1;69.3162;-47.2525;0.5;",
           "PSRJ;RAJ;DECJ;ELONG;ELAT;P0\nJ1;*;*;50.468;-67.873;0.5",
           "name p0 gl gb\nJ1 0.5 253.394 -41.963",
           "PSRJ J1\nRAJ 04:37:15.9 1 0.1\nDECJ -47:15:09 1 0.1\nF0 2",
           "PSR J1\nLAMBDA 50.468\nBETA -67.873\nF0 2",
       }) {
    INFO(text);
    const SkyPosition position = only_pulsar(text).position.value_or(SkyPosition{});
    CHECK(std::abs(position.ra_deg - 69.3162) < 2e-3);
    CHECK(std::abs(position.dec_deg + 47.2525) < 2e-3);
  }
  CHECK(only_pulsar("J1 1 2 0:00 -00:30").position.value_or(SkyPosition{}).dec_deg == -0.5);
}

TEST_CASE("catalogue: the spin is carried to a date, and the orbit bounds the speed") {
  const std::string start = "PSRJ J1\nPEPOCH 50000\n";
  for (const char* spin : {"F0 10\nF1 -1D-10", "P0 0.1\nP1 1e-12", "P 0.1\nP0 0.1\nP1 1000"}) {
    CHECK(only_pulsar(start + spin).freq_hz_at(60000.0) == Approx(10.0 - 0.0864));
  }
  CHECK(only_pulsar("PSRJ J1\nF0 10\nF1 -1e-10").freq_hz_at(60000.0) == 10.0);
  CHECK(only_pulsar(start + "F0 1\nPB 1\nA1 8.64\nE 0.6").orbital_speed * 1e4 == Approx(12.56637));
  CHECK(only_pulsar(start + "F0 1\nFB0 1e-4\nA1 1").orbital_speed * 1e4 == Approx(6.28319));
}

TEST_CASE("catalogue: ephemerides may be joined or in a folder, and are found by any name") {
  const ScratchFolder folder;
  CHECK_THROWS_WITH(read_catalogue(folder.path()), doctest::Contains("holds no .par file"));
  write_file(folder / "a.par",
             "PSRB B0001+02\nPSRJ J0003+0204\nF0 2\nPSR 1748-2446A\nF0 3\nDM 4\n");
  write_file(folder / "nameless.PAR", "F0 5\nDM 6\n");
  write_file(folder / "quiet.par", "PSRJ J9\nDM 6\n");
  write_file(folder / "._a.par", std::string(4, '\0'));
  write_file(folder / "a.tim", "FORMAT 1\n");
  const Catalogue catalogue = read_catalogue(folder.path());
  REQUIRE(catalogue.pulsars.size() == 3);
  CHECK(catalogue.without_period == 1);
  CHECK_FALSE(catalogue.pulsars[0].dm);
  for (const char* name : {"B0001+02", "0001+02", "j0003+0204"}) {
    CHECK(catalogue.find(name) == catalogue.pulsars.data());
  }
  CHECK(catalogue.find("J1748-2446A") == &catalogue.pulsars[1]);
  CHECK(catalogue.find("nameless") == &catalogue.pulsars[2]);
  CHECK(catalogue.find("J0001+02") == nullptr);
  CHECK_THROWS_WITH(read_catalogue(folder / "quiet.par"), doctest::Contains("lists no pulsar"));
}

TEST_CASE("catalogue: what is wrong or ambiguous is refused at its line") {
  CHECK(refusal("A 1 2\nB -1 2") == "list: line 2: '-1' is not a period in seconds");
  CHECK_HAS(refusal("A;0,5;2"), "'0,5' is not a period");
  CHECK_HAS(refusal("A 1 2 25:00:00 0"), "is not a right ascension");
  CHECK_HAS(refusal("A 1 2 3"), "a row is a name");
  CHECK_HAS(refusal("name,p0,dm,\nA,1,5,12,"), "the row has 5 columns");
  CHECK_HAS(refusal("# name DM P(ms) notes\nA 12 20"), "the row has 3 columns, and the heading 4");
  CHECK_HAS(refusal("# name period(min) DM\nA 20 12"), "'period(min)' is not understood");
  CHECK_HAS(refusal("# name P(ms) DM as of last May\nA 20 12"), "the row has 3 columns");
  CHECK_HAS(refusal("name,p0,dm_err\nA,1,2"), "'dm_err' is not understood");
  CHECK_HAS(refusal("J1230+2000 1 2 12.5 20"), "for hours, title its column 'RA (h)'");
  CHECK_HAS(refusal("PSRJ A\nRAJ 12 30 00.0\nF0 1"), "line 2: RAJ needs colons");
  CHECK_HAS(refusal("PSRJ A\n\nF0 1,5"), "line 3: '1,5' is not a frequency");
}

}  // namespace
}  // namespace stretto::test
