// Spectra are transposed in square tiles of 32-bit words, whatever the sample size. A vector then
// holds the same word of consecutive samples, and a shift and a mask extract each channel in it.
#include "dedisp/channel_history.hpp"

#include <algorithm>
#include <array>

#include "backend/parallel.hpp"
#include "backend/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dedisp/channel_history.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backend/transpose-inl.hpp"

#ifndef STRETTO_CHANNEL_HISTORY_JOB
#define STRETTO_CHANNEL_HISTORY_JOB
namespace stretto::cpu {
namespace {

/// The largest side of a square tile. Unpacking may write this many samples past the end of a job.
constexpr int kWidestSquare = 16;

struct UnpackJob {
  RawLayout layout;
  int downsample;
  const std::byte* spectra;
  Index samples;
  void* rows;  ///< Channel 0's first sample.
  Index stride;
};

}  // namespace
}  // namespace stretto::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace stretto::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<std::uint32_t, kWidestSquare> kWords;
using Words = hn::Vec<decltype(kWords)>;
constexpr int kSide = static_cast<int>(hn::MaxLanes(kWords));
constexpr int kWordBits = 32;
constexpr Index kSquareBytes = kSide * kWordBits / 8;

/// Loads and transposes a tile: kSquareBytes from `first_byte` of spectrum `phase` of each of kSide
/// downsampled samples. Samples past the end repeat the last, and bytes past the end are 0.
HWY_INLINE void load_square(const UnpackJob& job, Index first_sample, int phase, Index first_byte,
                            Words* square) {
  const Index row_bytes = job.layout.spectrum_bytes();
  const std::byte* end = job.spectra + job.samples * job.downsample * row_bytes;
  STRETTO_UNROLL
  for (int i = 0; i < kSide; ++i) {
    const Index sample = std::min(first_sample + i, job.samples - 1);
    const std::byte* from =
        job.spectra + (sample * job.downsample + phase) * row_bytes + first_byte;
    std::array<std::byte, kSquareBytes> padded;
    if (HWY_UNLIKELY(end - from < kSquareBytes)) {
      padded.fill(std::byte{0});
      std::copy(from, end, padded.begin());
      from = padded.data();
    }
    __builtin_prefetch(from + kAlignment, 0, 2);
    square[i] = hn::LoadU(kWords, reinterpret_cast<const std::uint32_t*>(from));
  }
  transpose(kWords, square);
}

/// The channels in kSquareBytes of a spectrum, and their rows.
template <class Sample>
struct Column {
  Column(const UnpackJob& job, Index first_byte) {
    const int bits = sample_bits(job.layout.type);
    const auto first = static_cast<int>(first_byte * 8 / bits);
    channels = std::min(kSide * kWordBits / bits, job.layout.channels - first);
    first_row = static_cast<Sample*>(job.rows) + job.layout.position(first) * job.stride;
    step = job.layout.descending ? -job.stride : job.stride;
  }

  /// Returns the address of a sample in the column's channel `own`, and prefetches the next line.
  Sample* address(int own, Index sample) const {
    Sample* place = first_row + own * step + sample;
    __builtin_prefetch(reinterpret_cast<const std::byte*>(place) + kAlignment, 1, 2);
    return place;
  }

  int channels;
  Sample* first_row;
  Index step;
};

/// For float storage, the bias is removed before conversion, so that a sum is rounded only once.
template <class Sample>
HWY_INLINE void store_sums(Words sums, [[maybe_unused]] int summed_bias, Sample* to) {
  const hn::Rebind<Sample, decltype(kWords)> samples;
  if constexpr (std::is_same_v<Sample, float>) {
    const hn::RebindToSigned<decltype(kWords)> ints;
    const auto unbiased = hn::Sub(hn::BitCast(ints, sums), hn::Set(ints, summed_bias));
    hn::StoreU(hn::ConvertTo(samples, unbiased), samples, to);
  } else if constexpr (std::is_same_v<Sample, std::uint32_t>) {
    hn::StoreU(sums, samples, to);
  } else {
    hn::StoreU(hn::TruncateTo(samples, sums), samples, to);
  }
}

template <class Sample>
void unpack_integers(const UnpackJob job, Index first_byte) {
  const Column<Sample> column(job, first_byte);
  const int bits = sample_bits(job.layout.type);
  const int bias = sample_bias(job.layout.type);
  const int flip = bits < 8 && job.layout.high_bits_first ? 8 - bits : 0;
  const Words mask = hn::Set(kWords, (1U << bits) - 1);
  const Words sign_bit = hn::Set(kWords, bias);  // Flipping it adds the bias.
  Words sums[kSide * kWordBits];
  for (Index sample = 0; sample < job.samples; sample += kSide) {
    for (int phase = 0; phase < job.downsample; ++phase) {
      Words square[kSide];
      load_square(job, sample, phase, first_byte, square);
      for (int word = 0, own = 0; own < column.channels; ++word) {
        for (int shift = 0; shift < kWordBits && own < column.channels; shift += bits, ++own) {
          Words values =
              hn::Xor(hn::And(hn::ShiftRightSame(square[word], shift ^ flip), mask), sign_bit);
          values = phase == 0 ? values : hn::Add(sums[own], values);
          if (phase + 1 < job.downsample) {
            sums[own] = values;
          } else {
            store_sums(values, bias * job.downsample, column.address(own, sample));
          }
        }
      }
    }
  }
}

