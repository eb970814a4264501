// psrsurvey: keeps the results of many beams in one file, and makes one list of them.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <system_error>
#include <utility>

#include "psrsurvey/exports.hpp"
#include "psrsurvey/tables.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/survey/label_file.hpp"

namespace stretto {
namespace {

using Access = SurveyDatabase::Access;

class Psrsurvey {
 public:
  explicit Psrsurvey(Tool& tool) : tool_(tool), console_(tool.console()), selection_(tool) {
    CommandLine& line = tool.command_line();
    line.operands("ARGUMENT", operands_,
                  "A command, the database, and then the command's own: add DB FOLDER..., remove "
                  "DB FOLDER..., status DB, list DB, view DB, export DB or label DB FILE...");
    line.section("Input and output");
    line.file("list", folder_list_,
              "For add and remove: take folders from this file too, one to a line");
    line.flag("csv", is_csv_, "For list and status: print a table for spreadsheets");
    line.flag("missed", lists_missed_, "For list: give only the known pulsars that were not found");
    line.file("o", output_, "For view and export: the folder to write");
  }

  void run() {
    const std::string command = operands_.empty() ? "" : operands_.front();
    if (command == "add" || command == "remove") {
      check(command, true, {"list"});
      command == "add" ? add() : remove();
    } else if (command == "label") {
      check(command, true, {});
      label();
    } else if (command == "status") {
      check(command, false, {"csv"});
      console_.print(format_status(SurveyDatabase(database(), Access::read).beams(), is_csv_));
    } else if (command == "list") {
      check(command, false, {"csv", "missed", kSelection});
      list();
    } else if (command == "view" || command == "export") {
      check(command, false, {"o", kSelection});
      write_folder(command == "view");
    } else {
      throw UsageError(
          "give a command: add, remove, status, list, view, export or label; see --help");
    }
  }

 private:
  static constexpr const char* kSelection = "the options of a selection";

  Path database() const { return operands_[1]; }

  void check(const std::string& command, bool takes_files,
             const std::set<std::string>& options) const {
    if (operands_.size() < 2 || database().empty()) {
      throw UsageError(fmt::format("{} needs the database", command));
    }
    if (takes_files != (operands_.size() > 2 || !folder_list_.empty())) {
      throw UsageError(fmt::format("{} takes {} after the database", command,
                                   !takes_files         ? "only options"
                                   : command == "label" ? "a file"
                                                        : "folders"));
    }
    std::vector<std::string> others = {"list", "csv", "missed", "o"};
    if (!options.contains(kSelection)) {
      others.insert(others.end(), SelectionOptions::kNames.begin(), SelectionOptions::kNames.end());
    }
    for (const std::string& name : others) {
      if (tool_.command_line().given(name) && !options.contains(name)) {
        throw UsageError(fmt::format("--{} does not go with {}", name, command));
      }
    }
  }

  std::vector<Path> files() const {
    std::vector<Path> paths(operands_.begin() + 2, operands_.end());
    if (!folder_list_.empty()) {
      std::ranges::move(read_path_list(folder_list_), std::back_inserter(paths));
    }
    if (std::ranges::count(paths, Path()) > 0) {
      throw UsageError("a name is empty");
    }
    return paths;
  }

  /// A pattern such as results/* also matches files, and the folders of slurm_submit.sh and of
  /// view.
  static bool is_no_beam(const Path& path) {
    const Path name = (path / "x").parent_path().filename();
    std::error_code unreadable;
    return is_present(path) && !is_present(path / "search.json") &&
           (!std::filesystem::is_directory(path, unreadable) || name == "logs" || name == "jobs" ||
            is_present(path / "plots"));
  }

