// The part of cuFFT that the emulator has: complex transforms of adjacent rows.
#pragma once

#include "cuda_runtime_api.h"

enum cufftResult {
  CUFFT_SUCCESS = 0,
  CUFFT_ALLOC_FAILED = 2,
  CUFFT_INVALID_VALUE = 4,
  CUFFT_INVALID_SIZE = 8,
  CUFFT_NOT_SUPPORTED = 16,
};

enum cufftType { CUFFT_C2C };
inline constexpr int CUFFT_FORWARD = -1;
inline constexpr int CUFFT_INVERSE = 1;

using cufftHandle = int;
using cufftComplex = float2;

cufftResult cufftCreate(cufftHandle* handle);
cufftResult cufftDestroy(cufftHandle handle);
cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates);
cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long* lengths,
                                long long* in_shape, long long in_stride, long long in_distance,
                                long long* out_shape, long long out_stride, long long out_distance,
                                cufftType type, long long batch, std::size_t* workspace_bytes);
cufftResult cufftSetWorkArea(cufftHandle handle, void* workspace);
cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream);
cufftResult cufftExecC2C(cufftHandle handle, cufftComplex* from, cufftComplex* to, int direction);
