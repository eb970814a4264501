// Lane::fill_rows and Lane::sum_rows.
#pragma once

#include <vector>

#include "queue.hpp"

namespace stretto::gpu {

/// Throws if the module holds no code that this GPU can run.
void check_kernels_run(const Device& device);

void fill_rows(const Queue& queue, DeviceRows<float> rows, std::span<const float> values);

class RowSummer {
 public:
  explicit RowSummer(const Queue& queue) : queue_(queue) {}

  /// The order of addition depends on the number of columns alone.
  std::vector<double> run(DeviceRows<const float> rows);

 private:
  const Queue& queue_;
  Array<double> pieces_;  // Pinned, on first use.
};

}  // namespace stretto::gpu
