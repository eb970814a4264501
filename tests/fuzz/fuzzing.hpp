// What the fuzz targets share. Whatever its input, a parser may throw InputError and nothing else,
// and what it accepts must keep the promises of its header.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>

#include "stretto/base/error.hpp"
#include "stretto/fold/fold_stages.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto::fuzz {

inline const WarningHandler ignore_warnings = [](const std::string&) {};

/// Calls `parse` with the input as text. Any other exception ends the process, as a finding.
template <class Parse>
int try_input(const std::uint8_t* data, std::size_t size, Parse parse) {
  try {
    parse(std::string_view(reinterpret_cast<const char*>(data), size));
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}

/// For readers that want a file: puts `bytes` under `name` in a folder of this process's own.
inline Path as_file(const std::string& name, std::string_view bytes) {
  struct FoldAccumulator {
    std::string path = std::filesystem::temp_directory_path() / "stretto-fuzz-XXXXXX";
    FoldAccumulator() {
      require(::mkdtemp(path.data()) != nullptr, "a scratch folder can be made");
    }
    ~FoldAccumulator() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
  };
  static const FoldAccumulator folder;
  Path path = Path(folder.path) / name;
  ::unlink(path.c_str());  // Some file systems flush a file that is truncated and written again.
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

}  // namespace stretto::fuzz
