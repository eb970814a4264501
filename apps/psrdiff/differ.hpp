#pragma once

#include <optional>
#include <string>

#include "common/cli/tool.hpp"
#include "psrdiff/listing.hpp"

namespace stretto {

struct DiffSettings {
  Standard standard = Standard::across_backends;
  std::optional<double> threshold;  ///< Overrides the sigma threshold that the files record.
  bool verbose = false;
};

/// Compares files and folders, and prints where they differ.
class Differ {
 public:
  Differ(Tool& tool, const DiffSettings& settings) : tool_(tool), settings_(settings) {}

  /// Compares two files, two folders, or a file with the file of the same name in a folder. Returns
  /// whether they agree. If a file inside a folder cannot be compared, the error goes to
  /// Tool::report().
  bool compare(const Path& a, const Path& b);

 private:
  void compare_folders(const Path& a, const Path& b);
  void compare_same_name(const Path& a, const Path& b);
  void compare_files(const Path& a, const Path& b);
  void compare_samples(const Path& a, const Path& b, Domain domain);
  Agreement compare_listings(const std::string& title, const Listing& a, const Listing& b);
  void compare_pooled_candidates();

  /// Records the result of one comparison. Prints the title and details if the files differ, or
  /// with --verbose.
  void conclude(const std::string& title, bool same, const std::string& details);

  Tool& tool_;
  DiffSettings settings_;
  bool same_ = true;
  Index compared_ = 0;
  Index passed_over_ = 0;
  // These totals cover only the ACCEL text files, so that no candidate is counted twice.
  Agreement searches_;
  Index search_count_ = 0;
};

}  // namespace stretto
