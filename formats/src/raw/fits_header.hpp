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
  Index repeat = 0;    ///< The number of elements in each table row.
  Index offset = 0;    ///< In bytes, from the start of a row.
  double zero = 0.0;   ///< TZERO.
  double scale = 1.0;  ///< TSCAL.
};

/// Reads one header at a time, starting with the primary one. It reads no data, because cfitsio
/// does that through one small buffer that threads cannot share. Each instance holds a global lock,
/// so a thread that makes two deadlocks. Throws InputError.
class FitsHeader {
 public:
  /// `input` must start as a FITS file does, and must outlive this.
  explicit FitsHeader(const InputFile& input);
  ~FitsHeader();

  /// Moves to a binary table, or returns false if the file has none of that name.
  bool move_to_table(const char* name);

  /// Empty if the key is absent, blank, or the template's placeholder, "*". If a key is repeated,
  /// its first card is used.
  std::string text(const char* key) const;
  /// Accepts quoted numbers too. Returns nullopt unless the value is a finite number.
  std::optional<double> number(const char* key) const;

  /// Returns nullopt if the column is absent or has no elements.
  std::optional<FitsColumn> column(const char* name) const;
  /// Where the table's first row starts in the file.
  Index data_offset() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stretto
