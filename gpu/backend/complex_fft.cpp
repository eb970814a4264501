#include "backend/complex_fft.hpp"

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <tuple>

namespace stretto::gpu {
namespace {

std::string cause_of(cufftResult status) {
  if (status == CUFFT_ALLOC_FAILED) {
    return "out of memory";
  }
  // Above 2^32 points in total, cuFFT rejects lengths with a large prime factor.
  if (status == CUFFT_INVALID_SIZE || status == CUFFT_NOT_SUPPORTED) {
    return "it does not take that size; pad or cut the series to a length with small factors";
  }
  return "error " + std::to_string(status);
}

void check_cufft(cufftResult status, std::string_view action) {
  if (status != CUFFT_SUCCESS) {
    throw DeviceError("cuFFT cannot " + std::string(action) + ": " + cause_of(status));
  }
}

}  // namespace

ComplexFft::Handle::Handle(const Device& device) : device_(device) {
  device.select();
  check_cufft(cufftCreate(&handle_), "start");
}

ComplexFft::Handle::~Handle() {
  // A plan belongs to the GPU that was current when it was made, and one thread may destroy the
  // workers of several GPUs.
  try {
    device_.select();
  } catch (const DeviceError&) {
    return;  // The GPU is lost, and the plan's memory with it.
  }
  cufftDestroy(handle_);
}

Index ComplexFft::Handle::plan(Index length, Index batch) const {
  long long size = length;
  std::size_t bytes = 0;
  const std::string action = "plan a transform of " + std::to_string(length) + " points";
  check_cufft(cufftSetAutoAllocation(handle_, 0), action);
  check_cufft(cufftMakePlanMany64(handle_, 1, &size, nullptr, 1, size, nullptr, 1, size, CUFFT_C2C,
                                  batch, &bytes),
              action);
  // cuFFT sends a plan's twiddle factors, and their address, on the default stream, whatever stream
  // the plan has, and returns before they arrive. Our streams do not wait for that one, so on a
  // busy GPU the first transform could overtake them and read from a stray address.
  check(cudaStreamSynchronize(cudaStreamLegacy), action.c_str());
  return static_cast<Index>(bytes);
}

ComplexFft::ComplexFft(const Stream& stream, Index length, Index batch) : stream_(stream) {
  if (length > 1) {
    handle_ = std::make_unique<Handle>(stream.device());
    workspace_ = stream.array<std::byte>(handle_->plan(length, batch));
    check_cufft(cufftSetWorkArea(handle_->get(), workspace_.data()), "take its workspace");
    check_cufft(cufftSetStream(handle_->get(), stream.handle()), "take its stream");
  }
}

Index ComplexFft::workspace_bytes(const Device& device, Index length, Index batch) {
  // Only planning gives the exact size, and a schedule asks many times, so the answers are cached.
  static std::mutex mutex;
  static std::map<std::tuple<std::string, Index, Index>, Index> known;
  const std::lock_guard lock(mutex);
  const std::tuple key(device.name(), length, batch);
  if (!known.contains(key)) {
    const Index bytes = length > 1 ? Handle(device).plan(length, batch) : 0;
    known[key] = bytes;
  }
  return known[key];
}

void ComplexFft::execute(const Complex* from, Complex* to, int direction) const {
  if (handle_) {
    stream_.device().select();
    // A complex transform out of place leaves its input as it is.
    check_cufft(
        cufftExecC2C(handle_->get(), reinterpret_cast<cufftComplex*>(const_cast<Complex*>(from)),
                     reinterpret_cast<cufftComplex*>(to), direction),
        "run a transform");
  }
}

}  // namespace stretto::gpu