/// Downsamples in double, so that each sum is rounded to float only once.
void unpack_floats(const UnpackJob job, Index first_byte) {
  const Column<float> column(job, first_byte);
  const hn::RebindToFloat<decltype(kWords)> floats;
  for (Index sample = 0; sample < job.samples; sample += kSide) {
    alignas(kAlignment) std::array<float, Index{kSide} * kSide> values;
    std::array<double, values.size()> sums;
    for (int phase = 0; phase < job.downsample; ++phase) {
      Words square[kSide];
      load_square(job, sample, phase, first_byte, square);
      for (int own = 0; own < kSide; ++own) {
        hn::Store(hn::BitCast(floats, square[own]), floats, &values[own * kSide]);
      }
      for (int i = 0; job.downsample > 1 && i < kSide * kSide; ++i) {
        sums[i] = (phase == 0 ? 0.0 : sums[i]) + values[i];
        values[i] = static_cast<float>(sums[i]);
      }
    }
    for (int own = 0; own < column.channels; ++own) {
      hn::StoreU(hn::Load(floats, &values[own * kSide]), floats, column.address(own, sample));
    }
  }
}

void unpack(const UnpackJob& job, Storage storage) {
  constexpr std::array kByStorage = {unpack_integers<std::uint8_t>, unpack_integers<std::uint16_t>,
                                     unpack_integers<std::uint32_t>, unpack_integers<float>};
  const auto unpack_column =
      job.layout.type == SampleType::f32 ? unpack_floats : kByStorage[static_cast<int>(storage)];
  for (Index byte = 0; byte < job.layout.spectrum_bytes(); byte += kSquareBytes) {
    unpack_column(job, byte);
  }
}

}  // namespace
}  // namespace stretto::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stretto::cpu {
namespace {

HWY_EXPORT(unpack);

/// The spectra in one thread's task. Tasks are smaller if some threads would otherwise be idle.
constexpr Index kSpectraPerPiece = 1024;

Index ring_samples(Index samples, Index longest_read) {
  return round_up(std::max(samples + kWidestSquare, longest_read), kAlignment);
}

Index row_stride(Storage storage, Index samples, Index longest_read) {
  return odd_stride(ring_samples(samples, longest_read) + longest_read, storage_bytes(storage));
}

}  // namespace

ChannelHistory::ChannelHistory(const Context& context, const RawLayout& layout, int downsample,
                               Storage storage, Index samples, Index longest_read)
    : threads_(context.threads),
      layout_(layout),
      downsample_(downsample),
      storage_(storage),
      samples_(samples),
      longest_read_(longest_read),
      ring_(ring_samples(samples, longest_read)),
      stride_(row_stride(storage, samples, longest_read)),
      rows_(context.ledger, layout.channels * stride_ * storage_bytes(storage)) {
  parallel_pieces(threads_, {0, rows_.size()}, 2 * kMebibyte, [&](Range piece, int) {
    std::fill_n(&rows_[piece.begin], piece.size(), std::byte{0});
  });
}

Index ChannelHistory::bytes(int channels, Storage storage, Index samples, Index longest_read) {
  return channels * row_stride(storage, samples, longest_read) * storage_bytes(storage);
}

void ChannelHistory::load(Index first_sample, DeviceRows<const std::byte> spectra) {
  require(spectra.columns() == layout_.spectrum_bytes() && spectra.stride() == spectra.columns() &&
              spectra.rows() % downsample_ == 0,
          "a load must be whole samples of adjacent spectra");
  if (first_sample != held_.end) {
    origin_ = held_.begin = first_sample;
  }
  held_.end = first_sample + spectra.rows() / downsample_;
  held_.begin = std::max(held_.begin, held_.end - samples_);
  for (Index next = std::max(first_sample, held_.begin); next < held_.end;) {
    const Index count = std::min(held_.end - next, ring_ - position(next));
    const Index first_row = (next - first_sample) * downsample_;
    write(position(next), spectra.take_rows({first_row, first_row + count * downsample_}));
    next += count;
  }
}

void ChannelHistory::write(Index position, DeviceRows<const std::byte> spectra) {
  const Index count = spectra.rows() / downsample_;
  const Index size = storage_bytes(storage_);
  const Index piece_samples =
      round_up(std::min(ceil_div(kSpectraPerPiece, downsample_), ceil_div(count, threads_)),
               kAlignment / size);
  parallel_pieces(threads_, {0, count}, piece_samples, [&](Range piece, int) {
    HWY_DYNAMIC_DISPATCH(unpack)
    ({layout_, downsample_, spectra.row_data(piece.begin * downsample_), piece.size(),
      &rows_[(position + piece.begin) * size], stride_},
     storage_);
  });
  const Range repeated = intersect({position, position + count}, {0, longest_read_});
  if (!repeated.empty()) {
    parallel_pieces(threads_, {0, layout_.channels}, 256, [&](Range channels, int) {
      for (Index channel = channels.begin; channel < channels.end; ++channel) {
        std::byte* start = &rows_[(channel * stride_ + repeated.begin) * size];
        std::copy_n(start, repeated.size() * size, start + ring_ * size);
      }
    });
  }
}

}  // namespace stretto::cpu
#endif
