// Worker::fill_rows and Worker::sum_rows.
#pragma once

#include <vector>

#include "backend/stream.hpp"

namespace stretto::gpu {

/// Throws if the module holds no code that this GPU can run.
void check_kernels_run(const Device& device);

void fill_rows(const Stream& stream, DeviceRows<float> rows, std::span<const float> values);

class RowSummer {
 public:
  explicit RowSummer(const Stream& stream) : stream_(stream) {}

  /// Sums each row. The order of additions depends only on the number of columns.
  std::vector<double> run(DeviceRows<const float> rows);

 private:
  const Stream& stream_;
  Array<double> pieces_;  // Pinned memory, allocated on first use.
};

}  // namespace stretto::gpu
