// psrdiff: says whether two results are the same, and where they are not.
#include "psrdiff/differ.hpp"

namespace stretto {
namespace {

// The exit codes are those of diff(1).
constexpr int kSame = 0;
constexpr int kDifferent = 1;
constexpr int kTrouble = 2;

bool are_same(Tool& tool) {
  std::vector<std::string> operands;
  std::string standard = "backends";
  DiffSettings settings;
  CommandLine& line = tool.command_line();
  line.operands("PATH", operands, "Two files or folders: the reference A, then B");
  line.choice("standard", standard, {"identical", "backends", "presto"},
              "How close counts as the same; for presto, A is PRESTO's");
  line.option("sigma", settings.threshold, {0, 1e9},
              "Let candidates differ at and below this [the searches' threshold, or 2]");
  line.flag("verbose", settings.verbose, "Describe every pair of files, and every discrepancy");
  tool.parse();

  if (operands.size() != 2) {
    throw UsageError("give two files or two folders; see --help");
  }
  settings.standard = standard == "identical" ? Standard::identical
                      : standard == "presto"  ? Standard::against_presto
                                              : Standard::across_backends;
  if (settings.standard == Standard::identical && settings.threshold) {
    throw UsageError("-sigma has no meaning with --standard identical");
  }
  return Differ(tool, settings).compare(operands[0], operands[1]);
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  using namespace stretto;
  bool same = true;
  const int status = Tool::main(argc, argv, "psrdiff", "Compare two results of a pulsar search",
                                [&same](Tool& tool) { same = are_same(tool); });
  if (status != kExitSuccess) {
    return kTrouble;
  }
  return same ? kSame : kDifferent;
}
