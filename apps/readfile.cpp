// readfile: describes and checks a file of any of Stretto's formats.
#include <algorithm>
#include <vector>

#include "common/cli/tool.hpp"
#include "common/options/raw_options.hpp"
#include "stretto/formats/inspect/file_report.hpp"

namespace stretto {
namespace {

struct Options {
  bool json = false;
  bool check = false;
  bool join = false;
};

void declare(CommandLine& command_line, Options& options) {
  command_line.flag("json", options.json, "Print one JSON document instead of text");
  command_line.flag("check", options.check, "Read all the samples, and list what is odd");
  command_line.flag("join", options.join, "Take the files as one observation, as dedisp does");
  command_line.refuse(
      {"page",     "byte",    "b",     "float",    "f",   "double",  "d",     "fcomplex", "fc",
       "dcomplex", "dc",      "short", "s",        "int", "i",       "long",  "l",        "rzwcand",
       "rzw",      "bincand", "bin",   "position", "pos", "fortran", "index", "nph"},
      "files are described, not listed value by value; od(1) does that");
  command_line.refuse({"pkmb", "bcpm", "wapp", "spigot"},
                      "the only raw formats read are SIGPROC and PSRFITS");
}

/// If a file cannot be read, prints the error and returns a report that holds it, so that the other
/// files are still described.
FileReport report_or_refuse(Tool& tool, const std::vector<Path>& paths,
                            const ReportOptions& options) {
  try {
    return paths.size() == 1 ? report_file(paths.front(), options)
                             : report_raw_data(paths, options);
  } catch (const InputError& error) {
    tool.report(std::current_exception(), paths.front());
    FileReport refusal;
    refusal.paths = paths;
    refusal.error = error.what();
    return refusal;
  }
}

void run(Tool& tool) {
  Options options;
  tool.declare_inputs("Raw data, time series, spectra, .inf files or candidate files");
  declare(tool.command_line(), options);
  const RawOptions raw_options(tool.command_line());
  tool.parse();

  Console& console = tool.console();
  const ReportOptions report_options{raw_options.overrides(), options.check,
                                     [&console](double done) { console.progress(done); }};
  std::vector<FileReport> reports;
  const auto describe = [&](const std::vector<Path>& paths) {
    const FileReport& report = reports.emplace_back(report_or_refuse(tool, paths, report_options));
    if (options.json || !report.error.empty()) {
      return;
    }
    if (!options.check) {
      std::ranges::for_each(report.oddities, console.warning_handler());
    }
    console.print(format_report(report, std::ssize(reports), options.check));
  };
  if (options.join) {
    describe(tool.inputs());
  } else {
    for (const Path& path : tool.inputs()) {
      describe({path});
    }
  }
  if (options.json) {
    console.print(format_reports_json(reports));
  }
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "readfile",
                             "Describe and check raw data, series, spectra and candidate files.",
                             stretto::run);
}
