// Helpers for the kernels that write or read the plane.
#pragma once

#include <cuda_fp16.h>

#include "accel/correlation.hpp"
#include "backend/kernel.cuh"

namespace stretto::gpu {

/// A row that reads as 0 outside its bounds.
struct PaddedRow {
  const float2* values;
  Index size;

  explicit PaddedRow(DeviceRows<const Complex> row)
      : values(as_float2(row.data())), size(row.columns()) {}

  __device__ float2 operator[](Index i) const { return 0 <= i && i < size ? values[i] : float2{}; }
};

__device__ __forceinline__ unsigned bits_of(__half2 pair) {
  return *reinterpret_cast<const unsigned*>(&pair);
}

__device__ __forceinline__ __half2 halves_of(unsigned bits) {
  return *reinterpret_cast<const __half2*>(&bits);
}

/// Converts two scaled powers to fp16, rounding toward 0. Bytes 1 and 3 are their one-byte bounds.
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

/// Decodes the +z and -z bounds of a quad's even or odd |z_index|. A low byte of 0xFF rounds up.
__device__ __forceinline__ __half2 decode_bounds(unsigned word, unsigned odd) {
  return halves_of(__byte_perm(word, ~0U, 0x1404 + odd * 0x2020));
}

/// The output of Correlator::run: one row of float powers per z.
struct PowerRows {
  float* data;
  Index stride;
  int max_z_index;

  PowerRows(DeviceRows<float> powers)
      : data(powers.data()), stride(powers.stride()), max_z_index(powers.rows() / 2) {}

  /// Returns null for a member of a quad that is outside the bank, or that repeats z = 0.
  __device__ float* row(int quad, int member) const {
    const int z_index = z_index_of(quad, member);
    const bool exists = abs(z_index) <= max_z_index && (z_index != 0 || member == 0);
    return exists ? data + (z_index + max_z_index) * stride : nullptr;
  }
};

}  // namespace stretto::gpu
