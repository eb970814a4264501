// What psrbench reports and saves. Nothing here depends on how long anything takes.
#include <doctest/doctest.h>

#include "support/process.hpp"

namespace stretto::test {
namespace {

Outcome run_tuned(const ScratchFolder& folder, const std::string& tool, const Words& arguments) {
  return run(folder, Words{"/usr/bin/env", "STRETTO_TUNING_DIR=" + (folder / "tuning").string(),
                           tool_path(tool)} +
                         arguments);
}

TEST_CASE("psrbench: a row for each workload, in the table and the JSON, and no files left") {
  const ScratchFolder folder;
  const Words names = {"dedisp-paper",
                       "dedisp-survey-host",
                       "dedisp-survey-clean",
                       "plane",
                       "accel",
                       "jerk",
                       "resample",
                       "orbit",
                       "accel-process",
                       "fft",
                       "accel-coherent",
                       "slow"};
  const Words command =
      Words{"psrbench", "--shrink", "1024", "--runs", "1", "--scratch", ".", "--json", "out.json"} +
      names;
  const Outcome outcome = run_ok(folder, command);

  const std::string json = read_file(folder / "out.json");
  CHECK(contains(outcome.out, "shrunk to 1/1024"));
  CHECK(contains(json, R"("format": "stretto-benchmark")"));
  for (const std::string& name : names) {
    INFO(name);
    CHECK(contains(outcome.out, "\n" + name + " "));
    CHECK(contains(json, R"("workload": ")" + name + '"'));
  }
  CHECK(folder.names() == Words{"out.json"});
}

TEST_CASE("psrbench: a beam's binaries are found, and its time is given by stage") {
  const ScratchFolder folder;
  const Outcome outcome =
      run_ok(folder, {"psrbench", "beam", "--shrink", "65536", "--runs", "1", "--scratch", "."});
  for (const char* part :
       {"bare", "with single pulses", "cleaned, barycentred, folded", "dedisperse"}) {
    CHECK(contains(outcome.out, part));
  }
  CHECK(folder.names().empty());
}

TEST_CASE("psrbench: a survey's beam gives its pulsars among interference, and an estimate") {
  const ScratchFolder folder;
  const Outcome outcome =
      run_ok(folder, {"psrbench", "cluster", "--shrink", "1024", "--runs", "1", "--scratch", "."});
  CHECK(contains(outcome.out, "\ncluster "));
  CHECK(contains(outcome.out, "estimate"));
  CHECK(folder.names().empty());
}

TEST_CASE("psrbench: a program that does not find the pulsar gets no time") {
  const ScratchFolder folder;
  std::filesystem::create_directory(folder / "peer");
  // It searches a range that the pulsar is not in.
  write_file(folder / "peer/accelsearch", "#!/bin/sh\nexec '" + tool_path("accelsearch").string() +
                                              "' --backend cpu -fhi 20 \"$@\"\n");
  std::filesystem::permissions(folder / "peer/accelsearch", std::filesystem::perms::owner_all);
  const Outcome outcome =
      run(folder, {"psrbench", "accel-cpu", "--shrink", "1024", "--runs", "1", "--presto", "peer"});
  CHECK(outcome.status == 5);
  CHECK(contains(outcome.err, "accel-cpu: internal error: wrong result: no candidate at r ="));
  CHECK(!contains(outcome.out, "PRESTO"));
}

TEST_CASE("psrbench: an unknown workload is refused") {
  const Outcome outcome = run(ScratchFolder(), {"psrbench", "plain"});
  CHECK(outcome.status == 2);
  CHECK(contains(outcome.err, "no workload 'plain'"));
}

TEST_CASE("psrbench: tools take up a saved tuning, and pass over one that is stale or damaged") {
  const ScratchFolder folder;
  REQUIRE(run_tuned(folder, "psrbench", {"--tune", "--shrink", "1024", "--runs", "1"}).status == 0);
  const std::filesystem::path path = *std::filesystem::directory_iterator(folder / "tuning");
  const std::string saved = read_file(path);
  run_ok(folder, {"fakepsr", "-nsamp", "8192", "-period", "0.01", "-o", "x.dat"});
  const auto search = [&] { return run_tuned(folder, "accelsearch", {"-zmax", "10", "x.dat"}); };

  const Outcome tuned = search();
  CHECK(tuned.status == 0);
  CHECK(!contains(tuned.err, "tuning"));

  const auto replaced = [&](const std::string& from, const std::string& to) {
    return std::string(saved).replace(saved.find(from), from.size(), to);
  };
  for (const std::string& text : {saved.substr(0, saved.size() / 2), std::string(),
                                  replaced(R"("stretto": ")", R"("stretto": "older )"),
                                  replaced(R"("device": ")", R"("device": "another )"),
                                  replaced(R"("version": 1)", R"("version": 99)")}) {
    INFO(text);
    write_file(path, text);
    const Outcome outcome = search();
    CHECK(outcome.status == 0);
    CHECK(contains(outcome.err, path.string()));
    CHECK(contains(outcome.err, "using the default tuning"));
    CHECK(outcome.out == tuned.out);
  }
}

}  // namespace
}  // namespace stretto::test
