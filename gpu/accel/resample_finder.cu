// Each batch of trials takes four steps: resampling; a complex cuFFT of the samples in pairs; one
// pass from that to the powers at whole and half bins; and harmonic sums, which update each peak
// window's best point. The host waits only after queuing all trials. Grids are [trial][position].
#include <algorithm>
#include <optional>

#include "accel/normaliser.hpp"
#include "accel/power_sums.cuh"
#include "backend/complex_fft.hpp"
#include "backend/kernel.cuh"
#include "backend/stages.hpp"
#include "stretto/accel/resample_finder.hpp"
#include "stretto/accel/resample_plan.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"

namespace stretto::gpu {
namespace {

constexpr int kThreads = 256;

// Runs once per spectrum, with one thread per bin. Row 0 of `phases` gets the spectrum, and row 1
// the spectrum of the series sampled half a sample later.
__global__ void phases_kernel(const float2* normalised, Index bins, float2* phases) {
  if (const Index bin = global_thread(); bin < bins) {
    const float2 value = normalised[bin];
    phases[bin] = value;
    phases[bins + bin] = value * phasor(0.25F * static_cast<float>(bin) / static_cast<float>(bins));
  }
}

constexpr int kSamplesPerThread = 4;
constexpr int kThreadsPerRun = kResampleRun / kSamplesPerThread;

// A thread copies two samples from each half of a run, so that it computes only one shift and a
// warp's stores fill whole 32-byte sectors. The kernel is memory-bound.
template <class Shifts>
__global__ void resample_kernel(const float* __restrict__ phases, Index samples, Shifts shifts,
                                Index first_trial, float2* __restrict__ series) {
  constexpr int kHalfRun = kResampleRun / 2;
  const Index run = global_thread() / kThreadsPerRun;
  const Index first = run * kResampleRun + 2 * (threadIdx.x % kThreadsPerRun);
  if (first >= samples) {
    return;
  }
  const Index shift = shifts.at(first_trial + blockIdx.y, run);
  const float* from = phases + (shift & 1) * samples + first + (shift >> 1);
  float2* to = series + (blockIdx.y * samples + first) / 2;
  const bool has_both = first + kHalfRun < samples;
  const float2 early{from[0], from[1]};
  const float2 late = has_both ? float2{from[kHalfRun], from[kHalfRun + 1]} : float2{};
  to[0] = early;
  if (has_both) {
    to[kHalfRun / 2] = late;
  }
}

constexpr int kTileBins = 4 * kThreads;
constexpr int kTileOutputs = kTileBins - 2 * kHalfBinReach;

// Bins k and M - k of a real spectrum come from the same two values of the M-point complex FFT. So
// a block untangles a tile of the lower half and its mirror image into shared memory, and
// interpolates there. It reads each value once and writes each power once, and is memory-bound.
__global__ void __launch_bounds__(kThreads)
    powers_kernel(const float2* __restrict__ transforms, Index bins, float turns_per_bin,
                  CodedPowers to) {
  __shared__ float2 lower[kTileBins];
  __shared__ float2 upper[kTileBins];
  const float2* transform = transforms + blockIdx.y * bins;
  const Index first = Index{blockIdx.x} * kTileOutputs - kHalfBinReach;

  float2 lows[kTileBins / kThreads];
  float2 highs[kTileBins / kThreads];
  unroll<kTileBins / kThreads>([&](auto j) {
    const Index k = first + j.value * kThreads + threadIdx.x;
    const bool exists = 0 < k && k < bins;
    lows[j.value] = exists ? transform[k] : float2{};
    highs[j.value] = exists ? conjugate(transform[bins - k]) : float2{};
  });
  unroll<kTileBins / kThreads>([&](auto j) {
    const int i = j.value * kThreads + threadIdx.x;
    const float2 even = 0.5F * (lows[j.value] + highs[j.value]);
    const float2 odd = phasor(-turns_per_bin * static_cast<float>(first + i)) *
                       times_i(0.5F * (highs[j.value] - lows[j.value]));
    lower[i] = even + odd;
    upper[i] = conjugate(even - odd);
  });
  __syncthreads();

  constexpr float kGain = half_bin_weight(0);
  for (int i = kHalfBinReach + threadIdx.x; i < kHalfBinReach + kTileOutputs; i += kThreads) {
    const Index k = first + i;
    if (2 * k <= bins) {
      store_powers(to, blockIdx.y, k, two_powers<kHalfBinReach>(lower + i, kGain));
    }
    if (0 < k && 2 * k < bins) {
      store_powers(to, blockIdx.y, bins - k, two_powers<kHalfBinReach, -1>(upper + i, kGain));
    }
  }
}

/// A batch is large enough to fill a GPU. Its size depends only on the plan, because cuFFT may
/// round differently at another size.
Index batch_of(const ResamplePlan& plan) {
  return std::clamp<Index>((Index{1} << 22) / plan.samples(), 1,
                           std::min<Index>(64, plan.trials().size()));
}

class CudaResampleFinder : public ResampleFinder {
 public:
  CudaResampleFinder(const Stream& stream, const ResamplePlan& plan)
      : stream_(stream),
        plan_(plan),
        bins_(plan.samples() / 2),
        batch_(batch_of(plan)),
        normaliser_(stream, plan.search),
        real_fft_(Stages::make<RealFft>(stream, {plan.samples()})),
        pairs_fft_(stream, bins_, batch_),
        phases_(stream.array<Complex>(2 * bins_)),
        series_(stream.array<Complex>(batch_ * bins_)),
        sums_(stream, plan.search, plan.trials(), batch_) {
    if (plan.search.settings.orbits) {
      knots_.emplace(stream.upload(plan.orbit_knots()));
    }
  }

