#include "stretto/formats/inspect/file_kind.hpp"

#include <array>
#include <utility>

#include "stretto/formats/accel/accel_text.hpp"
#include "stretto/formats/candidates/accel_json.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"

namespace stretto {
namespace {

/// PRESTO's sifting prints a few lines for each of its candidates' files before the list.
constexpr Index kStartBytes = kMebibyte;

constexpr std::array<std::pair<std::string_view, FileKind>, 5> kSuffixes = {
    {{".dat", FileKind::time_series},
     {".fft", FileKind::spectrum},
     {".inf", FileKind::inf},
     {".cand", FileKind::cand},
     {".txtcand", FileKind::txtcand}}};

bool names_format(std::string_view text, std::string_view format) {
  return text.find(std::string("\"").append(format).append("\"")) != std::string_view::npos;
}

}  // namespace

FileKind kind_of(const Path& path) {
  for (const auto& [suffix, kind] : kSuffixes) {
    if (path.extension() == suffix) {
      return kind;
    }
  }
  const std::string start = InputFile(path).first_bytes(kStartBytes);
  if (is_accel_text(start)) {
    return FileKind::accel_text;
  }
  if (names_format(start, kAccelJsonFormat)) {
    return FileKind::accel_json;
  }
  if (names_format(start, kSiftJsonFormat)) {
    return FileKind::sift_json;
  }
  return is_sifted_list(start) ? FileKind::sifted_list : FileKind::unknown;
}

}  // namespace stretto
