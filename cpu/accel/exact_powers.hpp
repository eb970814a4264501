// The power at single points of the plane, by direct sums over the templates' taps.
#pragma once

#include <span>

#include "backend/memory.hpp"
#include "stretto/accel/template_bank.hpp"

namespace stretto::cpu {

/// Caches recent powers, since many sums share each low harmonic. Each thread needs its own.
class ExactPowers {
 public:
  ExactPowers(MemoryLedger& ledger, const TemplateBank& bank);

  static Index bytes() { return Array<Entry>::bytes(kEntries); }

  /// Clears the cache. The spectrum must outlive the calls to at().
  void start(std::span<const Complex> spectrum);

  float at(Index half_bin, int z_index, int w_index) {
    const Index key = (half_bin << kWBits | (w_index + bank_.max_w_index())) << kZBits |
                      (z_index + bank_.max_z_index());
    Entry& entry = entries_[slot_of(key)];
    if (entry.key != key) {
      entry = {key, compute(half_bin, z_index, w_index)};
    }
    return entry.power;
  }

 private:
  struct Entry {
    Index key;
    float power;
  };

  static constexpr int kZBits = 12;
  static constexpr int kWBits = 9;
  static constexpr int kSlotBits = 12;
  static constexpr Index kEntries = Index{1} << kSlotBits;

  /// Fibonacci hashing.
  static Index slot_of(Index key) {
    return static_cast<Index>(static_cast<std::uint64_t>(key) * 0x9E3779B97F4A7C15U >>
                              (64 - kSlotBits));
  }

  float compute(Index half_bin, int z_index, int w_index) const;

  const TemplateBank& bank_;
  std::span<const Complex> spectrum_;
  Array<Entry> entries_;
};

}  // namespace stretto::cpu
