#include "streams.hpp"

#include <list>
#include <mutex>
#include <utility>
#include <vector>

#include "faults.hpp"
#include "memory.hpp"

namespace emulator {

struct Stream {
  std::vector<std::function<void()>> queued;
};

namespace {

std::mutex device_mutex;

/// Never destroyed, since static objects may hold streams.
std::list<Stream>& streams() {
  static auto& all = *new std::list<Stream>;
  return all;
}

void drain(Stream& stream) {
  watch_for_faults();
  const DeviceAccess access;
  for (const std::function<void()>& work : std::exchange(stream.queued, {})) {
    work();
  }
  check_slack();
}

}  // namespace

void enqueue(cudaStream_t stream, std::function<void()> work) {
  if (stream == nullptr) {
    fail("work must name its stream");
  }
  const std::lock_guard lock(device_mutex);
  stream->queued.push_back(std::move(work));
}

}  // namespace emulator

using namespace emulator;

cudaStream_t cudaStreamLegacy = &streams().emplace_back();

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  const std::lock_guard lock(device_mutex);
  *stream = &streams().emplace_back();
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const std::lock_guard lock(device_mutex);
  drain(*stream);
  streams().remove_if([&](const Stream& other) { return &other == stream; });
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const std::lock_guard lock(device_mutex);
  drain(*stream);
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  const std::lock_guard lock(device_mutex);
  for (Stream& stream : streams()) {
    drain(stream);
  }
  return cudaSuccess;
}
