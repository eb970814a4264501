// What the kernels of both correlation methods share.
#pragma once

#include <cuda_fp16.h>

#include "accel/correlation.hpp"
#include "backend/kernel.cuh"

namespace stretto::gpu {

/// A row in which every index may be read.
struct PaddedRow {
  const float2* values;
  Index size;

  explicit PaddedRow(DeviceRows<const Complex> row)
      : values(as_float2(row.data())), size(row.columns()) {}

  __device__ float2 operator[](Index i) const { return 0 <= i && i < size ? values[i] : float2{}; }
};

/// The bounds of two scaled powers, in bytes 1 and 3.
__device__ __forceinline__ unsigned encode_bounds(float first, float second) {
#if __CUDA_ARCH__ >= 800
  unsigned pair;
  asm("cvt.rz.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  return pair;
#else
  return __half_as_ushort(__float2half_rz(first)) |
         unsigned{__half_as_ushort(__float2half_rz(second))} << 16;
#endif
}

/// The float plane of Correlator::run.
struct PowerRows {
  float* data;
  Index stride;
  int max_z_index;

  PowerRows(DeviceRows<float> powers)
      : data(powers.data()), stride(powers.stride()), max_z_index(powers.rows() / 2) {}

  /// Null for the members of a quad that are past the bank's edge, or repeat z = 0.
  __device__ float* row(int quad, int member) const {
    const int z_index = z_index_of(quad, member);
    const bool exists = abs(z_index) <= max_z_index && (z_index != 0 || member == 0);
    return exists ? data + (z_index + max_z_index) * stride : nullptr;
  }
};

}  // namespace stretto::gpu