  std::vector<Peak> run(DeviceRows<const Complex> spectrum) override {
    require(spectrum.rows() == 1 && spectrum.columns() == bins_, "the spectrum must fit the plan");
    launch(stream_, phases_kernel, blocks_for(bins_, kThreads), kThreads,
           as_float2(normaliser_.run(spectrum).data()), bins_, as_float2(phases_.data()));
    real_fft_->inverse(DeviceRows<Complex>(phases_.data(), 2, bins_).as<float>());

    const Range trials = plan_.trials();
    sums_.clear();
    for (Index first = trials.begin; first < trials.end; first += batch_) {
      search_batch(intersect({first, first + batch_}, trials));
    }
    return sums_.collect();
  }

  DeviceRows<const Complex> spectrum_of(Index trial) override {
    require(plan_.trials().contains(trial), "a trial must be one of the plan's");
    const DeviceRows<Complex> spectrum(series_.data(), 1, bins_);
    resample({trial, trial + 1});
    real_fft_->forward(spectrum.as<float>());
    return spectrum;
  }

 private:
  void resample(Range trials) const {
    if (knots_) {
      resample(plan_.orbit_shifts({knots_->data(), static_cast<std::size_t>(knots_->size())}),
               trials);
    } else {
      resample(ResampleShifts(plan_.samples()), trials);
    }
  }

  template <class Shifts>
  void resample(const Shifts& shifts, Range trials) const {
    const Index samples = plan_.samples();
    launch(stream_, resample_kernel<Shifts>,
           dim3(blocks_for(samples, kSamplesPerThread * kThreads), trials.size()), kThreads,
           reinterpret_cast<const float*>(phases_.data()), samples, shifts, trials.begin,
           as_float2(series_.data()));
  }

  void search_batch(Range trials) const {
    if (trials.size() < batch_) {
      stream_.zero(series_);  // cuFFT transforms the spare rows too.
    }
    resample(trials);
    pairs_fft_.forward(series_.data());
    launch(stream_, powers_kernel, dim3(blocks_for(bins_ / 2 + 1, kTileOutputs), trials.size()),
           kThreads, as_float2(series_.data()), bins_,
           static_cast<float>(1.0 / static_cast<double>(plan_.samples())), sums_.rows());
    sums_.add(trials);
  }

  const Stream& stream_;
  ResamplePlan plan_;
  Index bins_;
  Index batch_;
  Normaliser normaliser_;
  std::unique_ptr<RealFft> real_fft_;
  ComplexFft pairs_fft_;
  Array<Complex> phases_;  // [0 or 1][n]: the normalised series at n, and at n + 1/2
  Array<Complex> series_;  // [trial][pair], and then their transforms
  PowerSums sums_;
  std::optional<Array<double>> knots_;
};

}  // namespace

template <>
std::unique_ptr<ResampleFinder> Stages::make<ResampleFinder>(const Stream& stream,
                                                             const ResamplePlan& plan) {
  return std::make_unique<CudaResampleFinder>(stream, plan);
}

template <>
Footprint Stages::footprint<ResampleFinder>(const Device& device, const ResamplePlan& plan) {
  const Index bins = plan.samples() / 2;
  const Index batch = batch_of(plan);
  return {Normaliser::bytes(plan.search) +
          Stages::footprint<RealFft>(device, {plan.samples()}).least +
          ComplexFft::workspace_bytes(device, bins, batch) + (2 + batch) * bins * kBytes<Complex> +
          PowerSums::bytes(plan.search, batch) + plan.orbit_knot_count() * kBytes<double>};
}

}  // namespace stretto::gpu
