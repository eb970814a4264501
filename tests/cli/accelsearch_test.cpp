#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "stretto/formats/accel/accel_text.hpp"
#include "stretto/formats/accel/cand.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/inspect/comparison.hpp"
#include "support/candidates.hpp"
#include "support/process.hpp"

namespace stretto::test {
namespace {

namespace fs = std::filesystem;

constexpr Tone kBinary = {.r = 2345.25, .z = 3.0, .harmonics = 4, .power = 60.0};
const WarningHandler kNoWarnings = [](const std::string& message) { FAIL_CHECK(message); };

std::vector<FourierCandidate> candidates_in(const ScratchFolder& folder, const std::string& accel) {
  return read_accel_files(folder / accel, kNoWarnings).candidates;
}

/// Searches out to zmax 20.
std::vector<FourierCandidate> search(const ScratchFolder& folder, Words options,
                                     const std::string& input = "x.dat") {
  options.insert(options.begin(), {"accelsearch", "-zmax", "20", input});
  run_ok(folder, options);
  return candidates_in(folder, "x_ACCEL_20");
}

bool has_near(const std::vector<FourierCandidate>& candidates, double r) {
  return std::ranges::any_of(candidates, [r](const auto& c) { return std::abs(c.r - r) <= 0.5; });
}

void copy_series(const fs::path& data, const std::string& root, const ScratchFolder& folder) {
  for (const char* suffix : {".dat", ".inf"}) {
    write_file(folder / (std::string("x") + suffix), read_file(data / "data" / (root + suffix)));
  }
}

}  // namespace

TEST_CASE("accelsearch finds a drifting signal, and its four files agree") {
  const ScratchFolder folder;
  write_tones(folder, "x", 1, {kBinary}, 12.3456);
  const Outcome outcome = run_ok(folder, {"accelsearch", "x.dat", "-zmax", "19"});
  CHECK(outcome.out.starts_with("x_ACCEL_20: "));
  CHECK(contains(outcome.out, "period 27.944"));

  const AccelResult result = read_accel_files(folder / "x_ACCEL_20", kNoWarnings);
  CHECK(result.series.dm == 12.3456);
  CHECK(result.sigma_threshold == 2.0);
  const FourierCandidate& best = result.candidates.at(0);
  CHECK(best.r == kBinary.r);
  CHECK(std::abs(best.z - kBinary.z) <= 0.5);
  CHECK(best.harmonics == 4);
  CHECK(best.coherent_power > 3.0 * 4 * 40.0);  // The harmonics are in phase.

  const std::string text = read_file(folder / "x_ACCEL_20");
  CHECK(text.ends_with(read_file(folder / "x.inf")));
  for (const std::vector<FourierCandidate>& other :
       {parse_accel_text(text, "text", kNoWarnings).candidates,
        read_cand(folder / "x_ACCEL_20.cand")}) {
    CHECK(compare_lists(result.candidates, other, Standard::across_backends, 0.0)
              .discrepancies.empty());
  }
  CHECK(parse_txtcand(read_file(folder / "x_ACCEL_20.txtcand"), "txtcand").at(0).r == best.r);
}

TEST_CASE("accelsearch of pure noise replaces old results with valid, empty files") {
  const ScratchFolder folder;
  write_tones(folder, "x", 1, {kBinary});
  CHECK_FALSE(search(folder, {}).empty());
  write_tones(folder, "x", 2, {});
  CHECK(search(folder, {}).size() < 8);
  CHECK(search(folder, {"-sigma", "5"}).empty());
  CHECK(parse_accel_text(read_file(folder / "x_ACCEL_20"), "text", kNoWarnings).candidates.empty());
  CHECK(read_file(folder / "x_ACCEL_20.cand").empty());
  CHECK(read_file(folder / "x_ACCEL_20.txtcand").empty());
}

TEST_CASE("a constant added to a series changes no candidate of its spectrum") {
  const ScratchFolder folder;
  write_tones(folder, "x", 3, {kBinary});
  std::vector<float> samples = read_floats(folder / "x.dat");
  std::vector<std::vector<FourierCandidate>> lists;
  for (const float constant : {0.0F, 100000.0F}) {
    for (float& sample : samples) {
      sample = std::round(16.0F * sample) / 16.0F + constant;  // Exact, for both constants.
    }
    write_floats(folder / "x.dat", samples);
    run_ok(folder, {"realfft", "x.dat"});
    lists.push_back(search(folder, {"-flo", "0"}, "x.fft"));
  }
  CHECK(lists[1].at(0).r == kBinary.r);
  CHECK(compare_lists(lists[0], lists[1], Standard::across_backends, 2.0).discrepancies.empty());
}

TEST_CASE("accelsearch honours the range, to its very end") {
  const ScratchFolder folder;
  write_tones(folder, "x", 4, {{1003, 0, 1, 80}, {20011, 0, 1, 80}, {32760, 0, 1, 80}});
  const auto found = [&](Words range) {
    range.insert(range.end(), {"-numharm", "1"});
    const std::vector<FourierCandidate> list = search(folder, range);
    return std::vector{has_near(list, 1003), has_near(list, 20011), has_near(list, 32760)};
  };
  CHECK(found({}) == std::vector{true, true, true});
  CHECK(found({"-flo", "20", "-fhi", "400"}) == std::vector{false, true, false});
  CHECK(found({"-rlo", "990", "-rhi", "1010"}) == std::vector{true, false, false});
}

TEST_CASE("-lobin places a spectrum that was cut") {
  const ScratchFolder folder;
  write_tones(folder, "x", 5, {{20011, 4, 1, 80}});
  run_ok(folder, {"realfft", "x.dat"});
  write_file(folder / "x.fft", read_file(folder / "x.fft").substr(std::size_t{8} * 15000));
  CHECK(search(folder, {"-lobin", "15000"}, "x.fft").at(0).r == 20011.0);
  const Outcome outcome = run(folder, {"accelsearch", "-lobin", "15000", "x.dat"});
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "x.dat: not searched: -lobin"));
}

