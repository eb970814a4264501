// Implements cuFFT with FFTW. FFTW's planner is not thread-safe, so this uses the double-precision
// library, whose planner is separate from the one that the CPU backend uses.
#include <cufft.h>
#include <fftw3.h>

#include <algorithm>
#include <complex>
#include <cstring>
#include <memory>
#include <mutex>
#include <vector>

#include "faults.hpp"
#include "memory.hpp"
#include "streams.hpp"

namespace emulator {
namespace {

struct Plan {
  long long length = 0;
  long long batch = 0;
  void* workspace = nullptr;
  cudaStream_t stream = nullptr;
  /// Like cuFFT's, the planner sends its tables on the default stream, and does not wait for them.
  std::shared_ptr<bool> has_tables = std::make_shared<bool>(false);

  /// The size of the data, which is also the size of the workspace.
  std::size_t bytes() const { return length * batch * sizeof(cufftComplex); }
};

std::mutex plans_mutex;
std::vector<Plan> plans;  // Indexed by handle.

template <class Change>
cufftResult change_plan(cufftHandle handle, const Change& change) {
  const std::lock_guard lock(plans_mutex);
  change(plans.at(handle));
  return CUFFT_SUCCESS;
}

bool is_allocated(const void* data, std::size_t bytes) {
  const std::optional<Region> region = find_region(data);
  return region && region->holds(data, bytes) &&
         reinterpret_cast<std::uintptr_t>(data) % alignof(cufftComplex) == 0;
}

void transform(const Plan& plan, const cufftComplex* from, cufftComplex* to, int direction) {
  if (!*plan.has_tables) {
    fail("a transform ran before its plan's tables arrived");
  }
  std::vector<std::complex<double>> row(plan.length);
  auto* values = reinterpret_cast<fftw_complex*>(row.data());
  const fftw_iodim64 shape{plan.length, 1, 1};
  fftw_plan fft =
      fftw_plan_guru64_dft(1, &shape, 0, nullptr, values, values, direction, FFTW_ESTIMATE);
  for (long long first = 0; first < plan.batch * plan.length; first += plan.length) {
    std::transform(from + first, from + first + plan.length, row.begin(),
                   [](float2 z) { return std::complex<double>(z.x, z.y); });
    fftw_execute(fft);
    std::transform(row.begin(), row.end(), to + first, [](std::complex<double> z) {
      return float2{static_cast<float>(z.real()), static_cast<float>(z.imag())};
    });
  }
  fftw_destroy_plan(fft);
  std::memset(plan.workspace, kPoison, plan.bytes());
}

}  // namespace
}  // namespace emulator

using namespace emulator;

cufftResult cufftCreate(cufftHandle* handle) {
  const std::lock_guard lock(plans_mutex);
  *handle = static_cast<cufftHandle>(plans.size());
  plans.emplace_back();
  return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle handle) {
  return change_plan(handle, [](Plan& plan) { plan = {}; });
}

cufftResult cufftSetAutoAllocation(cufftHandle /*handle*/, int allocates) {
  return allocates == 0 ? CUFFT_SUCCESS : CUFFT_NOT_SUPPORTED;
}

// NOLINTNEXTLINE(readability-function-size): cuFFT's parameters.
cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long* lengths,
                                long long* in_shape, long long /*in_stride*/,
                                long long /*in_distance*/, long long* out_shape,
                                long long /*out_stride*/, long long /*out_distance*/,
                                cufftType /*type*/, long long batch, std::size_t* workspace_bytes) {
  // Without shapes, cuFFT too ignores the strides and distances.
  if (rank != 1 || in_shape != nullptr || out_shape != nullptr) {
    return CUFFT_NOT_SUPPORTED;
  }
  if (*lengths < 1 || batch < 1) {
    return CUFFT_INVALID_SIZE;
  }
  return change_plan(handle, [&](Plan& plan) {
    plan.length = *lengths;
    plan.batch = batch;
    *workspace_bytes = plan.bytes();
    enqueue(cudaStreamLegacy, [has_tables = plan.has_tables] { *has_tables = true; });
  });
}

cufftResult cufftSetWorkArea(cufftHandle handle, void* workspace) {
  return change_plan(handle, [&](Plan& plan) { plan.workspace = workspace; });
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  return change_plan(handle, [&](Plan& plan) { plan.stream = stream; });
}

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex* from, cufftComplex* to, int direction) {
  Plan plan;
  change_plan(handle, [&](const Plan& kept) { plan = kept; });
  if (!is_allocated(from, plan.bytes()) || !is_allocated(to, plan.bytes()) ||
      !is_allocated(plan.workspace, plan.bytes())) {
    return CUFFT_INVALID_VALUE;
  }
  enqueue(plan.stream, [=] { transform(plan, from, to, direction); });
  return CUFFT_SUCCESS;
}
