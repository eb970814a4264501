// The FFT of team_fft.cuh as a kernel of its own, from device memory to device memory.
#pragma once

#include "accel/correlation.cuh"

namespace stretto::gpu {

/// Segments that start `step` apart in a row.
struct SegmentSource {
  PaddedRow row;
  Index first;
  int step;
  Index count;
};

/// The direction, and whether the output is in TeamFft's pair order.
enum class SegmentTransform { forward_to_pairs, inverse_to_pairs, inverse };

/// Queues the unscaled FFT of each segment into out[segment][length], which may alias the source.
void transform_segments(const Stream& stream, SegmentTransform kind, int length,
                        const SegmentSource& source, Complex* out);

}  // namespace stretto::gpu
