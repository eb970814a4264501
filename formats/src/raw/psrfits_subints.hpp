// What the values at the head of each PSRFITS row say: when it was taken, and how it is scaled.
#pragma once

#include <optional>
#include <vector>

#include "raw/raw_file.hpp"

namespace stretto {

/// Reads an array from one row.
std::vector<double> read_row_array(const InputFile& input, const RawFile& file, Index row,
                                   const RowArray& array);

struct RowScan {
  std::vector<double> centres_s;  ///< [row]: OFFS_SUB, or 0 if that array is empty.
  std::vector<Index> weightless;  ///< The rows in which every weight is 0, ascending.
};

/// Visits `rows` rows, reading a few values from each. It sets the flags of the file's calibration,
/// and stops reading scales and offsets once their flags are settled. Arrays that are empty in
/// `file` are left out.
RowScan scan_rows(const InputFile& input, Index rows, const RowArray& offs_sub, RawFile& file);

/// From the times of the rows' centres, sets the file's runs and its number of spectra, and returns
/// the seconds from the header's start time to the first spectrum. `first_index` is the first row's
/// INDEXVAL, and `valid_spectra` is NSTOT. Throws InputError if the rows are out of order.
double place_rows(std::vector<double> centres_s, std::optional<double> first_index,
                  std::optional<double> valid_spectra, RawFile& file);

}  // namespace stretto
