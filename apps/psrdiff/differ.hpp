#pragma once

#include <optional>
#include <string>

#include "common/cli/tool.hpp"
#include "psrdiff/listing.hpp"

namespace stretto {

struct DiffSettings {
  Standard standard = Standard::across_backends;
  std::optional<double> threshold;  ///< In place of the one that the files record.
  bool verbose = false;
};

/// Compares files and folders, and prints where they differ.
class Differ {
 public:
  Differ(Tool& tool, const DiffSettings& settings) : tool_(tool), settings_(settings) {}

  /// Two files, two folders, or a file and the folder that has its namesake. Returns whether they
  /// are the same. A file in a folder that cannot be compared is reported to the tool.
  bool compare(const Path& a, const Path& b);

 private:
  void compare_folders(const Path& a, const Path& b);
  void compare_namesakes(const Path& a, const Path& b);
  void compare_files(const Path& a, const Path& b);
  void compare_samples(const Path& a, const Path& b, Domain domain);
  Agreement compare_listings(const std::string& title, const Listing& a, const Listing& b);
  void judge_all_candidates();

  /// Prints the details under the title if they differ, or if the user wants them anyway.
  void conclude(const std::string& title, bool same, const std::string& details);

  Tool& tool_;
  DiffSettings settings_;
  bool same_ = true;
  Index compared_ = 0;
  Index passed_over_ = 0;
  // Of the ACCEL texts alone, so that no candidate counts twice.
  Agreement searches_;
  Index search_count_ = 0;
};

}  // namespace stretto
