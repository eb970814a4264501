// The sample types as compile-time types, for the inner loops of every backend.
#pragma once

#include <cstdint>
#include <type_traits>

#include "stretto/raw/raw_source.hpp"

namespace stretto {

/// A spectrum is a row of Units, each of which holds kFields samples.
template <class UnitType, int Bits = 8 * sizeof(UnitType)>
struct SamplePacking {
  using Unit = UnitType;
  static constexpr int kFields = 8 * sizeof(Unit) / Bits;
  static constexpr bool kIsReal = std::is_floating_point_v<Unit>;

  /// Fields are counted from the least significant bits.
  static constexpr auto sample(Unit unit, [[maybe_unused]] int field) {
    if constexpr (kFields == 1) {
      return +unit;
    } else {
      return unit >> (field * Bits) & ((1 << Bits) - 1);
    }
  }

  /// The position of a field's sample in the spectrum: see RawLayout::position.
  static constexpr int position(const RawLayout& layout, int unit, int field) {
    return unit * kFields + (layout.high_bits_first ? kFields - 1 - field : field);
  }
};

/// Calls `visitor` with the SamplePacking of a type.
template <class Visitor>
auto with_packing(SampleType type, const Visitor& visitor) {
  switch (type) {
    case SampleType::u1:
      return visitor(SamplePacking<std::uint8_t, 1>{});
    case SampleType::u2:
      return visitor(SamplePacking<std::uint8_t, 2>{});
    case SampleType::u4:
      return visitor(SamplePacking<std::uint8_t, 4>{});
    case SampleType::u8:
      return visitor(SamplePacking<std::uint8_t>{});
    case SampleType::i8:
      return visitor(SamplePacking<std::int8_t>{});
    case SampleType::u16:
      return visitor(SamplePacking<std::uint16_t>{});
    case SampleType::i16:
      return visitor(SamplePacking<std::int16_t>{});
    case SampleType::f32:
      break;
  }
  return visitor(SamplePacking<float>{});
}

}  // namespace stretto
