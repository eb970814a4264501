// Lists of words, from which tests build their commands.
#pragma once

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

namespace stretto::test {

using Words = std::vector<std::string>;

/// Splits a line at white space.
inline Words words_of(const std::string& line) {
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Returns the sorted paths in `folder` that end in `ending`, or none if the folder does not exist.
inline Words paths_ending(const std::filesystem::path& folder, const std::string& ending) {
  Words paths;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (entry.path().native().ends_with(ending)) {
      paths.push_back(entry.path());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace stretto::test
