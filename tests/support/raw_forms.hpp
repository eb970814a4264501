// Writes one observation in a random combination of the file layouts found in real archives.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace stretto::test {

/// The values are small integers, so that every layout stores them exactly.
struct TrueObservation {
  explicit TrueObservation(std::mt19937& random);

  int spectra() const { return row_spectra * static_cast<int>(row_recorded.size()); }
  bool recorded(int spectrum) const {
    return spectrum < spectra() && row_recorded[spectrum / row_spectra];
  }
  /// Channel 0 is the lowest.
  double freq_mhz(int channel) const;
  double value(int spectrum, int channel) const { return values[spectrum * channels + channel]; }

  int channels;
  int bits;  ///< The fewest bits that hold the values.
  bool has_negatives;
  int row_spectra;                 ///< Gaps and files are made of whole rows.
  std::vector<bool> row_recorded;  ///< The first and last rows are always recorded.
  std::vector<double> values;
};

struct WrittenForm {
  std::vector<std::string> names;  ///< The file names, in random order.
  bool needs_signed_override = false;
  std::string description;  ///< Printed when a test fails.
};

WrittenForm write_random_form(const TrueObservation& truth, const ScratchFolder& folder,
                              std::mt19937& random);

}  // namespace stretto::test
