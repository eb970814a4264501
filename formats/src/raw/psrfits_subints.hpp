// Reads the small columns of each PSRFITS subint, which give its time and its calibration.
#pragma once

#include <optional>
#include <vector>

#include "raw/raw_file.hpp"

namespace stretto {

/// Reads an array from one subint.
std::vector<double> read_subint_array(const InputFile& input, const RawFile& file, Index subint,
                                      const SubintArray& array);

struct SubintScan {
  std::vector<double> centres_s;   ///< [subint]: OFFS_SUB, or 0 if that array is empty.
  std::vector<Index> zero_weight;  ///< The subints in which every weight is 0, ascending.
};

/// Reads the time and calibration of each subint, and sets the flags of the file's Calibration. It
/// stops reading scales and offsets once their flags are set, and skips arrays that are empty.
SubintScan scan_subints(const InputFile& input, Index subints, const SubintArray& offs_sub,
                        RawFile& file);

/// Sets the file's runs and its number of spectra from the subints' centre times. Returns the
/// seconds from the header's start time to the first spectrum. `first_index` is the first subint's
/// INDEXVAL, and `valid_spectra` is NSTOT. Throws InputError if subints are out of order.
double place_subints(std::vector<double> centres_s, std::optional<double> first_index,
                     std::optional<double> valid_spectra, RawFile& file);

}  // namespace stretto
