#include <doctest/doctest.h>

#include "stretto/formats/candidates/known_list.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "support/candidates.hpp"
#include "support/messages.hpp"

namespace stretto::test {
namespace {

/// What a 100 s search at RA 10, Dec 60 calls a signal. The band sweeps 1 ms for each unit of DM.
std::string label(const char* list, double frequency_hz, double dm = 50.0) {
  const KnownPulsars known{parse_known_pulsars(list, "list")};
  const CandidateList found =
      sifted({{dm, 100.0, 1e-3, {make_candidate(100.0 * frequency_hz, {30, 20})}}});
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

TEST_CASE("a list of known pulsars is read as people save it") {
  for (const char* text :
       {"# name p dm\nJ1  0.5\t12 18:07:38.0 -00:47\n\nNoPeriod * 3", "J1;0.5;12;18:07:38;-0:47;\n",
        "Name,P0,DM,RA,Dec\n\"J1\", 0.5 ,12,271.90833,-0.78333\n,,,,\n"}) {
    const std::vector<KnownPulsar> pulsars = parse_known_pulsars(text, "list");
    REQUIRE(pulsars.size() == 1);
    CHECK(pulsars[0].name == "J1");
    CHECK(pulsars[0].period_s == 0.5);
    CHECK(pulsars[0].dm == 12.0);
    CHECK(pulsars[0].position->ra_deg == doctest::Approx(271.90833));
    CHECK(pulsars[0].position->dec_deg == doctest::Approx(-0.78333));
  }
  CHECK(parse_known_pulsars(R"("a, ""b""",1,2)", "list").at(0).name == R"(a, "b")");
  const auto refusal = [](const char* text) {
    return message_of<InputError>([&] { parse_known_pulsars(text, "list"); });
  };
  CHECK(refusal("A 1 2\nB -1 2") == "list: line 2: '-1' is not a period in seconds");
  CHECK_HAS(refusal("A;0,5;2"), "'0,5' is not a period");
  CHECK_HAS(refusal("A 1 2 25:00:00 0"), "is not a right ascension");
  CHECK_HAS(refusal("A 1 2 3"), "a row is a name");
}

}  // namespace stretto::test
