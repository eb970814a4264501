#include <doctest/doctest.h>

#include <tuple>

#include "stretto/formats/candidates/sifted_list.hpp"
#include "support/candidates.hpp"
#include "support/process.hpp"

namespace stretto::test {
namespace {

/// Runs sift on every file whose name contains `part`, as a shell's *part* would.
Outcome sift_all(const ScratchFolder& folder, Words options = {},
                 const std::string& part = "ACCEL") {
  options.insert(options.begin(), "sift");
  for (const std::string& name : folder.names()) {
    if (contains(name, part)) {
      options.push_back(name);
    }
  }
  return run(folder, options);
}

std::vector<Candidate> rows_of(const Outcome& outcome) {
  CHECK_MESSAGE(outcome.status == 0, outcome.err);
  return parse_sifted_list(outcome.out, "stdout");
}

}  // namespace

TEST_CASE("sift reads each search once, and takes its DM from the content") {
  const ScratchFolder folder;
  write_tones(folder, "a_DM99.00", 1, {{2345.25, 0, 4, 30}}, 10.125);
  write_tones(folder, "b", 2, {{2345.25, 0, 4, 90}}, 20.125);
  run_ok(folder, {"accelsearch", "-zmax", "0", "-numharm", "4", "a_DM99.00.dat", "b.dat"});
  const Outcome outcome = sift_all(folder, {"--json", "all_ACCEL.json"});
  const Candidate best = rows_of(outcome).at(0);
  CHECK(best.fourier().r == 2345.25);
  CHECK(best.scores.hits == 2);
  CHECK(parse_sift_json(read_file(folder / "all_ACCEL.json"), "json").at(0).dm == 20.125);
  CHECK(contains(read_file(folder / "all_ACCEL.json"),
                 R"("reason":"duplicate","of":{"file":"b_ACCEL_0","number":1})"));

  // Its own output is now among the inputs, and so is a second spelling of one.
  CHECK(sift_all(folder, {"--json", "all_ACCEL.json", "./b_ACCEL_0", "-ncpus", "3"}).out ==
        outcome.out);
  CHECK(run(folder, {"sift", "all_ACCEL.json"}).status == 1);
  CHECK(sift_all(folder, {}, "_0.json").out == outcome.out);

  write_accel_text(folder, "b", 20.125, {make_candidate(2345.0, {500})});
  const Outcome stale = sift_all(folder);
  CHECK(rows_of(stale).at(0).fourier().r == 2345.0);
  CHECK(contains(stale.err, "b_ACCEL_0.json: the ACCEL file has changed"));
}

TEST_CASE("sift counts the DMs for which PRESTO wrote no file") {
  const ScratchFolder folder;
  write_accel_text(folder, "s_DM10.00", 10, {make_candidate(3000, {50})});
  write_accel_text(folder, "s_DM30.00", 30, {make_candidate(3000, {40})});
  write_accel_text(folder, "other_DM20.00", 20, {});
  CHECK(rows_of(sift_all(folder)).size() == 1);
  CHECK(rows_of(sift_all(folder, {"other_DM20.00.inf"})).empty());
  write_accel_text(folder, "s_DM20.00", 20, {});
  CHECK(contains(sift_all(folder).err, "dm_gaps 1"));
  CHECK(rows_of(sift_all(folder, {"--listed-dms-only"})).size() == 1);
  write_file(folder / "s_DM20.00_ACCEL_0.txtcand", "");
  CHECK(rows_of(sift_all(folder, {"--listed-dms-only"})).empty());
}

TEST_CASE("sift lists the one candidate of a single DM, or none") {
  const ScratchFolder folder;
  write_accel_text(folder, "s_DM0.00", 0, {make_candidate(3000, {50})});
  write_accel_text(folder, "s_DM10.00", 10, {make_candidate(4111, {50})});
  CHECK(rows_of(run(folder, {"sift", "s_DM0.00_ACCEL_0"})).size() == 1);
  CHECK(rows_of(sift_all(folder)).empty());

  write_tones(folder, "noise", 3, {});
  run_ok(folder, {"accelsearch", "-zmax", "0", "-sigma", "6", "noise.dat"});
  CHECK(rows_of(run(folder, {"sift", "--json", "out.json", "noise_ACCEL_0"})).empty());
  CHECK(parse_sift_json(read_file(folder / "out.json"), "json").empty());
}

TEST_CASE("each setting of sift is an option, and the JSON gives its reason") {
  const ScratchFolder folder;
  write_accel_text(folder, "s_DM10.00", 10, {make_candidate(6553.5, {50, 9})});
  write_accel_text(folder, "s_DM20.00", 20, {make_candidate(6554.0, {40, 9})});
  write_accel_text(folder, "s_DM30.00", 30, {});
  CHECK(rows_of(sift_all(folder)).size() == 1);
  for (const auto& [option, value, reason] : {std::tuple{"--sigma-threshold", "12", "low_sigma"},
                                              {"--harm-pow-cutoff", "51", "weak_harmonics"},
                                              {"--short-period", "0.011", "short_period"},
                                              {"--long-period", "0.009", "long_period"},
                                              {"--known-birds-f", "100:0.1", "known_birdie"},
                                              {"--known-birds-p", "10:0.01", "known_birdie"},
                                              {"--r-err", "0.5", "few_dms"},
                                              {"--min-num-dms", "3", "few_dms"},
                                              {"--low-dm-cutoff", "10", "low_dm"}}) {
    const std::string name = option;
    CAPTURE(name);
    CHECK(rows_of(sift_all(folder, {name, value, "--json", "out.json"})).empty());
    CHECK(contains(read_file(folder / "out.json"), std::string("\"reason\":\"") + reason));
  }
  CHECK(sift_all(folder, {"--known-birds-f", "50"}).status == 2);
}

TEST_CASE("the settings that excuse a candidate are options too") {
  const ScratchFolder folder;
  write_accel_text(folder, "s_DM0.00", 0, {make_candidate(100, {50}), make_candidate(200, {30})});
  write_accel_text(folder, "s_DM9.00", 9, {make_candidate(100, {49}), make_candidate(200, {29})});
  const auto kept = [&](const Words& options) { return rows_of(sift_all(folder, options)).size(); };
  CHECK(kept({}) == 1);
  CHECK(kept({"--keep-harmonics"}) == 2);
  CHECK(kept({"--strict-low-dm"}) == 0);
  CHECK(kept({"--sigma-threshold", "20"}) == 0);
  CHECK(kept({"--sigma-threshold", "20", "--c-pow-threshold", "45"}) == 1);
  write_accel_text(folder, "s_DM40.00", 40, {});
  CHECK(kept({}) == 1);
  CHECK(kept({"--low-dm-reach", "40"}) == 0);
}

TEST_CASE("sift reports a bad input, sifts the rest, and never writes over an input") {
  const ScratchFolder folder;
  write_accel_text(folder, "s", 10, {make_candidate(3000, {50})});
  const std::string text = read_file(folder / "s_ACCEL_0");
  write_file(folder / "cut_ACCEL_0", text.substr(0, 700));
  const Outcome outcome = sift_all(folder, {"absent_ACCEL_0"});
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "cut_ACCEL_0: "));
  CHECK(contains(outcome.err, "absent_ACCEL_0: "));
  CHECK(parse_sifted_list(outcome.out, "stdout").size() == 1);

  CHECK(run(folder, {"sift", "cut_ACCEL_0"}).out.empty());
  CHECK(run(folder, {"sift", "--json", "s_ACCEL_0", "cut_ACCEL_0"}).status != 0);
  CHECK(read_file(folder / "s_ACCEL_0") == text);
}

