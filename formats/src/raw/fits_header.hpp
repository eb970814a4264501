// The headers of a FITS file, through cfitsio.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "stretto/formats/base/file.hpp"

namespace stretto {

/// A column of fixed width in a binary table.
struct FitsColumn {
  char form = 'B';     ///< The letter of its TFORM: X, B, I, J, E, D and so on.
  Index repeat = 0;    ///< Elements in a row.
  Index offset = 0;    ///< In bytes, from the start of a row.
  double zero = 0.0;   ///< TZERO.
  double scale = 1.0;  ///< TSCAL.
};

/// Looks at one header at a time, starting with the primary one. It reads no data: cfitsio does
/// that through one small buffer that threads cannot share. Only one exists at a time: a second
/// waits, so a thread must not make two. Throws InputError.
class FitsHeader {
 public:
  /// `input` must start as a FITS file does, and must outlive this.
  explicit FitsHeader(const InputFile& input);
  ~FitsHeader();

  /// Moves to a binary table, or returns false if the file has none of that name.
  bool move_to_table(const char* name);

  /// Empty if the key is absent, blank, or the template's placeholder, "*". Of a key that is
  /// repeated, the first card counts.
  std::string text(const char* key) const;
  /// Quoted numbers count. There is none if the key's value is not a finite number.
  std::optional<double> number(const char* key) const;

  /// There is none if it is absent or has no elements.
  std::optional<FitsColumn> column(const char* name) const;
  /// Where the table's first row starts in the file.
  Index data_offset() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stretto
