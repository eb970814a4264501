// What a file of any of Stretto's formats holds, for people and for scripts.
#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "stretto/base/monitor.hpp"
#include "stretto/formats/raw/raw_data.hpp"

namespace stretto {

/// One line of the text and one member of the JSON. An empty label or key leaves that one out.
struct Fact {
  using Value = std::variant<std::string, bool, Index, double, std::vector<Range>>;

  std::string label;  ///< PRESTO's, where it has one.
  std::string key;
  Value value;
};

struct FileReport {
  std::vector<Path> paths;  ///< Several only for an observation in many files.
  std::string kind;         ///< The format's name in the JSON.
  std::string title;        ///< Its name in the text.
  std::vector<Fact> facts;
  std::vector<std::string> oddities;  ///< Each is "file: what was found, and how it is read".
  std::string error;                  ///< Why the file was refused. Then only the paths are set.
};

struct ReportOptions {
  RawOverrides overrides;
  bool check = false;  ///< Read all the samples, and add what they show.
  /// Receives the fraction of a check that is done.
  Monitor::ProgressHandler on_progress = [](double) {};
};

/// Both throw InputError. The second takes the files as one observation.
FileReport report_file(const Path& path, const ReportOptions& options);
FileReport report_raw_data(const std::vector<Path>& paths, const ReportOptions& options);

/// `number` counts the reports from 1. The oddities are included if `checked`.
std::string format_report(const FileReport& report, Index number, bool checked);
std::string format_reports_json(std::span<const FileReport> reports);

}  // namespace stretto
