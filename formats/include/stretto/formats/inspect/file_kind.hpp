#pragma once

#include "stretto/formats/base/file.hpp"

namespace stretto {

/// The files that the steps of a search hand on to each other.
enum class FileKind {
  unknown,
  time_series,
  spectrum,
  inf,
  accel_text,
  cand,
  txtcand,
  accel_json,
  sifted_list,
  sift_json,
};

/// By suffix for the formats that have one, and otherwise by how the file begins. Throws InputError
/// if that cannot be read.
FileKind kind_of(const Path& path);

}  // namespace stretto
