#include "backend/stream.hpp"

#include <algorithm>
#include <limits>

namespace stretto::gpu {

Stream::Stream(Device& device) : device_(device) {
  device.select();
  check(cudaStreamCreateWithFlags(&handle_, cudaStreamNonBlocking), "create a stream");
}

Stream::~Stream() {
  cudaStreamDestroy(handle_);
}

cudaStream_t Stream::handle() const {
  device_.select();
  return handle_;
}

void Stream::finish(const char* action) const {
  check(cudaGetLastError(), action);
  check(cudaStreamSynchronize(handle_), action);
}

void Stream::copy(const void* from, void* to, Index bytes) const {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, handle()), "copy memory");
}

void Stream::copy_rows(const void* from, Index from_stride, void* to, Index to_stride, Index rows,
                       Index row_bytes) const {
  constexpr Index kLongestPitch = std::numeric_limits<int>::max();
  if (from_stride == row_bytes && to_stride == row_bytes) {
    copy(from, to, rows * row_bytes);
  } else if (std::max(from_stride, to_stride) <= kLongestPitch) {
    check(cudaMemcpy2DAsync(to, to_stride, from, from_stride, row_bytes, rows, cudaMemcpyDefault,
                            handle()),
          "copy memory");
  } else {
    for (Index row = 0; row < rows; ++row) {
      copy(static_cast<const std::byte*>(from) + row * from_stride,
           static_cast<std::byte*>(to) + row * to_stride, row_bytes);
    }
  }
}

}  // namespace stretto::gpu
