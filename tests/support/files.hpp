// Scratch folders, whole-file access and the optional telescope data.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stretto::test {

/// A new, empty folder that is removed with all it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  /// The sorted names of its entries, including hidden files.
  std::vector<std::string> names() const;

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

std::vector<float> read_floats(const std::filesystem::path& path);
void write_floats(const std::filesystem::path& path, const std::vector<float>& values);

/// Returns the folder named by STRETTO_TEST_DATA, which holds data/ and awkward/. If there is none,
/// it reports the test case as skipped.
std::optional<std::filesystem::path> test_data_or_skip();

}  // namespace stretto::test
