// The four tools, one after another, from a filterbank to a sifted list.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "support/process.hpp"

namespace stretto::test {
namespace {

Outcome run_on_all(const ScratchFolder& folder, Words command, const std::string& ending) {
  for (const std::string& name : folder.names()) {
    if (name.ends_with(ending)) {
      command.push_back(name);
    }
  }
  return run_ok(folder, command);
}

/// Searches `count` DMs from 0, and leaves the JSON of the list in list.json.
std::vector<Candidate> run_chain(const ScratchFolder& folder, const std::string& filterbank,
                                 const std::string& dm_step, const std::string& count,
                                 const std::string& zmax) {
  run_ok(folder, {"dedisp", "-nobary", "-noclip", "-lodm", "0", "-dmstep", dm_step, "-numdms",
                  count, "-o", "s", filterbank});
  run_on_all(folder, {"realfft"}, ".dat");
  run_on_all(folder, {"accelsearch", "-zmax", zmax}, ".fft");
  return parse_sifted_list(
      run_on_all(folder, {"sift", "--json", "list.json"}, "_ACCEL_" + zmax).out, "stdout");
}

void simulate(const ScratchFolder& folder, Words pulsars) {
  pulsars.insert(pulsars.begin(),
                 {"fakepsr", "-o", "s.fil", "-nsamp", "65536", "-dt", "250e-6", "-nchan", "32"});
  run_ok(folder, pulsars);
}

double duration_s(const ScratchFolder& folder) {
  return read_inf(folder / "s_DM0.00.inf", [](const std::string&) {}).inf.duration_s();
}

}  // namespace

TEST_CASE("the four tools put a binary first, at its own DM, ahead of stronger mains hum") {
  constexpr double kPeriod_s = 0.00731;
  constexpr double kAcceleration_m_s2 = 40000.0;
  const ScratchFolder folder;
  simulate(folder, {"-period", "0.00731", "-dm", "9", "-snr", "30", "-duty", "0.15", "-accel",
                    "40000", "--pulsar", "period=0.02,dm=0,snr=50,duty=0.1"});
  const Candidate best = run_chain(folder, "s.fil", "1.5", "10", "30").at(0);
  const double length_s = duration_s(folder);
  CHECK(best.dm == 9.0);
  CHECK(std::abs(best.fourier().r - length_s / kPeriod_s) <= 0.5);
  CHECK(std::abs(best.fourier().z - kAcceleration_m_s2 * length_s * length_s /
                                        (kSpeedOfLight_m_s * kPeriod_s)) <= 1.0);
  CHECK(contains(read_file(folder / "list.json"), R"("number":1,"reason":"low_dm")"));
}

TEST_CASE("the four tools find nothing of note in pure noise") {
  const ScratchFolder folder;
  simulate(folder, {});
  const std::vector<Candidate> rows = run_chain(folder, "s.fil", "1.5", "10", "10");
  CHECK(rows.size() <= 3);
  CHECK(std::ranges::all_of(
      rows, [](const Candidate& row) { return row.scores.single_trial_sigma < 7.0; }));
}

TEST_CASE("the tutorial's 250 ms pulsar is first at DM 30, and after sifting DM 0 to 60") {
  const auto data = test_data_or_skip();
  if (!data) {
    return;
  }
  const ScratchFolder folder;
  const Candidate best = run_chain(folder, *data / "data/tutorial.fil", "10", "7", "0").at(0);
  const double r = duration_s(folder) / 0.25;
  CHECK(std::abs(best.fourier().r - r) < 0.1);

  run_ok(folder, {"accelsearch", "-zmax", "20", "s_DM30.00.dat"});
  const AccelResult at_30 = read_accel_files(folder / "s_DM30.00_ACCEL_20", {});
  CHECK(std::abs(at_30.candidates.at(0).r - r) < 0.1);

  // Even where it is strongest among the DMs that count as low.
  const Outcome low = run_on_all(folder, {"sift", "--low-dm-cutoff", "60"}, "_ACCEL_0");
  CHECK(std::abs(parse_sifted_list(low.out, "stdout").at(0).fourier().r - r) < 0.1);
}

}  // namespace stretto::test
