// Correlation with the inverse FFT inside the kernel: no complex plane reaches device memory.
//
// A team holds one segment's transform in registers and, for each template, multiplies, transforms
// back and takes powers. A block works through a few quads, whose templates stay in its L1 cache,
// for a few segments. It is bound by the issue of multiply-adds.
#include <algorithm>

#include "correlation.cuh"
#include "correlation_bands.hpp"
#include "team_fft.cuh"

namespace stretto::gpu {
namespace {

/// Rows of kLength values that start `step` apart.
struct SegmentSource {
  PaddedRow row;
  Index first;
  int step;
  Index count;
};

// A team to each segment; bound by device memory. It writes in pair order, and may work in place.
// Conjugating before and after turns the inverse transform into the forward one.
template <int Warps, bool Forward>
__global__ void __launch_bounds__(kFftBlockThreads)
    transform_kernel(SegmentSource source, float2* out) {
  using Fft = TeamFft<Warps>;
  __shared__ FftScratch scratch;
  const Index segment = Index{blockIdx.x} * Fft::kTeamsPerBlock + Fft::team();
  if (segment >= source.count) {
    return;
  }
  const auto orient = [](float2 value) { return Forward ? conjugate(value) : value; };
  FftPoints v;
  Fft(scratch).inverse(v, [&](auto pair, float2& a, float2& b) {
    const Index index = source.first + segment * source.step + Fft::input_index(pair.value);
    a = orient(source.row[index]);
    b = orient(source.row[index + Fft::kLength / 2]);
    butterfly(a, b);
  });
  float2* row = out + segment * Fft::kLength;
  unroll<kFftPairs>([&](auto slot) {
    const float2 a = orient(v[slot.value]);
    const float2 b = orient(v[slot.value + kFftPairs]);  // kLength / 2 later
    const int place = Fft::pair_order(Fft::first_output() + Fft::output_offset(slot.value));
    *reinterpret_cast<float4*>(row + place) = {a.x, a.y, b.x, b.y};
  });
}

/// One launch: some quads of a band, over a batch of segments.
struct FusedWork {
  const float4* segments;   // [segment][length / 2], in pair order
  const float4* templates;  // [quad - first_quad][parity][member][length / 2], in pair order
  int segment_count;
  int first_quad;
  int end_quad;
  int quads_per_block;
  int segments_per_team;
  int step;
  Range columns;  // Of the output; the first segment gives those from its beginning.
};

/// Keeps the bounds of a quad's members in words, and stores them after the last.
struct BoundOutput {
  using State = unsigned[kFftPoints];
  BoundStrip strip;

  __device__ int first_parity() const { return 0; }
  __device__ int end_parity() const { return 2; }
  __device__ bool wants(int /*quad*/, int /*member*/) const { return true; }

  /// `column` is that of this thread's first output, and those less than `limit` after it are
  /// valid.
  template <class Fft>
  __device__ void take(const FftPoints& v, State& words, int quad, int parity, int member,
                       Index column, int limit) const {
    unroll<kFftPairs>([&](auto pair) {
      constexpr int i = 2 * pair.value;
      const unsigned bounds = encode_bounds(power_of(v[i]), power_of(v[i + 1]));
      words[i] = __byte_perm(words[i], bounds, 0x5321);
      words[i + 1] = __byte_perm(words[i + 1], bounds, 0x7321);
    });
    if (member == kQuad - 1) {
      std::uint32_t* out = strip.words + quad * strip.quad_stride() + parity * strip.pitch + column;
      unroll<kFftPoints>([&](auto slot) {
        if (constexpr int kOffset = Fft::output_offset(slot.value); kOffset < limit) {
          __stcs(out + kOffset, words[slot.value]);
        }
      });
    }
  }
};

struct PowerOutput {
  struct State {};
  PowerRows powers;
  int parity;

  __device__ int first_parity() const { return parity; }
  __device__ int end_parity() const { return parity + 1; }
  __device__ bool wants(int quad, int member) const { return powers.row(quad, member) != nullptr; }