TEST_CASE("each option of the search has its effect, and the others have none") {
  const ScratchFolder folder;
  write_tones(folder, "x", 6, {kBinary});
  const std::vector<FourierCandidate> plain = search(folder, {});
  const auto is_plain = [&](const Words& options) {
    return compare_lists(plain, search(folder, options), Standard::identical, 0.0)
        .meets(Standard::identical);
  };
  CHECK(is_plain({"-inmem", "-otheropt", "-harmpolish", "-median", "-wmax", "0", "-baryv", "0"}));
  CHECK(is_plain({"-ncpus", "3", "--max-memory", "8M"}));
  for (const char* option : {"-locpow", "-photon", "-noharmpolish", "-noharmremove"}) {
    CHECK_MESSAGE(!is_plain({option}), option);
  }
  CHECK(search(folder, {"-numharm", "2"}).at(0).harmonics == 2);
}

TEST_CASE("accelsearch refuses by name what it cannot do") {
  const ScratchFolder folder;
  for (const auto& [option, value, message] : {std::tuple{"-wmax", "4020", "-wmax"},
                                               {"-baryv", "30", "-baryv"},
                                               {"--accel-max", "50", "--method resample"},
                                               {"-numharm", "3", "harmonics"},
                                               {"-flo", "20000", "range"}}) {
    const Outcome outcome = run(folder, {"accelsearch", option, value, "x.dat"});
    CHECK(outcome.status == 2);
    CHECK_MESSAGE(contains(outcome.err, message), outcome.err);
  }
}

