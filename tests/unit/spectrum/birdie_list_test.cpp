#include "stretto/formats/spectrum/birdie_list.hpp"

#include <doctest/doctest.h>

#include <utility>

#include "support/files.hpp"
#include "support/messages.hpp"

namespace stretto::test {
namespace {

using Birdies = std::vector<ZapBand>;

const WarningHandler kNoWarnings = [](const std::string& message) { FAIL_CHECK(message); };

TEST_CASE("birdies: a .zaplist, however it was saved") {
  const ScratchFolder folder;
  for (const std::string text : {
           "# Freq Width\n                   60.5   0.25\nB     29.75   0.5\n",
           "60.5 0.25\nB29.75 0.5",
           "\xEF\xBB\xBF\r\n60.5\t0.25\r\n\r\n  # The Crab\r\n B 29.75 0.5 # here\r\n \r\n",
           "6.05E+01,.25,\n,,\nB,29.75, 0.5\n",
           "\"60.5\",\"0.25\"\n\"B\",\"29.75\",\"0.5\"\n",
           "60.5; 0.25\rB;29.75;0.5\r",
       }) {
    INFO(text);
    write_file(folder / "list", text);
    CHECK((read_birdies(folder / "list", kNoWarnings).bands ==
           Birdies{{60.5, 0.25, false}, {29.75, 0.5, true}}));
  }
}

TEST_CASE("birdies: a .birds gives harmonics, which may grow and be barycentric") {
  const Birdies birdies =
      parse_birdies("7 1\n60 0.5 2\n50 0.25 3 1\n10 2 2 0 1\n", "x.birds", kNoWarnings).bands;
  CHECK((birdies == Birdies{{7, 1},
                            {60, 0.5},
                            {120, 0.5},
                            {50, 0.25},
                            {100, 0.5},
                            {150, 0.75},
                            {10, 2, true},
                            {20, 2, true}}));
}

TEST_CASE("birdies: a pulsar's bands allow for its orbit, and for the Earth's if need be") {
  const CataloguePulsar pulsar{.names = {"A"}, .spin = {100.0}, .orbital_speed = 2e-4};
  std::vector<Observation> observations(1);
  CHECK(bands_of_pulsar(pulsar, 3, observations).at(2).width_hz ==
        doctest::Approx(600.0 * 3e-4).epsilon(0.01));
  observations[0].barycentric = true;
  const ZapBand third = bands_of_pulsar(pulsar, 3, observations).at(2);
  CHECK(third.freq_hz == 300.0);
  CHECK(third.width_hz == doctest::Approx(600.0 * 2e-4));
  CHECK(third.barycentric);
}

TEST_CASE("birdies: what is left out gives one warning") {
  for (const auto& entry : std::vector<std::pair<std::string, std::string>>{
           {"60 1 mains, mostly\n", "such as 'mains,', are taken as comments"},
           {"# 60 1\n", "lists no birdies"}}) {
    WarningLog log;
    const Birdies birdies = parse_birdies(entry.first, "x.txt", log.handler()).bands;
    CHECK((birdies == (entry.first.starts_with('#') ? Birdies{} : Birdies{{60, 1}})));
    CHECK(count_lines(log.text) == 1);
    CHECK_HAS(log.text, entry.second);
  }
}

TEST_CASE("birdies: a bad line is refused, with its number and the cause") {
  const auto refusal = [](const std::string& line, const Path& name) {
    return message_of<InputError>([&] { parse_birdies("50 1\n\n" + line, name, kNoWarnings); });
  };
  for (const auto& entry : std::vector<std::pair<std::string, std::string>>{
           {"60", "the width is missing"},
           {"B", "the frequency is missing"},
           {"60,,1", "the width is missing"},
           {"Freq Width", "the frequency is 'Freq', not a number"},
           {"60,5 1,5", "the frequency is '60,5', not a number; write decimals with a point"},
           {"60,5;1", "the frequency is '60,5'"},
           {"60 -1", "the width is '-1', not from 0"},
           {"nan 1", "the frequency is 'nan'"},
           {"60 1 2.5", "the number of harmonics is '2.5'"},
           {"60 1 0", "the number of harmonics is '0'"},
           {"P B0329+54 many", "the number of harmonics is 'many'"},
           {"60 1 2 yes", "the grow flag is 'yes'"},
           {"60 1 2 0 0 0", "has more than 5 columns"},
           {"60 1 1000000", "brings the list to more than"}}) {
    CHECK_HAS(refusal(entry.first, "x.birds"), "x.birds: line 3: " + entry.second);
  }
  CHECK(parse_birdies("60 1 2", "/dev/fd/63", {}).bands.size() == 2);
  CHECK_HAS(refusal("60 1 2", "x.zaplist"), "needs a name that ends in .birds");
}

}  // namespace
}  // namespace stretto::test
