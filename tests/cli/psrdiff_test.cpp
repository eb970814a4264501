#include <doctest/doctest.h>

#include "support/candidates.hpp"
#include "support/process.hpp"

namespace stretto::test {
namespace {

namespace fs = std::filesystem;

int status(const ScratchFolder& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "psrdiff");
  return run(folder, arguments).status;
}

/// A folder with a series, its search and its sifted list.
void search_in(const ScratchFolder& folder, const std::string& name, const std::string& threads) {
  fs::create_directory(folder / name);
  write_tones(folder, name + "/x", 1, {{2345.25, 0, 4, 60}}, 10.0);
  run_ok(folder, {"accelsearch", "-zmax", "4", "-ncpus", threads, name + "/x.dat"});
  write_file(folder / name / "list",
             run_ok(folder, {"sift", "--json", name + "/list.json", name + "/x_ACCEL_4"}).out);
}

}  // namespace

TEST_CASE("psrdiff says where samples differ, and exits as diff does") {
  const ScratchFolder folder;
  std::vector<float> values(600000, 0.25F);
  write_floats(folder / "a.dat", values);
  write_floats(folder / "a.fft", values);
  const Outcome same = run(folder, {"psrdiff", "a.dat", "a.dat"});
  CHECK(same.status == 0);
  CHECK(same.out.empty());

  values[500001] = 0.2505F;
  write_floats(folder / "b.dat", values);
  write_floats(folder / "b.fft", values);
  const Outcome different = run(folder, {"psrdiff", "a.dat", "b.dat"});
  CHECK(different.status == 1);
  CHECK(contains(different.out, "sample 500001: 0.25 in A, 0.2505 in B"));
  CHECK(status(folder, {"a.fft", "b.fft"}) == 0);
  CHECK(contains(run(folder, {"psrdiff", "--standard", "identical", "a.fft", "b.fft"}).out,
                 "imaginary part of bin 250000"));

  values.resize(1000);
  write_floats(folder / "short.dat", values);
  CHECK(status(folder, {"a.dat", "short.dat"}) == 1);

  write_file(folder / "notes", "words\n");
  CHECK(status(folder, {"a.dat", "a.fft"}) == 2);
  CHECK(status(folder, {"a.dat", "absent.dat"}) == 2);
  CHECK(status(folder, {"notes", "notes"}) == 2);
  CHECK(status(folder, {"a.dat"}) == 2);
  CHECK(status(folder, {"--help"}) == 0);
}

TEST_CASE("psrdiff holds candidates to the standard chosen") {
  const ScratchFolder folder;
  write_accel_text(folder, "a", 10, {make_candidate(3000, {100}), make_candidate(7001, {25})});
  write_accel_text(folder, "near", 10, {make_candidate(3000, {100.2}), make_candidate(7001, {25})});
  write_accel_text(folder, "far", 10, {make_candidate(3000.5, {104}), make_candidate(7001, {25})});
  write_accel_text(folder, "one", 10, {make_candidate(3000, {100})});
  write_accel_text(folder, "dm", 11, {make_candidate(3000, {100}), make_candidate(7001, {25})});
  CHECK(status(folder, {"a_ACCEL_0", "near_ACCEL_0", "--standard", "identical"}) == 1);
  CHECK(status(folder, {"a_ACCEL_0", "near_ACCEL_0"}) == 0);
  CHECK(status(folder, {"a_ACCEL_0", "far_ACCEL_0"}) == 1);
  CHECK(status(folder, {"a_ACCEL_0", "far_ACCEL_0", "--standard", "presto"}) == 0);
  CHECK(contains(run(folder, {"psrdiff", "a_ACCEL_0", "one_ACCEL_0"}).out,
                 "only in one: A:2 (r 7001.000"));
  CHECK(status(folder, {"a_ACCEL_0", "one_ACCEL_0", "-sigma", "6"}) == 0);
  CHECK(contains(run(folder, {"psrdiff", "a_ACCEL_0", "dm_ACCEL_0"}).out, "DM is 10 in A and 11"));
}

TEST_CASE("psrdiff compares folders, and the formats of one result") {
  const ScratchFolder folder;
  search_in(folder, "a", "1");
  search_in(folder, "b", "2");
  const Outcome same = run(folder, {"psrdiff", "--standard", "identical", "a", "b"});
  CHECK(same.status == 0);
  CHECK(contains(same.err, "compared: 7; passed over: 1"));
  CHECK(status(folder, {"a/x_ACCEL_4", "b"}) == 0);
  CHECK(status(folder, {"a/x_ACCEL_4", "b/x_ACCEL_4.json"}) == 0);
  CHECK(status(folder, {"a/x_ACCEL_4.cand", "b/x_ACCEL_4"}) == 0);
  CHECK(status(folder, {"a/list", "b/list.json"}) == 0);
  CHECK(status(folder, {"a/list", "b/x_ACCEL_4"}) == 2);

  fs::remove(folder / "a/x_ACCEL_4.json");
  CHECK(run(folder, {"psrdiff", "a", "b"}).out == "Only in b: x_ACCEL_4.json\n");
  CHECK(status(folder, {"--standard", "presto", "a", "b"}) == 0);
  fs::remove(folder / "a/x_ACCEL_4");
  CHECK(status(folder, {"--standard", "presto", "a", "b"}) == 1);
  CHECK(status(folder, {"--standard", "presto", "-sigma", "100", "a", "b"}) == 0);
  write_file(folder / "b/x_ACCEL_4.cand", "cut");
  CHECK(status(folder, {"a", "b"}) == 2);

  fs::create_directory(folder / "empty");
  CHECK(status(folder, {"empty", "empty"}) == 2);
}

TEST_CASE("psrdiff says when one search's threshold hides the other's candidates") {
  const ScratchFolder folder;
  search_in(folder, "a", "1");
  search_in(folder, "b", "1");
  CHECK(run_ok(folder, {"psrdiff", "a/x_ACCEL_4", "b"}).err.empty());
  run_ok(folder, {"accelsearch", "-zmax", "4", "-sigma", "30", "b/x.dat"});
  CHECK(contains(run_ok(folder, {"psrdiff", "a/x_ACCEL_4", "b"}).err, "compared above 30"));
}

TEST_CASE("a small loss against PRESTO shows over a whole folder") {
  const ScratchFolder folder;
  fs::create_directory(folder / "a");
  fs::create_directory(folder / "b");
  for (const std::string name : {"1", "2", "3", "4", "5", "6"}) {
    write_accel_text(folder, "a/" + name, 10, {make_candidate(3000, {100})});
    write_accel_text(folder, "b/" + name, 10, {make_candidate(3000, {96})});
  }
  CHECK(status(folder, {"--standard", "presto", "a/1_ACCEL_0", "b"}) == 0);
  CHECK(status(folder, {"--standard", "presto", "b", "a"}) == 0);
  CHECK(
      contains(run(folder, {"psrdiff", "--standard", "presto", "a", "b"}).out, "lower on average"));
}

}  // namespace stretto::test