TEST_CASE("sift refuses searches of different sources, and takes segments of one") {
  const ScratchFolder folder;
  for (const Words& data : {Words{"-o", "a.fil"}, {"-o", "b.fil", "-source", "Other"}}) {
    run_ok(folder,
           Words{"fakepsr", "-nchan", "16", "-nsamp", "32768", "-period", "0.0123", "-snr", "40"} +
               data);
  }
  run_ok(folder, {"prepdata", "-nobary", "-o", "a_whole", "a.fil"});
  run_ok(folder, {"prepdata", "-nobary", "-start", "0.5", "-o", "a_half", "a.fil"});
  run_ok(folder, {"prepdata", "-nobary", "-o", "b", "b.fil"});
  run_ok(folder, {"accelsearch", "-zmax", "0", "a_whole.dat", "a_half.dat", "b.dat"});
  CHECK(rows_of(run(folder, {"sift", "a_whole_ACCEL_0", "a_half_ACCEL_0"})).at(0).scores.hits == 2);
  for (const bool has_json : {true, false}) {
    if (!has_json) {
      std::filesystem::remove(folder / "b_ACCEL_0.json");
    }
    const Outcome mixed =
        run(folder, {"sift", "--json", "all.json", "a_whole_ACCEL_0", "b_ACCEL_0"});
    CHECK(mixed.status == 1);
    CHECK(contains(mixed.err, "a_whole_ACCEL_0 and b_ACCEL_0 are not of one observation"));
    CHECK(mixed.out.empty());
    CHECK_FALSE(std::filesystem::exists(folder / "all.json"));
  }
}

}  // namespace stretto::test
