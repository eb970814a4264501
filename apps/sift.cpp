// sift: merges the candidates of many DMs into one list, and rejects the false ones.
#include <fmt/format.h>

#include <optional>
#include <system_error>

#include "common/cli/compute.hpp"
#include "common/options/sift_options.hpp"
#include "sift/searches.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "stretto/formats/inspect/file_kind.hpp"

namespace stretto {
namespace {

/// `sift --json *_ACCEL_0`, with the name forgotten, must not replace the first input.
OutputFile open_json(const Path& path) {
  std::error_code absent;
  if (std::filesystem::file_size(path, absent) > 0 && !absent &&
      kind_of(path) != FileKind::sift_json) {
    throw OutputError(path, "exists and is not sift's JSON, so --json will not replace it");
  }
  return OutputFile(path);
}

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
    json.emplace(open_json(json_path));
  }
  Monitor& monitor = tool.monitor();
  const Searches searches =
      monitor.time("read", [&] { return read_searches(tool, !listed_dms_only, threads); });
  if (searches.series.empty()) {
    return;  // Every input has been reported, and an empty list would pass for a result.
  }
  const SiftResult result = monitor.time("sift", [&] { return sift(searches.series, settings); });

  const std::vector<CandidateNotes> notes = label_known(known, searches.series, result);
  const SiftRecord record = {searches.files, searches.series, settings, result, notes};
  if (json) {
    json->write(format_sift_json(record, tool.provenance()));
    json->commit();
  }
  tool.console().print(format_sifted_list(record));
  if (line.given("min-num-dms") && settings.min_hits > std::ssize(result.trial_dms)) {
    tool.console().warn(fmt::format("--min-num-dms is lowered to {}, the number of DMs searched",
                                    result.trial_dms.size()));
  }
  tool.console().note(summarise(result));
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "sift",
                             "Merge candidates across DMs and reject the false ones", stretto::run);
}