  void add() {
    using Clock = std::chrono::steady_clock;
    const std::vector<Path> folders = files();
    SurveyDatabase survey(database(), Access::create);
    Index taken = 0;
    Index unchanged = 0;
    Clock::time_point committed = Clock::now();
    for (const Path& folder : folders) {
      tool_.monitor().advance(1.0 / static_cast<double>(folders.size()));
      if (is_no_beam(folder)) {
        console_.note(printable(folder.native()) + ": is not a beam's folder, and is passed over");
        continue;
      }
      // The fingerprint is taken first, so that a folder which changes meanwhile is read again.
      const std::string fingerprint = fingerprint_of(folder);
      if (survey.stored_fingerprint(folder) == fingerprint) {
        ++unchanged;
        continue;
      }
      const BeamFolder found = read_beam_folder(folder);
      const bool is_finished = found.beam.state == BeamState::finished;
      if (!is_finished) {
        console_.warn(fmt::format("{}: is {}: {}", printable(folder.native()),
                                  name_of(found.beam.state), found.beam.problem));
      }
      // What went wrong may pass, so such a beam is always read again.
      survey.store(found, is_finished ? fingerprint : fmt::format("unfinished {}", fingerprint));
      ++taken;
      if (Clock::now() - committed > std::chrono::seconds(2)) {
        survey.commit();
        committed = Clock::now();
      }
    }
    survey.commit();
    console_.print(fmt::format("{} beams were read, and {} are unchanged\n", taken, unchanged));
  }

  void remove() {
    SurveyDatabase survey(database(), Access::write);
    for (const Path& folder : files()) {
      if (!survey.remove(folder)) {
        throw InputError(folder, "is not in the survey, so nothing is removed");
      }
    }
    survey.commit();
  }

  /// CandyJar writes UNCAT for all that its user has not looked at, so that undoes no label.
  void label() {
    std::vector<SurveyLabel> labels;
    for (const Path& file : files()) {
      std::ranges::move(parse_labels(read_text(file, 256 * kMebibyte), file),
                        std::back_inserter(labels));
    }
    std::erase_if(labels, [](const SurveyLabel& one) { return one.label == "UNCAT"; });
    SurveyDatabase survey(database(), Access::write);
    survey.add_labels(labels);
    const auto unmatched =
        std::ranges::count(find_labelled(survey.load(), labels), std::vector<int>());
    survey.commit();
    if (unmatched > 0) {
      console_.warn(
          fmt::format("{} of the labels match no signal of this survey; they are kept, and "
                      "apply if one is added",
                      unmatched));
    }
    console_.print(fmt::format("{} labels were taken\n", labels.size()));
  }

  /// The database is closed before anything is printed, so a slow pipe holds up no writer.
  void list() {
    if (lists_missed_ && !tool_.command_line().given("known")) {
      throw UsageError("--missed needs --known");
    }
    std::vector<std::string> lines;
    {
      const SurveyDatabase survey(database(), Access::read);
      const Selection selection = selection_.select(survey, {});
      if (!lists_missed_) {
        lines = is_csv_ ? format_csv_list(survey, selection) : format_text_list(selection);
      }
      if (lists_missed_ || (!is_csv_ && !selection.missed.empty())) {
        lines.emplace_back(lists_missed_ ? "" : "\n");
        lines.push_back(format_missed(selection, is_csv_));
      }
    }
    std::string piece;
    for (const std::string& line : lines) {
      if (piece += line; std::ssize(piece) > kMebibyte || &line == &lines.back()) {
        console_.print(std::exchange(piece, {}));
      }
    }
  }

  void write_folder(bool is_view) {
    constexpr Index kDefaultTop = 1000;
    if (output_.empty()) {
      throw UsageError("-o is required: the folder to write");
    }
    const SurveyDatabase survey(database(), Access::read);
    const Selection selection = selection_.select(survey, kDefaultTop);
    const SurveyOutput output{survey, selection, database(), output_, console_.warning_handler()};
    console_.print(is_view ? write_view(output) : write_export(output));
  }

  Tool& tool_;
  Console& console_;
  SelectionOptions selection_;
  std::vector<std::string> operands_;
  std::string folder_list_;
  std::string output_;
  bool is_csv_ = false;
  bool lists_missed_ = false;
};

void run(Tool& tool) {
  Psrsurvey psrsurvey(tool);
  tool.parse();
  psrsurvey.run();
}

}  // namespace
}  // namespace stretto

int main(int argc, char** argv) {
  return stretto::Tool::main(argc, argv, "psrsurvey",
                             "Make one list from the beams of a survey, and view and label it.",
                             stretto::run);
}