  template <class Fft>
  __device__ void take(const FftPoints& v, State& /*state*/, int quad, int /*parity*/, int member,
                       Index column, int limit) const {
    float* out = powers.row(quad, member) + column;
    unroll<kFftPoints>([&](auto slot) {
      if (constexpr int kOffset = Fft::output_offset(slot.value); kOffset < limit) {
        __stcs(out + kOffset, power_of(v[slot.value]));
      }
    });
  }
};

// Grid: [segments][quads], so that blocks that run together read the same segments.
template <int Warps, class Output>
__global__ void __launch_bounds__(kFftBlockThreads, 2)
    correlate_kernel(const __grid_constant__ FusedWork work,
                     const __grid_constant__ Output output) {
  using Fft = TeamFft<Warps>;
  constexpr int kRowPairs = Fft::kLength / 2;
  __shared__ FftScratch scratch;
  const Fft fft(scratch);
  const int first_quad = work.first_quad + blockIdx.x * work.quads_per_block;
  const int end_quad = min(first_quad + work.quads_per_block, work.end_quad);
  const int first_segment =
      (blockIdx.y * Fft::kTeamsPerBlock + Fft::team()) * work.segments_per_team;
  const int end_segment = min(first_segment + work.segments_per_team, work.segment_count);
  typename Output::State state{};

  for (int segment = first_segment; segment < end_segment; ++segment) {
    float4 spectrum[kFftPairs];
    unroll<kFftPairs>([&](auto pair) {
      spectrum[pair.value] = __ldcg(work.segments + Index{segment} * kRowPairs + Fft::first_pair() +
                                    kWarp * pair.value);
    });
    const Index start = work.columns.begin + Index{segment} * work.step;
    const int limit = min(Index{work.step}, work.columns.end - start) - Fft::first_output();

    for (int quad = first_quad; quad < end_quad; ++quad) {
#pragma unroll 1
      for (int row = kQuad * output.first_parity(); row < kQuad * output.end_parity(); ++row) {
        if (!output.wants(quad, row % kQuad)) {
          continue;
        }
        const float4* taps = work.templates +
                             (2 * kQuad * (quad - work.first_quad) + row) * kRowPairs +
                             Fft::first_pair();
        FftPoints v;
        fft.inverse(v, [&](auto pair, float2& a, float2& b) {
          const float4 x = spectrum[pair.value];
          const float4 t = __ldg(taps + kWarp * pair.value);
          a = float2{x.x, x.y} * float2{t.x, t.y};
          b = {x.z, x.w};
          butterfly(a, b, {t.z, t.w});
        });
        output.template take<Fft>(v, state, quad, row / kQuad, row % kQuad,
                                  start + Fft::first_output(), limit);
      }
    }
  }
}

Index table_size(const std::vector<Band>& bands) {
  Index size = 0;
  for (const Band& band : bands) {
    size += band.table_size();
  }
  return size;
}

class FusedCorrelation : public Correlation {
 public:
  FusedCorrelation(const Queue& queue, const BankView& bank, float power_scale,
                   Index workspace_bytes)
      : queue_(queue),
        knobs_(queue.device().knobs()),
        bands_(plan_fused_bands(bank.max_z_index, knobs_.segment_length)),
        table_(queue.array<Complex>(table_size(bands_))),
        segments_(queue.array<Complex>(workspace_bytes / kBytes<Complex> - table_.size())) {
    Complex* table = table_.data();
    for (const Band& band : bands_) {
      place_templates(queue, bank, band, power_scale, table);
      const PaddedRow placed({table, 1, band.table_size()});
      transform<false>(band, {placed, 0, band.length, band.table_size() / band.length}, table);
      table += band.table_size();
    }
  }

  void write_bounds(DeviceRows<const Complex> spectrum, const BoundStrip& strip) const override {
    correlate(spectrum, strip.first_bin, strip.pitch, strip.quads, BoundOutput{strip});
  }

  void write_powers(DeviceRows<const Complex> spectrum, int parity,
                    DeviceRows<float> powers) const override {
    correlate(spectrum, 0, powers.columns(), bands_.back().quads.end, PowerOutput{powers, parity});
  }

 private:
  static Index teams_per_block(const Band& band) { return kLongSegment / band.length; }

  template <bool Forward>
  void transform(const Band& band, const SegmentSource& source, Complex* out) const {
    launch(
        queue_,
        band.length == kShortSegment ? transform_kernel<1, Forward> : transform_kernel<4, Forward>,
        blocks_for(source.count, teams_per_block(band)), kFftBlockThreads, source, as_float2(out));
  }

  template <class Output>
  void correlate(DeviceRows<const Complex> spectrum, Index first_bin, Index bins, int quads,
                 const Output& output) const {
    const Complex* table = table_.data();
    for (const Band& band : bands_) {
      const Range own = intersect(band.quads, {0, quads});
      const Index batch_bins = segments_.size() / band.length * band.step();
      for (Index first = 0; first < bins && !own.empty(); first += batch_bins) {
        const Range columns = intersect({first, first + batch_bins}, {0, bins});
        const Index segments = ceil_div(columns.size(), band.step());
        transform<true>(band,
                        {PaddedRow(spectrum), first_bin + first - band.lead, band.step(), segments},
                        segments_.data());
        const FusedWork work{reinterpret_cast<const float4*>(segments_.data()),
                             reinterpret_cast<const float4*>(table),
                             static_cast<int>(segments),
                             static_cast<int>(own.begin),
                             static_cast<int>(own.end),
                             static_cast<int>(knobs_.quads_per_block),
                             static_cast<int>(knobs_.segments_per_team),
                             band.step(),
                             columns};
        const dim3 grid(blocks_for(own.size(), work.quads_per_block),
                        blocks_for(segments, teams_per_block(band) * work.segments_per_team));
        launch(queue_,
               band.length == kShortSegment ? correlate_kernel<1, Output>
                                            : correlate_kernel<4, Output>,
               grid, kFftBlockThreads, work, output);
      }
      table += band.table_size();
    }
  }

  const Queue& queue_;
  Knobs knobs_;
  std::vector<Band> bands_;
  Array<Complex> table_;
  Array<Complex> segments_;
};

Footprint fused_bytes(const Device& device, int max_z_index, Index bins) {
  constexpr Index kMostSegmentValues = 96 * kMebibyte / kBytes<Complex>;
  static_assert(kMostSegmentValues / kShortSegment <= kMostGridRows);
  const std::vector<Band> bands = plan_fused_bands(max_z_index, device.knobs().segment_length);
  Index values = kLongSegment;
  for (const Band& band : bands) {
    values = std::max(values, ceil_div(bins, band.step()) * band.length);
  }
  return {(table_size(bands) + kLongSegment) * kBytes<Complex>,
          (table_size(bands) + std::min(values, kMostSegmentValues)) * kBytes<Complex>};
}

std::unique_ptr<Correlation> make_fused(const Queue& queue, const BankView& bank, float power_scale,
                                        Index workspace_bytes) {
  return std::make_unique<FusedCorrelation>(queue, bank, power_scale, workspace_bytes);
}

}  // namespace

const CorrelationMaker kFusedCorrelation = {fused_bytes, make_fused};

}  // namespace stretto::gpu
