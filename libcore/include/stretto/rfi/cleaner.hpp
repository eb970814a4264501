// The backend stage that removes interference from raw data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "stretto/backend/stage.hpp"
#include "stretto/base/rows.hpp"
#include "stretto/raw/raw_source.hpp"

namespace stretto {

/// The operations of cleaning that touch every sample. The caller decides what to clean. `spectra`
/// is [spectrum][spectrum_bytes], contiguous, with at most max_spectra rows. Spans are in host
/// memory. `chosen` has a 0 or a 1 for each spectrum. Sums of integers are exact.
class Cleaner : public Stage {
 public:
  struct Spec {
    const RawLayout& layout;
    Index max_spectra;
  };

  /// Up to this many spectra, a channel's sum of 16-bit samples fits in 31 bits.
  static constexpr Index kMaxInputSpectra = 1 << 15;

  /// An upper bound on the device memory of this stage, on any backend.
  static constexpr Index max_bytes(const RawLayout& layout, Index spectra) {
    return 2 * layout.spectrum_bytes() + (layout.channels + 2 * spectra) * kBytes<float>;
  }

  Cleaner(const RawLayout& layout, Index max_spectra) : layout_(layout), max_spectra_(max_spectra) {
    require(0 < max_spectra && max_spectra <= kMaxInputSpectra, "a cleaner's block is too long");
  }

  /// Writes sums[spectrum], over all channels.
  virtual void sum_spectra(DeviceRows<const std::byte> spectra, std::span<double> sums) = 0;

  /// Writes sums[channel], over the chosen spectra.
  virtual void sum_channels(DeviceRows<const std::byte> spectra,
                            std::span<const std::uint8_t> chosen, std::span<double> sums) = 0;

  /// In each chosen spectrum, the bits that are set in `bits` become those of `levels`. Both are
  /// as long as a spectrum.
  virtual void replace(DeviceRows<std::byte> spectra, std::span<const std::uint8_t> chosen,
                       std::span<const std::byte> bits, std::span<const std::byte> levels) = 0;

  /// Writes result[spectrum][channel] = sample - amounts[spectrum] * weights[channel], with the
  /// product rounded to float before it is subtracted.
  virtual void subtract(DeviceRows<const std::byte> spectra, std::span<const float> amounts,
                        std::span<const float> weights, DeviceRows<float> result) = 0;

 protected:
  const RawLayout& layout() const { return layout_; }

  /// `per_spectrum` is the size of a span that must have an element for each spectrum.
  void require_block(DeviceRows<const std::byte> spectra, std::size_t per_spectrum) const {
    require(spectra.columns() == layout_.spectrum_bytes() &&
                spectra.stride() == spectra.columns() && spectra.rows() > 0 &&
                spectra.rows() <= max_spectra_ && spectra.rows() == Index(per_spectrum),
            "the spectra must be adjacent and fit the cleaner");
  }
  void require_channels(Index count) const {
    require(count == layout_.channels, "each channel needs an element");
  }
  void require_spectrum(std::span<const std::byte> spectrum) const {
    require(std::ssize(spectrum) == layout_.spectrum_bytes(), "the bytes must be one spectrum");
  }

 private:
  RawLayout layout_;
  Index max_spectra_;
};

}  // namespace stretto
