// What each release stored still opens, whole. The files are in released/ of the test data.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <array>

#include "support/messages.hpp"
#include "support/process.hpp"

namespace stretto::test {
namespace {

namespace fs = std::filesystem;

/// Copies the files of commit 530ce1e, with the time of the raw file that its searches recorded.
bool copy_first_release(const ScratchFolder& folder) {
  const auto data = test_data_or_skip();
  if (!data) {
    return false;
  }
  const fs::path release = *data / "released/530ce1e";
  for (const auto& entry : fs::recursive_directory_iterator(release)) {
    const fs::path copy = folder / entry.path().lexically_relative(release);
    if (entry.is_directory()) {
      fs::create_directory(copy);
    } else {
      write_file(copy, read_file(entry.path()));
    }
  }
  const std::array<timespec, 2> times = {{{1798000000, 0}, {1798000000, 0}}};
  REQUIRE(::utimensat(AT_FDCWD, (folder / "obs.fil").c_str(), times.data(), 0) == 0);
  return true;
}

Words search_into(const std::string& results, const std::string& folds = "1") {
  return {"psrsearch", "obs.fil", "-o", results,  "-nobary", "-hidm",
          "60",        "-zmax",   "20", "--fold", folds,     "--pulses"};
}

}  // namespace

TEST_CASE("a survey takes the folders of the first release") {
  const ScratchFolder folder;
  if (!copy_first_release(folder)) {
    return;
  }
  run_ok(folder, words_of("psrsurvey add s.db finished unfinished"));
  const std::string status = run_ok(folder, words_of("psrsurvey status s.db")).out;
  CHECK_HAS(status, "finished     0.0%  finished\n");
  CHECK_HAS(status, "1 finished, 1 failed, 0 missing");
  const std::string list = run_ok(folder, words_of("psrsurvey list s.db --csv")).out;
  CHECK(count_lines(list) == 3);
  CHECK_HAS(list, "\n1,obs_DM40.00_ACCEL_20:1,0.012");
  CHECK_HAS(list, "\n2,pulse 1,");
  CHECK_HAS(run_ok(folder, words_of("psrsurvey export s.db -o out")).out,
            "1 candidates for CandyJar");
}

TEST_CASE("a finished search of the first release is listed, folded and reported again") {
  const ScratchFolder folder;
  if (!copy_first_release(folder)) {
    return;
  }
  const auto stored = [&] {
    std::string all;
    for (const char* name :
         {"search.json", "mask/beam_rfifind.mask", "passes/000000-000059.pass"}) {
      all += read_file(folder / "finished" / name);
    }
    return all;
  };
  const std::string before = stored();
  const std::string released_list = read_file(folder / "finished/candidates.txt");
  const auto count_events = [&] {
    const std::string json = read_file(folder / "finished/pulses.json");
    return std::stoi(json.substr(json.find(':', json.find("\"events\"")) + 1));
  };
  const int released_events = count_events();
  for (const char* name : {"candidates.txt", "pulses.json", "folds"}) {
    fs::remove_all(folder / "finished" / name);
  }
  const Outcome outcome = run_ok(folder, search_into("finished"));
  CHECK_HAS(outcome.err, "is listed from what that found");
  CHECK_FALSE(contains(outcome.err, "warning"));
  CHECK(stored() == before);
  CHECK(released_events > 0);
  CHECK(count_events() == released_events);
  CHECK_HAS(read_file(folder / "finished/report.html"), "folds/obs_DM40.00_ACCEL_Cand_1.pfd");
  // Without folds, and by the rules of that release, the list is the one that it made.
  run_ok(folder, search_into("finished", "0") + words_of("--strict-low-dm"));
  CHECK(read_file(folder / "finished/candidates.txt") == released_list);

  Words other = search_into("finished");
  other.insert(other.end(), {"-numharm", "4"});
  CHECK_HAS(run(folder, other).err, "accel numharm was '8', and is now '4'");
}

TEST_CASE("an unfinished search of the first release is searched again, and keeps its passes") {
  const ScratchFolder folder;
  if (copy_first_release(folder)) {
    const auto passes = [&] {
      return std::distance(fs::directory_iterator(folder / "unfinished/passes"), {});
    };
    const auto before = passes();
    CHECK_HAS(run_ok(folder, search_into("unfinished")).err, "so it is searched again");
    CHECK(passes() == before);
    CHECK_HAS(read_file(folder / "unfinished/candidates.txt"), "obs_DM40.00_ACCEL_20:1 ");
    CHECK_HAS(run_ok(folder, search_into("unfinished")).err, "resuming: 90 of 90");
  }
}

TEST_CASE("the first release's plan, searches, lists and pulses are read") {
  const ScratchFolder folder;
  if (!copy_first_release(folder)) {
    return;
  }
  CHECK_HAS(run_ok(folder, {"psrsearch", "obs.fil", "--plan", "plan.json", "--dry-run"}).out,
            "90 of 90");
  const Outcome sifted =
      run_ok(folder, {"sift", "steps/obs_DM38.00_ACCEL_20", "steps/obs_DM40.00_ACCEL_20",
                      "steps/obs_DM42.00_ACCEL_20"});
  CHECK(sifted.out == read_file(folder / "steps/sifted.txt"));
  CHECK_FALSE(contains(sifted.err, "using the text"));
  for (const char* list : {"steps/sifted.json", "steps/sifted.txt", "finished/candidates.json",
                           "finished/candidates.txt"}) {
    CHECK_HAS(run_ok(folder,
                     {"prepfold", "--plots", "none", "--top", "1", "--candidates", list, "obs.fil"})
                  .out,
              " 12.30");
  }
  run_ok(folder, {"single_pulse_search", "-p", "-o", "again", "steps/obs_DM38.00.singlepulse",
                  "steps/obs_DM40.00.singlepulse", "steps/obs_DM42.00.singlepulse"});
  CHECK_HAS(read_file(folder / "again_singlepulse.txt"), "40.00");
  run_ok(folder, {"dedisp", "-nobary", "-mask", "finished/mask/beam_rfifind.mask", "--plan",
                  "plan.json", "-o", "masked", "obs.fil"});
}

}  // namespace stretto::test
