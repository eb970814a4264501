// Each batch of trials takes four steps: resampling; a complex cuFFT of the samples in pairs; one
// pass from that to the powers at whole and half bins; and harmonic sums, which update each peak
// window's best point. The host waits only after queuing all trials. Grids are [trial][position].
#include <algorithm>
#include <array>
#include <optional>

#include "accel/normaliser.hpp"
#include "accel/peak_kernels.hpp"
#include "backend/argmax_key.cuh"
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

/// Returns the powers at bins[0] and half a bin above it. The next higher bin is bins[Up].
template <int Up>
__device__ __forceinline__ float2 two_powers(const float2* bins) {
  float2 between{};
  unroll<kHalfBinReach>([&](auto t) {
    constexpr float kWeight = half_bin_weight(t.value);
    between = between + kWeight * (bins[-Up * t.value] - bins[Up * (1 + t.value)]);
  });
  return {power_of(bins[0]), power_of(between)};
}

// Bins k and M - k of a real spectrum come from the same two values of the M-point complex FFT. So
// a block untangles a tile of the lower half and its mirror image into shared memory, and
// interpolates there. It reads each value once and writes each power once, and is memory-bound.
__global__ void __launch_bounds__(kThreads)
    powers_kernel(const float2* __restrict__ transforms, Index bins, float turns_per_bin,
                  float2* __restrict__ powers, Index pitch_bins) {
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

  float2* row = powers + blockIdx.y * pitch_bins;
  for (int i = kHalfBinReach + threadIdx.x; i < kHalfBinReach + kTileOutputs; i += kThreads) {
    const Index k = first + i;
    if (2 * k <= bins && k < pitch_bins) {
      row[k] = two_powers<1>(lower + i);
    }
    if (0 < k && 2 * k < bins && bins - k < pitch_bins) {
      row[bins - k] = two_powers<-1>(upper + i);
    }
  }
}

/// A key's point holds the trial in this many low bits, and the half bin within the window above.
constexpr int kTrialBits = 28;

/// The best point so far of each window and level.
struct Bests {
  ArgmaxKey* keys;  // [level][window]
  Range half_bins;
  Range windows;
  Index first_trial;
  float thresholds[kMaxHarmonicLevels];

  __device__ void offer(int level, Index half_bin, Index trial, float power) const {
    if (power > thresholds[level] && half_bins.contains(half_bin)) {
      const auto point = static_cast<unsigned>(half_bin % kPeakWindowHalfBins << kTrialBits |
                                               (trial - first_trial));
      atomicMax(keys + level * windows.size() + (half_bin / kPeakWindowHalfBins - windows.begin),
                make_key(power, point));
    }
  }

  __device__ Peak peak_at(Index index) const {
    const unsigned point = key_point(keys[index]);
    return {(windows.begin + index % windows.size()) * kPeakWindowHalfBins + (point >> kTrialBits),
            static_cast<int>(first_trial + point % (1U << kTrialBits)), 1 << index / windows.size(),
            key_power(keys[index])};
  }
};

constexpr int kSumsPerThread = 8;
constexpr int kSumsPerBlock = kSumsPerThread * kThreads;

// A thread sums 8 half bins, kThreads apart. Every number of harmonics divides kThreads, so a
// term's 8 loads are at constant offsets from one address. Loads limit the speed: harmonic k of h
// reads k / h of the powers, though many of them are still in the L2 cache.
template <int Levels>
__global__ void __launch_bounds__(kThreads)
    sums_kernel(const float* __restrict__ powers, Index pitch, Index first_trial,
                const __grid_constant__ Bests bests) {
  const Index first = (bests.half_bins.begin / kSumsPerBlock + blockIdx.x) * kSumsPerBlock;
  const float* row = powers + blockIdx.y * pitch;
  float sums[kSumsPerThread] = {};
  unroll<Levels>([&](auto level) {
    constexpr int kSummed = 1 << level.value;
    unroll<(kSummed + 1) / 2>([&](auto odd) {
      constexpr int kHarmonic = 2 * odd.value + 1;
      const float* from = row + (first >> level.value) * kHarmonic +
                          (threadIdx.x * kHarmonic + kSummed / 2) / kSummed;
      unroll<kSumsPerThread>(
          [&](auto i) { sums[i.value] += from[i.value * (kThreads / kSummed * kHarmonic)]; });
    });
    float highest = 0.0F;
    unroll<kSumsPerThread>([&](auto i) { highest = fmaxf(highest, sums[i.value]); });
    if (highest > bests.thresholds[level.value]) {
      unroll<kSumsPerThread>([&](auto i) {
        bests.offer(level.value, first + i.value * kThreads + threadIdx.x, first_trial + blockIdx.y,
                    sums[i.value]);
      });
    }
  });
}

// One thread per window and level. `peaks` has room for them all.
__global__ void list_kernel(const __grid_constant__ Bests bests, Index key_count, unsigned* count,
                            Peak* peaks) {
  if (const Index index = global_thread(); index < key_count && bests.keys[index] != 0) {
    peaks[atomicAdd(count, 1U)] = bests.peak_at(index);
  }
}

/// The lengths of the stage's arrays. The batch is large enough to fill a GPU. Its size depends
/// only on the plan, because cuFFT may round differently at another batch size.
struct Sizes {
  explicit Sizes(const ResamplePlan& plan)
      : bins(plan.samples() / 2),
        batch(std::clamp<Index>((Index{1} << 21) / bins, 1,
                                std::min<Index>(64, plan.trials().size()))),
        pitch(round_up(plan.search.half_bins.end, kSumsPerBlock)),
        key_count(plan.search.levels() * plan.search.peak_windows().size()) {}

