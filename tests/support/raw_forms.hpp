// One observation, written in a random combination of all the forms that archives come in.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace stretto::test {

/// Small whole numbers, so that every form holds them exactly.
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
  int bits;  ///< The fewest that hold the values.
  bool has_negatives;
  int row_spectra;                 ///< Gaps and files are made of whole rows.
  std::vector<bool> row_recorded;  ///< The first and last are.
  std::vector<double> values;
};

struct WrittenForm {
  std::vector<std::string> names;  ///< Shuffled.
  bool needs_signed_override = false;
  std::string description;  ///< For a failure's message.
};

WrittenForm write_random_form(const TrueObservation& truth, const ScratchFolder& folder,
                              std::mt19937& random);

}  // namespace stretto::test
