#include "stretto/raw/raw_source.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "stretto/base/error.hpp"

namespace stretto {
namespace {

static_assert(std::endian::native == std::endian::little, "the formats are little-endian");

/// The bytes that hold a channel's sample, and the position of its bits in them.
struct Field {
  Index first_byte;
  int bytes;
  int shift;
  std::uint32_t mask;
};

Field field_of(const RawLayout& layout, int channel) {
  const int bits = sample_bits(layout.type);
  const Index first_bit = Index{layout.position(channel)} * bits;
  const int shift = static_cast<int>(first_bit % 8);
  return {first_bit / 8, std::max(1, bits / 8),
          bits < 8 && layout.high_bits_first ? 8 - bits - shift : shift, ~0U >> (32 - bits)};
}

void require_one_spectrum(const RawLayout& layout, Index bytes, Index values) {
  require(bytes == layout.spectrum_bytes() && values == layout.channels,
          "the buffers must hold one spectrum");
}

}  // namespace

void unpack_spectrum(const RawLayout& layout, std::span<const std::byte> spectrum,
                     std::span<float> values) {
  require_one_spectrum(layout, std::ssize(spectrum), std::ssize(values));
  const int bias = sample_bias(layout.type);
  for (int channel = 0; channel < layout.channels; ++channel) {
    const Field field = field_of(layout, channel);
    std::uint32_t word = 0;
    for (int byte = 0; byte < field.bytes; ++byte) {
      word |= std::to_integer<std::uint32_t>(spectrum[field.first_byte + byte]) << (8 * byte);
    }
    word = word >> field.shift & field.mask;
    values[channel] = layout.type == SampleType::f32
                          ? std::bit_cast<float>(word)
                          : static_cast<float>(static_cast<int>(word ^ bias) - bias);
  }
}

void pack_spectrum(const RawLayout& layout, std::span<const float> values,
                   std::span<std::byte> spectrum) {
  require_one_spectrum(layout, std::ssize(spectrum), std::ssize(values));
  std::fill(spectrum.begin(), spectrum.end(), std::byte{0});
  const int bias = sample_bias(layout.type);
  for (int channel = 0; channel < layout.channels; ++channel) {
    const Field field = field_of(layout, channel);
    auto word = std::bit_cast<std::uint32_t>(values[channel]);
    if (layout.type != SampleType::f32) {
      const double level = std::floor(double{values[channel]} + 0.5) + bias;
      word = static_cast<std::uint32_t>(std::clamp<double>(level, 0.0, field.mask)) ^ bias;
    }
    word <<= field.shift;
    for (int byte = 0; byte < field.bytes; ++byte) {
      spectrum[field.first_byte + byte] |= static_cast<std::byte>(word >> (8 * byte));
    }
  }
}

std::vector<Range> RawShape::recorded() const {
  std::vector<Range> stretches = {{0, spectra}};
  for (const Range& gap : gaps) {
    stretches.back().end = gap.begin;
    stretches.push_back({gap.end, spectra});
  }
  return stretches;
}

}  // namespace stretto
