#include "complex_fft.hpp"

#include <map>
#include <mutex>
#include <string>
#include <tuple>

namespace stretto::gpu {
namespace {

void check_cufft(cufftResult status, const char* action) {
  if (status != CUFFT_SUCCESS) {
    throw DeviceError(
        std::string("cuFFT cannot ") + action + ": " +
        (status == CUFFT_ALLOC_FAILED ? "out of memory" : "error " + std::to_string(status)));
  }
}

}  // namespace

ComplexFft::Handle::Handle() {
  check_cufft(cufftCreate(&handle_), "start");
}

Index ComplexFft::Handle::plan(Index length, Index batch) const {
  long long size = length;
  std::size_t bytes = 0;
  check_cufft(cufftSetAutoAllocation(handle_, 0), "plan a transform");
  check_cufft(cufftMakePlanMany64(handle_, 1, &size, nullptr, 1, size, nullptr, 1, size, CUFFT_C2C,
                                  batch, &bytes),
              "plan a transform");
  return static_cast<Index>(bytes);
}

ComplexFft::ComplexFft(const Queue& queue, Index length, Index batch) : queue_(queue) {
  if (length > 1) {
    cudaStream_t stream = queue.stream();
    handle_ = std::make_unique<Handle>();
    workspace_ = queue.array<std::byte>(handle_->plan(length, batch));
    check_cufft(cufftSetWorkArea(handle_->get(), workspace_.data()), "take its workspace");
    check_cufft(cufftSetStream(handle_->get(), stream), "take its stream");
  }
}

Index ComplexFft::workspace_bytes(const Device& device, Index length, Index batch) {
  // Only planning tells the size for certain, and a schedule asks many times.
  static std::mutex mutex;
  static std::map<std::tuple<std::string, Index, Index>, Index> known;
  const std::lock_guard lock(mutex);
  const std::tuple key(device.name(), length, batch);
  if (!known.contains(key)) {
    device.select();
    const Index bytes = length > 1 ? Handle().plan(length, batch) : 0;
    known[key] = bytes;
  }
  return known[key];
}

void ComplexFft::execute(const Complex* from, Complex* to, int direction) const {
  if (handle_) {
    queue_.device().select();
    // A complex transform out of place leaves its input as it is.
    check_cufft(
        cufftExecC2C(handle_->get(), reinterpret_cast<cufftComplex*>(const_cast<Complex*>(from)),
                     reinterpret_cast<cufftComplex*>(to), direction),
        "run a transform");
  }
}

}  // namespace stretto::gpu