TEST_CASE("accelsearch names its files after the method, and sift and the JSON follow") {
  const ScratchFolder folder;
  write_tones(folder, "x", 8, {kBinary});
  for (const auto& [name, options] :
       {std::pair<std::string, Words>{"x_ACCEL_16_JERK_40", {"-zmax", "15", "-wmax", "30"}},
        {"x_ACCEL_0_RESAMPLE_7010",
         {"--method", "resample", "--accel-max", "7001", "--accel-min", "0"}}}) {
    INFO(name);
    run_ok(folder, Words{"accelsearch", "-numharm", "4", "x.dat"} + options);
    for (const FourierCandidate& best :
         {candidates_in(folder, name).at(0), read_cand(folder / (name + ".cand")).at(0),
          parse_accel_text(read_file(folder / name), name, kNoWarnings).candidates.at(0)}) {
      CHECK(std::abs(best.r - kBinary.r) <= 0.125);
      CHECK(std::abs(best.z - kBinary.z) <= 0.5);
      CHECK(std::abs(best.w) <= 5.0);
    }
    CHECK(contains(read_file(folder / (name + ".json")), R"("expected_noise":)"));
    CHECK(contains(run_ok(folder, {"sift", name}).out, name + ":1"));
  }
  for (const char* option : {"-zmax", "-wmax"}) {
    const Outcome outcome =
        run(folder, {"accelsearch", "--method", "resample", option, "20", "x.dat"});
    CHECK(outcome.status == 2);
    CHECK_MESSAGE(contains(outcome.err, option + 1), outcome.err);
  }
  const Outcome too_far =
      run(folder, {"accelsearch", "--method", "resample", "--accel-max", "1e6", "x.dat"});
  CHECK(contains(too_far.err, "x.dat: too long to resample"));
}

TEST_CASE("one bad input does not stop the rest, and no two write one output") {
  const ScratchFolder folder;
  write_tones(folder, "x", 7, {kBinary});
  write_tones(folder, "caf\xE9", 7, {kBinary});
  write_file(folder / "x.fft", read_file(folder / "x.dat"));
  write_file(folder / "no_inf.dat", read_file(folder / "x.dat"));
  const Outcome outcome = run(folder, {"accelsearch", "-zmax", "20", "absent.dat", "no_inf.dat",
                                       "x.dat", "./x.fft", "./x.dat", "caf\xE9.dat"});
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "absent.dat: "));
  CHECK(contains(outcome.err, "no_inf.inf: "));
  CHECK(
      contains(outcome.err, "./x.fft: not searched: ./x_ACCEL_20 is already the output for x.dat"));
  CHECK(std::ranges::count(outcome.out, '\n') == 2);
  CHECK(candidates_in(folder, "x_ACCEL_20").at(0).r == kBinary.r);
  CHECK(candidates_in(folder, "caf\xE9_ACCEL_20").at(0).r == kBinary.r);
  CHECK_FALSE(contains(read_file(folder / "x_ACCEL_20.json"), "no_inf"));
}

TEST_CASE("PSR J1807-0847 is first in the GBT's series, despite its red noise") {
  const auto data = test_data_or_skip();
  if (!data) {
    return;
  }
  const ScratchFolder folder;
  copy_series(*data, "GBT_J1807-0847", folder);
  for (const std::string zmax : {"0", "20", "200"}) {
    CAPTURE(zmax);
    run_ok(folder, {"accelsearch", "-zmax", zmax, "x.dat"});
    const FourierCandidate best = candidates_in(folder, "x_ACCEL_" + zmax).at(0);
    CHECK(std::abs(best.r - 131.17) < 0.07);
    CHECK(best.sigma > 50.0);
  }
}

TEST_CASE("the magnetar SGR 1830-0645 is first in NICER's counts") {
  const auto data = test_data_or_skip();
  if (!data) {
    return;
  }
  const ScratchFolder folder;
  copy_series(*data, "sgr1830", folder);
  run_ok(folder, {"realfft", "x.dat"});
  run_ok(folder, {"accelsearch", "-zmax", "0", "-flo", "0.05", "-numharm", "4", "x.fft"});
  const FourierCandidate best = candidates_in(folder, "x_ACCEL_0").at(0);
  CHECK(std::abs(best.r - 94.4) < 0.25);
  CHECK(std::abs(best.sigma / 31.7 - 1.0) < 0.06);  // PRESTO's sigma
}

}  // namespace stretto::test