  Index bins;
  Index batch;
  Index pitch;  ///< The row stride of the powers, with one row per trial.
  Index key_count;
};

class CudaResampleFinder : public ResampleFinder {
 public:
  CudaResampleFinder(const Stream& stream, const ResamplePlan& plan)
      : stream_(stream),
        plan_(plan),
        sizes_(plan),
        normaliser_(stream, plan.search),
        real_fft_(Stages::make<RealFft>(stream, {plan.samples()})),
        pairs_fft_(stream, sizes_.bins, sizes_.batch),
        phases_(stream.array<Complex>(2 * sizes_.bins)),
        series_(stream.array<Complex>(sizes_.batch * sizes_.bins)),
        powers_(stream.array<float>(sizes_.batch * sizes_.pitch)),
        keys_(stream.array<ArgmaxKey>(sizes_.key_count)),
        count_(stream.array<unsigned>(1)),
        peaks_(stream.array<Peak>(sizes_.key_count)) {
    require(plan.trials().size() <= 1 << kTrialBits, "a trial must fit in a rank");
    if (plan.search.settings.orbits) {
      knots_.emplace(stream.upload(plan.orbit_knots()));
    }
    stream.zero(powers_);
    stream.finish("prepare the search");
  }

  std::vector<Peak> run(DeviceRows<const Complex> spectrum) override {
    require(spectrum.rows() == 1 && spectrum.columns() == sizes_.bins,
            "the spectrum must fit the plan");
    launch(stream_, phases_kernel, blocks_for(sizes_.bins, kThreads), kThreads,
           as_float2(normaliser_.run(spectrum).data()), sizes_.bins, as_float2(phases_.data()));
    real_fft_->inverse(DeviceRows<Complex>(phases_.data(), 2, sizes_.bins).as<float>());

    const AccelPlan& search = plan_.search;
    const Range trials = plan_.trials();
    Bests bests{keys_.data(), search.half_bins, search.peak_windows(), trials.begin, {}};
    std::copy(search.thresholds.begin(), search.thresholds.end(), bests.thresholds);
    stream_.zero(keys_);
    for (Index first = trials.begin; first < trials.end; first += sizes_.batch) {
      search_batch(intersect({first, first + sizes_.batch}, trials), bests);
    }
    return collect(bests);
  }

  DeviceRows<const Complex> spectrum_of(Index trial) override {
    require(plan_.trials().contains(trial), "a trial must be one of the plan's");
    const DeviceRows<Complex> spectrum(series_.data(), 1, sizes_.bins);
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

  void search_batch(Range trials, const Bests& bests) const {
    constexpr std::array kSumsKernels = {sums_kernel<1>, sums_kernel<2>,
                                         sums_kernel<3>, sums_kernel<4>,
                                         sums_kernel<5>, sums_kernel<kMaxHarmonicLevels>};
    if (trials.size() < sizes_.batch) {
      stream_.zero(series_);  // cuFFT transforms the spare rows too.
    }
    resample(trials);
    pairs_fft_.forward(series_.data());
    launch(stream_, powers_kernel,
           dim3(blocks_for(sizes_.bins / 2 + 1, kTileOutputs), trials.size()), kThreads,
           as_float2(series_.data()), sizes_.bins,
           static_cast<float>(1.0 / static_cast<double>(plan_.samples())),
           reinterpret_cast<float2*>(powers_.data()), sizes_.pitch / 2);
    const Index blocks = sizes_.pitch / kSumsPerBlock - bests.half_bins.begin / kSumsPerBlock;
    launch(stream_, kSumsKernels[plan_.search.levels() - 1], dim3(blocks, trials.size()), kThreads,
           powers_.data(), sizes_.pitch, trials.begin, bests);
  }

  std::vector<Peak> collect(const Bests& bests) const {
    stream_.zero(count_);
    launch(stream_, list_kernel, blocks_for(sizes_.key_count, kThreads), kThreads, bests,
           sizes_.key_count, count_.data(), peaks_.data());
    stream_.finish("search a resampled series");
    unsigned count = 0;
    stream_.copy(count_.data(), &count, kBytes<unsigned>);
    stream_.finish("download peaks");
    std::vector<Peak> peaks(count);
    if (count > 0) {
      stream_.copy(peaks_.data(), peaks.data(), count * kBytes<Peak>);
      stream_.finish("download peaks");
    }
    return peaks;
  }

  const Stream& stream_;
  ResamplePlan plan_;
  Sizes sizes_;
  Normaliser normaliser_;
  std::unique_ptr<RealFft> real_fft_;
  ComplexFft pairs_fft_;
  Array<Complex> phases_;  // [0 or 1][n]: the normalised series at n, and at n + 1/2
  Array<Complex> series_;  // [trial][pair], and then their transforms
  Array<float> powers_;    // [trial][half_bin]
  Array<ArgmaxKey> keys_;
  Array<unsigned> count_;
  Array<Peak> peaks_;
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
  const Sizes sizes(plan);
  return {
      Normaliser::bytes(plan.search) + Stages::footprint<RealFft>(device, {plan.samples()}).least +
      ComplexFft::workspace_bytes(device, sizes.bins, sizes.batch) +
      (2 + sizes.batch) * sizes.bins * kBytes<Complex> + sizes.batch * sizes.pitch * kBytes<float> +
      sizes.key_count * (kBytes<ArgmaxKey> + kBytes<Peak>)+kBytes<unsigned> +
      plan.orbit_knot_count() * kBytes<double>};
}

}  // namespace stretto::gpu
