// zapbirds: removes known periodic signals from spectra, in place.
#include <unistd.h>

#include <cerrno>
#include <set>
#include <system_error>

#include "common/cli/compute.hpp"
#include "common/options/zap_options.hpp"
#include "common/outputs/series_outputs.hpp"
#include "library/host/backends.hpp"
#include "library/host/host_limits.hpp"
#include "stretto/spectrum/spectrum_filters.hpp"

namespace stretto {
namespace {

namespace fs = std::filesystem;

/// Returns the file to edit: the target if `input` is a symbolic link, and otherwise `input`.
Path edited_path(const Path& input) {
  std::error_code error;
  const Path target = fs::is_symlink(input, error) ? fs::canonical(input, error) : input;
  return error ? input : target;
}

/// Replaces each input atomically, so that the file is always either unchanged or fully zapped.
class InPlaceWriter : public SeriesWriter {
 public:
  InPlaceWriter(Tool& tool, const SeriesFiles& files) : SeriesWriter(tool, files, edited_path) {}

  void finish(Index item) override {
    const Path& input = files().path(item);
    if (!files().was_intact(item)) {
      throw InputError(input, "is damaged, and so is left as it is; make it again with realfft");
    }
    // rename() ignores the permissions of the file that it replaces, so check them here.
    if (::access(input.c_str(), W_OK) != 0) {
      throw OutputError(input, "cannot write: " + std::generic_category().message(errno));
    }
    std::error_code error;
    const fs::perms permissions = fs::status(input, error).permissions();
    output(item).commit_durably();
    if (!error && fs::status(input, error).permissions() != permissions) {
      fs::permissions(input, permissions, error);
    }
    if (error) {
      tool().console().warn(input.string() + ": cannot keep its permissions: " + error.message());
    }
  }
};

/// Returns the inputs that are spectra, and reports the others. A file that is named twice, or
/// through a symbolic link, is zapped once.
std::vector<Path> usable_inputs(Tool& tool) {
  std::vector<Path> usable;
  std::set<Path> edited;
  for (const Path& input : tool.inputs()) {
    tool.attempt([&] {
      check_is_spectrum(input);
      if (edited.insert(entry_name(edited_path(input))).second) {
        usable.push_back(input);
      } else {
        tool.console().note(input.string() + ": given twice, and zapped once");
      }
    });
  }
  return usable;
}

void declare_compatibility(CommandLine& line) {
  line.section("For PRESTO's scripts");
  line.flag("zap", "No effect: zapping is all that this tool does");
  line.flag("constamp", "No effect: zapped bins always get one amplitude");
  line.refuse({"in", "out"}, "birdies cannot be measured interactively; list them for -zapfile");
}

void run(Tool& tool) {
  int threads = 1;
  tool.declare_inputs("Spectra (.fft), which are changed");
  ZapOptions options(tool, "zapfile");
  CatalogueOption catalogue(tool);
  catalogue.declare();
  declare_threads(tool.command_line(), threads);
  declare_compatibility(tool.command_line());
  tool.parse();
  if (!tool.command_line().given("zapfile")) {
    throw UsageError("-zapfile is required");
  }

  const SeriesFiles files(usable_inputs(tool), {}, tool.console().warning_handler());
  const ZapSettings settings = options.settings(catalogue, files);
  InPlaceWriter writer(tool, files);
  // This tool is limited by the disk, so a GPU would only add its start-up time.
  const std::unique_ptr<Backend> backend = open_cpu_backend();
  zap({*backend, tool.monitor(), threads, available_memory_bytes()}, settings, files, writer);
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "zapbirds",
                             "Remove known periodic signals from spectra, in place", stretto::run);
}
