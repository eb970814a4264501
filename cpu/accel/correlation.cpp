#include "accel/correlation.hpp"

#include <algorithm>
#include <numeric>

#include "backend/parallel.hpp"

namespace stretto::cpu {
namespace {

/// A thread correlates this many segments with one row's templates before it moves to the next row,
/// so that it reads the templates from memory once and then from its L2 cache.
constexpr Index kBatchSegments = 8;

/// Bounds an amplitude's rounding error, relative to sqrt(total power of its segment). The worst
/// case is next to an isolated spike, where the error is a few ulps of the spike.
constexpr double kRelativeError = 0x1p-20;

int row_margin(const ZRows& rows, Index row, int w_index) {
  const Range z = rows.z_indices(row);
  const int widest = template_half_width(static_cast<int>(std::max(-z.begin, z.end - 1)), w_index);
  return static_cast<int>(round_up(widest, Correlation::kGridBins / 2));
}

/// A longer segment wastes a smaller share on overlap, but outgrows the L1 cache.
int segment_length(int margin) {
  return margin <= 192 ? 1024 : margin <= 448 ? 2048 : 4096;
}

float total_power(const Complex* values, Index count) {
  constexpr int kChains = 16;
  std::array<float, kChains> sums{};
  const auto* parts = reinterpret_cast<const float*>(values);
  for (Index first = 0; first < 2 * count; first += kChains) {
    for (int chain = 0; chain < kChains; ++chain) {
      sums[chain] += parts[first + chain] * parts[first + chain];
    }
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0F);
}

}  // namespace

struct Correlation::Request {
  std::span<const Complex> spectrum;
  Range bins;
  const Layer& layer;
  Range rows;
  Range parities;
  const Sink& sink;
};

/// One thread's arrays, for segments of one length.
struct Correlation::Scratch {
  Scratch(float* memory, Index length)
      : segment(reinterpret_cast<Complex*>(memory)),
        transformed(segment + length),
        batch(memory + 4 * length),
        powers{batch + 2 * kBatchSegments * length, batch + (2 * kBatchSegments + 1) * length},
        fft(powers[1] + length) {}

  static Index size(int length) {
    return (6 + 2 * kBatchSegments) * length + SegmentFft::scratch_size(length);
  }

