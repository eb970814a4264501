// sift: merges the candidates of many DMs into one list, and rejects the false ones.
#include <fmt/format.h>

#include <optional>

#include "common/cli/compute.hpp"
#include "common/options/sift_options.hpp"
#include "sift/searches.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"

namespace stretto {
namespace {

void run(Tool& tool) {
  std::string json_path;
  bool listed_dms_only = false;
  int threads = 1;
  CommandLine& line = tool.command_line();
  tool.declare_inputs("ACCEL files, PRESTO's or ours, and .inf files of other DMs searched");
  line.file("json", json_path, "Write the candidates, and the reason for each rejection, here");
  line.flag("listed-dms-only", listed_dms_only,
            "Do not look for .inf files beside PRESTO's ACCEL files");
  declare_threads(line, threads);
  SiftOptions options(tool);
  tool.parse();

  const SiftSettings settings = options.settings();
  const KnownPulsars known = options.known_pulsars();
  std::optional<OutputFile> json;
  if (!json_path.empty()) {
    json.emplace(json_path, FileKind::sift_json);
  }
  Monitor& monitor = tool.monitor();
  CandidateList list =
      monitor.time("read", [&] { return read_searches(tool, !listed_dms_only, threads); });
  if (list.searches.empty()) {
    return;  // Every input failed and was reported. An empty list would look like a real result.
  }
  monitor.time("sift", [&] { sift(list, settings); });

  label_known(known, list);
  if (json) {
    json->write(format_sift_json(list, tool.provenance()));
    json->commit();
  }
  tool.console().print(format_sifted_list(list));
  if (const Index dms = std::ssize(list.trial_dms());
      line.given("min-num-dms") && settings.min_hits > dms) {
    tool.console().warn(
        fmt::format("--min-num-dms is lowered to {}, the number of DMs searched", dms));
  }
  tool.console().note(summarise(list));
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "sift",
                             "Merge candidates across DMs and reject the false ones", stretto::run);
}
