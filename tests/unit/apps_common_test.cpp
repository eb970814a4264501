#include <doctest/doctest.h>

#include "common/cli/command_line.hpp"
#include "library/host/host_limits.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"
#include "support/words.hpp"

namespace stretto::test {
namespace {

/// A command line with one option of each kind.
struct Sample {
  int zmax = 200;
  std::optional<double> dm;
  bool quiet = false;
  std::string root;
  std::string method = "fused";
  Words files;
  CommandLine command_line{"sample", "A sample"};
  std::optional<std::string> answer;

  explicit Sample(const Words& arguments) {
    command_line.option("zmax", zmax, {0, 1200}, "The drift");
    command_line.option("dm", dm, {-10, 10}, "The DM");
    command_line.flag("quiet", quiet, "Less talk");
    command_line.option("o", root, "The root");
    command_line.choice("method", method, {"fused", "cufft"}, "The method");
    command_line.refuse({"xwin"}, "there are no plots");
    command_line.operands("FILE", files, "The inputs");
    answer = command_line.parse(arguments);
  }
};

std::string refusal(const Words& arguments) {
  return message_of<UsageError>([&] { const Sample sample(arguments); });
}

TEST_CASE("command line: each spelling of an option, anywhere on the line") {
  for (const Words& arguments : {Words{"-zmax", "50", "a", "b"}, Words{"a", "--zmax", "50", "b"},
                                 Words{"a", "b", "--zmax=50"}, Words{"-zmax=050", "a", "b"},
                                 Words{"-zmax", "8", "a", "b", "-zmax", "50"}}) {
    const Sample sample(arguments);
    CHECK(sample.zmax == 50);
    CHECK(sample.files == Words{"a", "b"});
    CHECK(sample.command_line.given("zmax"));
    CHECK(!sample.command_line.given("dm"));
    CHECK(!sample.dm);
    CHECK(!sample.answer);
  }
}

TEST_CASE("command line: values and operands are taken literally") {
  for (const char* root : {"-quiet", "--zmax", "a=b", "[a,b]", "a b", "--", "", "{}"}) {
    const Sample sample({"-o", root, "-dm", "-2.5", "[c,d]", "--", "-quiet"});
    CHECK(sample.root == root);
    CHECK(sample.dm == -2.5);
    CHECK(sample.files == Words{"[c,d]", "-quiet"});
    CHECK(!sample.quiet);
  }
}

TEST_CASE("command line: mistakes name the option and the cause") {
  CHECK_HAS(refusal({"-zmx", "1"}), "unknown option -zmx");
  CHECK_HAS(refusal({"-zmax"}), "-zmax needs a value");
  CHECK_HAS(refusal({"-zmax", "1.5"}), "-zmax: '1.5' is not a whole number");
  CHECK_HAS(refusal({"-zmax", "1201"}), "outside 0 to 1200");
  CHECK_HAS(refusal({"-dm", "nan"}), "-dm: 'nan' is not a number");
  CHECK_HAS(refusal({"--quiet=1"}), "takes no value");
  CHECK_HAS(refusal({"-method", "x"}), "not one of fused, cufft");
  CHECK_HAS(refusal({"-xwin"}), "there are no plots");
}

TEST_CASE("command line: help shows the defaults, and version the tool") {
  CHECK_HAS(Sample({"-h"}).answer.value_or(""), "The drift [200]");
  CHECK_HAS(Sample({"--version"}).answer.value_or(""), "sample (Stretto) ");
}

TEST_CASE("command line: sizes are in powers of 1024") {
  CHECK(parse_bytes("100") == 100);
  CHECK(parse_bytes("2k") == 2048);
  CHECK(parse_bytes("512MB") == 512 * kMebibyte);
  CHECK(parse_bytes("1.5GiB") == 1536 * kMebibyte);
  CHECK(parse_bytes("1 T") == 1024 * kGibibyte);
  for (const char* text : {"", "G", "B", "0", "-1G", "1X", "1GG", "1e30", "nan"}) {
    CHECK_HAS(message_of<UsageError>([&] { parse_bytes(text); }), "is not a size");
  }
}

CgroupLimits limits_of(const std::string& membership,
                       const std::vector<std::pair<std::string, std::string>>& files) {
  const ScratchFolder folder;
  write_file(folder / "membership", membership);
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((folder / name).parent_path());
    write_file(folder / name, text + '\n');
  }
  return read_cgroup_limits(folder / "membership", folder.path());
}

TEST_CASE("cgroups: the tightest limit of a group and its ancestors holds") {
  const CgroupLimits second = limits_of("0::/job/step\n", {{"job/memory.max", "1000"},
                                                           {"job/cpu.max", "400000 100000"},
                                                           {"job/step/memory.max", "max"},
                                                           {"job/step/cpu.max", "75000 50000"},
                                                           {"other/memory.max", "5"}});
  CHECK(second.memory_bytes == 1000);
  CHECK(second.processors == 1.5);

  const CgroupLimits first = limits_of("5:memory:/job\n4:cpu,cpuacct:/job\n3:pids:/job\n",
                                       {{"memory/memory.limit_in_bytes", "9223372036854771712"},
                                        {"memory/job/memory.limit_in_bytes", "4096"},
                                        {"cpu,cpuacct/cpu.cfs_quota_us", "-1"},
                                        {"cpu,cpuacct/job/cpu.cfs_quota_us", "300000"},
                                        {"cpu,cpuacct/job/cpu.cfs_period_us", "100000"}});
  CHECK(first.memory_bytes == 4096);
  CHECK(first.processors == 3.0);
}

TEST_CASE("cgroups: a container sees its limit at the root, and no limit is none") {
  CHECK(limits_of("0::/not/mounted\n", {{"memory.max", "77"}}).memory_bytes == 77);
  const CgroupLimits none = limits_of("nonsense\n0::/\n", {{"cpu.max", "max 100000"}});
  CHECK(!none.memory_bytes);
  CHECK(!none.processors);
}

}  // namespace
}  // namespace stretto::test
