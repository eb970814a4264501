#include "queue.hpp"

#include <algorithm>
#include <limits>

namespace stretto::gpu {

Queue::Queue(Device& device) : device_(device) {
  device.select();
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream");
}

Queue::~Queue() {
  cudaStreamDestroy(stream_);
}

cudaStream_t Queue::stream() const {
  device_.select();
  return stream_;
}

void Queue::finish(const char* action) const {
  check(cudaGetLastError(), action);
  check(cudaStreamSynchronize(stream_), action);
}

void Queue::copy(const void* from, void* to, Index bytes) const {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copy memory");
}

void Queue::copy_rows(const void* from, Index from_stride, void* to, Index to_stride, Index rows,
                      Index row_bytes) const {
  constexpr Index kLongestPitch = std::numeric_limits<int>::max();
  if (from_stride == row_bytes && to_stride == row_bytes) {
    copy(from, to, rows * row_bytes);
  } else if (std::max(from_stride, to_stride) <= kLongestPitch) {
    check(cudaMemcpy2DAsync(to, to_stride, from, from_stride, row_bytes, rows, cudaMemcpyDefault,
                            stream()),
          "copy memory");
  } else {
    for (Index row = 0; row < rows; ++row) {
      copy(static_cast<const std::byte*>(from) + row * from_stride,
           static_cast<std::byte*>(to) + row * to_stride, row_bytes);
    }
  }
}

}  // namespace stretto::gpu