  Complex* segment;
  Complex* transformed;
  float* batch;  ///< [kBatchSegments] transforms, in SegmentFft::arrange() order.
  std::array<float*, 2> powers;
  float* fft;
};

Correlation::Correlation(const Context& context, const TemplateBank& bank, const ZRows& rows)
    : threads_(context.threads),
      rows_(rows),
      layers_(make_layers(rows, bank.max_w_index())),
      responses_(context.ledger, layers_.back().response_starts.back()),
      scratch_(context, Scratch::size(layers_.back().bands.back().length)) {
  require(rows.max_z_index == bank.max_z_index(), "the rows must be those of the bank");
  for (const Layer& layer : layers_) {
    for (const Band& band : layer.bands) {
      if (!transforms_.contains(band.length)) {
        transforms_.emplace(band.length, Transforms{{band.length, Direction::forward},
                                                    {context.ledger, band.length}});
      }
    }
    parallel_items(threads_, 2 * (2 * rows.max_z_index + 1), [&](Index item, int thread) {
      compute_response(bank, layer, static_cast<int>(item / 2) - rows.max_z_index,
                       static_cast<int>(item % 2), thread);
    });
  }
}

Index Correlation::bytes(const ZRows& rows, int max_w_index, int threads) {
  const Layer last = make_layers(rows, max_w_index).back();
  const int longest = last.bands.back().length;
  Index total = Array<float>::bytes(last.response_starts.back()) +
                PerThread<float>::bytes(threads, Scratch::size(longest));
  for (int length = SegmentFft::kMinLength; length <= longest; length *= 2) {
    total += SegmentFft::bytes(length);
  }
  return total;
}

std::vector<Correlation::Band> Correlation::make_bands(const ZRows& rows, int w_index) {
  std::vector<Band> bands;
  for (Index row = 0; row < rows.all().end; ++row) {
    const int margin = row_margin(rows, row, w_index);
    auto band = std::ranges::lower_bound(bands, margin, {}, &Band::margin);
    if (band == bands.end() || band->margin != margin) {
      band = bands.insert(band, {margin, segment_length(margin), {}});
    }
    band->rows.push_back(row);
  }
  return bands;
}

std::vector<Correlation::Layer> Correlation::make_layers(const ZRows& rows, int max_w_index) {
  std::vector<Layer> layers;
  Index end = 0;
  for (int w_index = -max_w_index; w_index <= max_w_index; ++w_index) {
    std::vector<Index> starts{end};
    for (int z_index = -rows.max_z_index; z_index <= rows.max_z_index; ++z_index) {
      end += 4 * Index{segment_length(row_margin(rows, rows.row_of(z_index), w_index))};
      starts.push_back(end);
    }
    layers.push_back({w_index, make_bands(rows, w_index), std::move(starts)});
  }
  return layers;
}

float* Correlation::response(const Layer& layer, Index z_index, Index parity) const {
  const Index* start = &layer.response_starts[z_index + rows_.max_z_index];
  return &responses_[start[0] + parity * (start[1] - start[0]) / 2];
}

void Correlation::compute_response(const TemplateBank& bank, const Layer& layer, int z_index,
                                   int parity, int thread) {
  const int margin = row_margin(rows_, rows_.row_of(z_index), layer.w_index);
  const int length = segment_length(margin);
  const Scratch scratch(scratch_[thread], length);
  // The taps are reversed, so that the convolution's output 0 is the amplitude at bin `margin`.
  std::fill_n(scratch.segment, length, Complex{});
  Index offset = margin + first_tap_bin(parity, z_index, layer.w_index);
  for (const Complex tap : bank.taps(z_index, parity, layer.w_index)) {
    scratch.segment[(length - offset++) % length] = tap / static_cast<float>(length);
  }
  const Transforms& transforms = transforms_.at(length);
  transforms.forward.run(scratch.segment, scratch.transformed);
  transforms.inverse.arrange(scratch.transformed, response(layer, z_index, parity));
}

void Correlation::run(std::span<const Complex> spectrum, Range bins, int w_index, Range rows,
                      Range parities, const Sink& sink) const {
  struct Batch {
    const Band* band;
    Range segments;
  };
  const Layer& layer = layers_[w_index + std::ssize(layers_) / 2];
  std::vector<Batch> batches;
  for (const Band& band : layer.bands) {
    if (std::ranges::any_of(band.rows, [&](Index row) { return rows.contains(row); })) {
      const Index end = ceil_div(bins.end, band.step());
      for (Index first = bins.begin / band.step(); first < end; first += kBatchSegments) {
        batches.push_back({&band, {first, std::min(first + kBatchSegments, end)}});
      }
    }
  }
  const Request request{spectrum, bins, layer, rows, parities, sink};
  parallel_items(threads_, std::ssize(batches), [&](Index index, int thread) {
    run_batch(request, *batches[index].band, batches[index].segments, thread);
  });
}

/// Returns the segment's RowPowers::error_power.
float Correlation::transform_segment(std::span<const Complex> spectrum, const Band& band,
                                     Index first_bin, const Scratch& scratch,
                                     float* arranged) const {
  const Range wanted{first_bin - band.margin, first_bin - band.margin + band.length};
  const Range present = intersect(wanted, {0, std::ssize(spectrum)});
  if (present != wanted) {
    std::fill_n(scratch.segment, band.length, Complex{});
  }
  if (!present.empty()) {
    std::copy_n(&spectrum[present.begin], present.size(),
                scratch.segment + (present.begin - wanted.begin));
  }
  const Transforms& transforms = transforms_.at(band.length);
  transforms.forward.run(scratch.segment, scratch.transformed);
  transforms.inverse.arrange(scratch.transformed, arranged);
  return static_cast<float>(kRelativeError * kRelativeError *
                            total_power(scratch.segment, band.length));
}

void Correlation::run_batch(const Request& request, const Band& band, Range segments,
                            int thread) const {
  const Scratch scratch(scratch_[thread], band.length);
  const SegmentFft& fft = transforms_.at(band.length).inverse;
  std::array<float, kBatchSegments> error_powers{};
  for (Index slot = 0; slot < segments.size(); ++slot) {
    error_powers[slot] =
        transform_segment(request.spectrum, band, (segments.begin + slot) * band.step(), scratch,
                          scratch.batch + 2 * slot * band.length);
  }
  for (const Index row : band.rows) {
    if (!request.rows.contains(row)) {
      continue;
    }
    const Range z_indices = rows_.z_indices(row);
    for (Index slot = 0; slot < segments.size(); ++slot) {
      const Index first_bin = (segments.begin + slot) * band.step();
      RowPowers result{.row = row,
                       .bins = intersect({first_bin, first_bin + band.step()}, request.bins),
                       .error_power = error_powers[slot]};
      for (Index parity = request.parities.begin; parity < request.parities.end; ++parity) {
        for (Index z_index = z_indices.begin; z_index < z_indices.end; ++z_index) {
          fft.update_max_powers(scratch.batch + 2 * slot * band.length,
                                response(request.layer, z_index, parity),
                                z_index == z_indices.begin, scratch.powers[parity], scratch.fft);
        }
        result.powers[parity] = scratch.powers[parity] + (result.bins.begin - first_bin);
      }
      request.sink(result);
    }
  }
}

}  // namespace stretto::cpu
