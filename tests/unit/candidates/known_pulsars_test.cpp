#include <doctest/doctest.h>

#include "stretto/candidates/known_pulsars.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "stretto/formats/timing/catalogue.hpp"
#include "support/candidates.hpp"
#include "support/messages.hpp"

namespace stretto::test {
namespace {

/// The label that a signal gets in a 100 s search at RA 10, Dec 60, with a sweep of 1 ms per DM
/// unit.
std::string label(const char* list, double frequency_hz, double dm = 50.0) {
  const KnownPulsars known{parse_catalogue(list, "list").pulsars};
  CandidateList found =
      sifted({{dm, 100.0, 1e-3, {make_candidate(100.0 * frequency_hz, {30, 20})}}});
  found.all.at(0).stretch.epoch = Mjd{60000};
  const auto match = identify(known, found.all.at(0), SkyPosition{10.0, 60.0});
  return match ? describe(*match) : "";
}

}  // namespace

TEST_CASE("a heading says which column of a list of known pulsars is which") {
  CHECK(label("name,dm,period\nA,50,0.01", 100.0) == "A");
  CHECK(label("DM PSRJ S1400 P0 (ms)\n50 A 3.2 10", 100.0) == "A");
  CHECK(label("Name;Period_ms;DM\nA;10;50", 100.0) == "A");
  CHECK(label("decj,raj,note,p0,psr\n60,11,\"x, y\",0.01,A", 100.0) == "A");
  CHECK(label("decj,raj,note,p0,psr\n11,60,\"x, y\",0.01,A", 100.0).empty());
  CHECK_THROWS_WITH(label("name dm period\nA 50", 100.0),
                    "list: line 2: the row has 2 columns, and the heading 3");
}

TEST_CASE("a known pulsar is recognised by period, DM and position") {
  CHECK(label("A 0.01 50", 100.0) == "A");
  CHECK(label("A 0.01 50", 100.05) == "A");
  CHECK(label("A 0.01 50", 100.1).empty());
  CHECK(label("A 0.01 50", 700.0) == "A (frequency x 7)");
  CHECK(label("A 0.01 50", 25.0) == "A (frequency x 1/4)");
  CHECK(label("A 0.01 50", 150.0) == "A (frequency x 3/2)");
  CHECK(label("A 0.01 50", 100.0 * 7 / 9).empty());
  CHECK(label("A 0.02 50\nB 0.01 50", 100.0) == "B");

  CHECK(label("A 0.01 50", 100.0, 54.0) == "A");
  CHECK(label("A 0.01 50", 100.0, 60.0).empty());
  CHECK(label("A 0.01 *", 100.0, 600.0) == "A");
  CHECK(label("Slow 1 50", 1.0, 200.0) == "Slow");

  // At this declination, a degree of RA is half a degree on the sky.
  CHECK(label("A 0.01 50 11.9 60", 100.0) == "A");
  CHECK(label("A 0.01 50 12.1 60", 100.0).empty());
  CHECK(label("A 0.01 50 00:40:00 +60:30", 100.0) == "A");
  CHECK(label("A 0.01 50 00:40:00 -60:30", 100.0).empty());
}

TEST_CASE("a pulsar is known at its frequency on the day, anywhere in its orbit") {
  const char* const young = "PSRJ Young\nF0 30\nF1 -3.7e-10\nPEPOCH 50000\nDM 50\n";
  CHECK(label(young, 30.0 - 3.7e-10 * 10000 * 86400) == "Young");
  CHECK(label(young, 30.0).empty());
  CHECK(label("PSRJ Fast\nF0 300\nDM 50\nBINARY BT\nPB 0.1\nA1 1.4\n", 300.3) == "Fast");
  CHECK(label("PSRJ Alone\nF0 300\nDM 50\n", 300.3).empty());
}

}  // namespace stretto::test
