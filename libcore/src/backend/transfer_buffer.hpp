// Moves data between a source or sink on the host and device memory.
#pragma once

#include <functional>
#include <span>

#include "stretto/backend/resources.hpp"

namespace stretto {

/// Transfers go in pieces through one small pinned buffer. Where device memory is host memory, the
/// source or sink uses that memory directly.
class TransferBuffer {
 public:
  static constexpr Index kDefaultBytes = 8 * kMebibyte;

  using Reader = std::function<void(Index first_byte, std::span<std::byte> bytes)>;
  using Writer = std::function<void(Index row, Index first, std::span<const float> values)>;

  /// `bytes` is the size of a piece.
  TransferBuffer(const Resources& resources, Worker& worker, Index bytes);

  /// Fills one row.
  void read(DeviceRows<std::byte> row, const Reader& reader);
  /// Copies data that are on the device already.
  void copy(DeviceRows<const float> from, DeviceRows<float> to);
  /// Passes each row to `writer` from start to end. With several threads, rows go in parallel.
  void write(DeviceRows<const float> rows, const Writer& writer, int threads = 1);

 private:
  std::byte* pinned();

  Worker& worker_;
  Monitor& monitor_;
  Index bytes_;
  bool is_host_;
  Allocation memory_;  // Null until a transfer needs it.
};

}  // namespace stretto
