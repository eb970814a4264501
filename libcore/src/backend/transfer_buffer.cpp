#include "backend/transfer_buffer.hpp"

#include <algorithm>

#include "stretto/backend/buffer.hpp"
#include "stretto/base/parallel.hpp"

namespace stretto {

TransferBuffer::TransferBuffer(const Resources& resources, Worker& worker, Index bytes)
    : worker_(worker),
      monitor_(resources.monitor),
      bytes_(round_up(bytes, kBytes<Complex>)),
      is_host_(resources.backend.info().is_host) {}

std::byte* TransferBuffer::pinned() {
  if (!memory_) {
    memory_ = monitor_.time("prepare", [&] { return worker_.allocate_pinned(bytes_); });
  }
  return memory_.get();
}

void TransferBuffer::read(DeviceRows<std::byte> row, const Reader& reader) {
  for (Index first = 0; first < row.columns(); first += bytes_) {
    const auto piece = row.take_columns({first, std::min(first + bytes_, row.columns())});
    const std::span<std::byte> host(is_host_ ? piece.data() : pinned(), piece.columns());
    monitor_.time("read", [&] { reader(first, host); });
    if (!is_host_) {
      monitor_.time("upload", [&] { upload(worker_, one_row(host), piece); });
    }
  }
}

void TransferBuffer::copy(DeviceRows<const float> from, DeviceRows<float> to) {
  monitor_.time("copy", [&] { stretto::copy(worker_, from, to); });
}

void TransferBuffer::write(DeviceRows<const float> rows, const Writer& writer, int threads) {
  const Index capacity = bytes_ / kBytes<float>;
  const Index width = std::min(rows.columns(), capacity);
  const Index height = capacity / width;
  for (Index top = 0; top < rows.rows(); top += height) {
    for (Index left = 0; left < rows.columns(); left += width) {
      const auto piece = rows.take_rows({top, std::min(top + height, rows.rows())})
                             .take_columns({left, std::min(left + width, rows.columns())});
      HostRows<const float> host(piece.data(), piece.rows(), piece.columns(), piece.stride());
      if (!is_host_) {
        const HostRows<float> staged(reinterpret_cast<float*>(pinned()), piece.rows(),
                                     piece.columns());
        monitor_.time("download", [&] { download(worker_, piece, staged); });
        host = staged;
      }
      monitor_.time("write", [&] {
        parallel_for(host.rows(), threads, [&](Index row) { writer(top + row, left, host[row]); });
      });
    }
  }
}

}  // namespace stretto
