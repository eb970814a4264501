// Apart from a phase, the template of z = 0 takes a whole bin as it is, and gives a half bin the
// weights 1 / (pi q) at the distances q. A block applies them to a tile in shared memory, whose
// reads limit the speed.
#include <numbers>

#include "accel/correlation.cuh"
#include "accel/power_sums.cuh"
#include "accel/steady_finder.hpp"

namespace stretto::gpu {
namespace {

constexpr int kThreads = 128;
constexpr int kReach = template_half_width(0);
/// A thread's bins are consecutive, and share their reads. An odd number avoids bank conflicts.
constexpr int kThreadBins = 7;
constexpr int kTileBins = kThreads * kThreadBins;

__global__ void __launch_bounds__(kThreads) powers_kernel(PaddedRow spectrum, CodedPowers to) {
  __shared__ float2 bins[kTileBins + 2 * kReach];
  __shared__ float2 powers[kTileBins];
  const Index first = Index{blockIdx.x} * kTileBins;
#pragma unroll
  for (int i = threadIdx.x; i < kTileBins + 2 * kReach; i += kThreads) {
    bins[i] = spectrum[first - kReach + i];
  }
  __syncthreads();
  unroll<kThreadBins>([&](auto j) {
    const int i = kThreadBins * threadIdx.x + j.value;
    powers[i] = two_powers<kReach>(bins + kReach + i, 2.0F * std::numbers::inv_pi_v<float>);
  });
  __syncthreads();
  for (int i = threadIdx.x; i < kTileBins; i += kThreads) {
    store_powers(to, 0, first + i, powers[i]);
  }
}

}  // namespace

std::vector<Peak> SteadyFinder::run(DeviceRows<const Complex> spectrum) {
  require(spectrum.rows() == 1 && spectrum.columns() == plan_.spectrum.bins.end,
          "the spectrum must fit the plan");
  const CodedPowers row = sums_.rows();
  launch(stream_, powers_kernel, blocks_for(row.pitch / 2, kTileBins), kThreads,
         PaddedRow(normaliser_.run(spectrum)), row);
  sums_.clear();
  sums_.add({0, 1});
  return sums_.collect();
}

}  // namespace stretto::gpu
