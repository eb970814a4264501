#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stretto {

/// The 64-bit FNV-1a hash of all the bytes added. It detects accidents, but is not cryptographic.
class Digest {
 public:
  Digest& add(std::string_view bytes) {
    for (const char byte : bytes) {
      value_ = (value_ ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
    }
    return *this;
  }

  std::uint64_t value() const { return value_; }

  /// Sixteen hexadecimal digits.
  std::string text() const {
    std::string digits;
    for (int shift = 60; shift >= 0; shift -= 4) {
      digits += "0123456789abcdef"[value_ >> shift & 0xF];
    }
    return digits;
  }

 private:
  std::uint64_t value_ = 0xCBF29CE484222325;
};

}  // namespace stretto
