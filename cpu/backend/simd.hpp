// Included before Highway by each file that is compiled once for each instruction set.
#pragma once

// The kernels keep vectors in arrays, which needs a fixed vector size, so SVE and RVV processors
// use NEON or scalar code. SSSE3 would cost compile time and serve no machine still in use.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)

/// Fully unrolls a short loop of constant length, so that the arrays it indexes stay in registers.
#define STRETTO_UNROLL _Pragma("GCC unroll 32")
