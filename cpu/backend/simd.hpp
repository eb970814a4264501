// Included before Highway by each file that is compiled once for each instruction set.
#pragma once

// The kernels keep vectors in arrays, so their size must be known when compiling; such processors
// use NEON or plain code. SSSE3 would cost compile time and serve no machine in use.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)

/// Before a loop of a known, small count, whose arrays must become registers.
#define STRETTO_UNROLL _Pragma("GCC unroll 32")
