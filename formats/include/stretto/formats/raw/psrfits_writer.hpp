// Lays out simulated data as search-mode PSRFITS, so that any thread can write any subint.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "stretto/base/observation.hpp"
#include "stretto/raw/raw_source.hpp"

namespace stretto {

class PsrfitsWriter {
 public:
  /// `polarisations` are one or two sources of the same shape, whose bytes hold their first sample
  /// in the low bits. They must outlive this. `scales` is [position], and becomes DAT_SCL. Throws
  /// UsageError for what the format cannot hold.
  PsrfitsWriter(const Observation& observation, std::vector<const RawSource*> polarisations,
                Index subint_spectra, std::span<const float> scales);

  /// The primary header, and that of the SUBINT table.
  const std::string& header() const { return header_; }
  Index subints() const { return shape().spectra / subint_spectra_; }
  Index row_bytes() const;
  /// The zeros that follow the last row.
  Index padding_bytes() const;

  void fill_row(Index subint, std::span<std::byte> row) const;

 private:
  const RawShape& shape() const { return polarisations_.front()->shape(); }
  Index data_bytes() const;
  std::string format_table_header() const;

  std::vector<const RawSource*> polarisations_;
  Index subint_spectra_;
  std::vector<std::byte> fixed_columns_;  // Those between OFFS_SUB and DATA.
  std::string header_;
};

}  // namespace stretto
