#include "backend/fftw.hpp"

#include <fftw3.h>
#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <mutex>

#include "backend/memory.hpp"

namespace stretto::cpu {
namespace {

/// Of FFTW's functions, only those that execute a plan are thread-safe.
std::mutex planner_mutex;

fftwf_complex* as_fftw(const void* values) {
  return static_cast<fftwf_complex*>(const_cast<void*>(values));
}

}  // namespace

FftwPlan::FftwPlan(Index length, Direction direction) : length_(length) {
  // FFTW_ESTIMATE times nothing, so it always picks the same plan and never touches these arrays.
  const Allocation input = allocate_aligned(length * kBytes<Complex>);
  const Allocation output = allocate_aligned(length * kBytes<Complex>);
  const fftwf_iodim64 shape{length, 1, 1};
  const std::lock_guard lock(planner_mutex);
  plan_.reset(fftwf_plan_guru64_dft(1, &shape, 0, nullptr, as_fftw(input.get()),
                                    as_fftw(output.get()), static_cast<int>(direction),
                                    FFTW_ESTIMATE | FFTW_PRESERVE_INPUT));
  if (!plan_) {
    throw DeviceError(fmt::format("FFTW cannot plan a transform of {} points", length));
  }
}

void FftwPlan::run(const Complex* input, Complex* output) const {
  // FFTW checks neither alignment nor overlap, and a mismatch may crash or give a wrong result.
  const auto from = reinterpret_cast<std::intptr_t>(input);
  const auto to = reinterpret_cast<std::intptr_t>(output);
  require(from % kAlignment == 0 && to % kAlignment == 0, "FFTW's arrays must be aligned");
  require(std::abs(to - from) >= length_ * kBytes<Complex>, "FFTW's arrays must not overlap");
  fftwf_execute_dft(plan_.get(), as_fftw(input), as_fftw(output));
}

void FftwPlan::Destroy::operator()(fftwf_plan_s* plan) const {
  const std::lock_guard lock(planner_mutex);
  fftwf_destroy_plan(plan);
}

}  // namespace stretto::cpu
