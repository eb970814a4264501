// Spectra are processed in tiles that fit the cache. Each tile is read, put in native byte order,
// unpacked to at least a byte a sample, and then summed and scaled. Every inner loop vectorises, so
// conversion costs about as much as the read itself.
#include "raw/sample_reader.hpp"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace stretto {
namespace {

constexpr Index kTileBytes = 128 * 1024;

void swap_byte_order(std::span<std::byte> span, int bits) {
  std::byte* const bytes = span.data();
  const Index size = std::ssize(span);
  // A 32-bit swap is a 16-bit swap and a rotation. Unlike bswap, SSE2 has vectors for both.
  for (Index i = 0; i < size / 2; ++i) {
    store(bytes, i, std::rotl(load<std::uint16_t>(bytes, i), 8));
  }
  for (Index i = 0; bits == 32 && i < size / 4; ++i) {
    store(bytes, i, std::rotl(load<std::uint32_t>(bytes, i), 16));
  }
}

/// Gives each sample a byte of its own. `sign_bit` is 0 for unsigned samples.
template <int Bits, bool HighFirst>
void expand_bits(const std::byte* __restrict packed, Index bytes, std::uint8_t sign_bit,
                 std::byte* __restrict expanded) {
  constexpr int kPerByte = 8 / Bits;
  for (Index i = 0; i < bytes; ++i) {
    for (int k = 0; k < kPerByte; ++k) {
      const int shift = Bits * (HighFirst ? kPerByte - 1 - k : k);
      const auto field = static_cast<std::uint8_t>(packed[i] >> shift & std::byte{(1 << Bits) - 1});
      expanded[i * kPerByte + k] = static_cast<std::byte>((field ^ sign_bit) - sign_bit);
    }
  }
}

template <bool HighFirst>
auto* expander(int bits) {
  return bits == 1   ? expand_bits<1, HighFirst>
         : bits == 2 ? expand_bits<2, HighFirst>
                     : expand_bits<4, HighFirst>;
}

/// The type that holds the sum of two samples.
template <class Stored>
using Wider = std::conditional_t<std::is_signed_v<Stored>, std::int16_t, std::uint16_t>;

template <class Stored, class Sum>
void add_two(const std::byte* __restrict first, Index channels, std::byte* __restrict out) {
  for (Index c = 0; c < channels; ++c) {
    store(out, c, static_cast<Sum>(load<Stored>(first, c) + load<Stored>(first, channels + c)));
  }
}

struct Terms {
  float zero;
  const float* scale;
  const float* offset;
  const float* weight;
};

template <class Stored, int Polarisations>
void scale_and_add(const std::byte* __restrict first, Index channels, Terms terms,
                   std::byte* __restrict out) {
  for (Index c = 0; c < channels; ++c) {
    const auto value = [&](Index i) {
      const auto sample = static_cast<float>(load<Stored>(first, i));
      return ((sample - terms.zero) * terms.scale[i] + terms.offset[i]) * terms.weight[c];
    };
    store<float>(out, c, Polarisations == 1 ? value(c) : value(c) + value(channels + c));
  }
}

template <class Stored>
void widen(const std::byte* __restrict bytes, std::span<float> values) {
  for (Index i = 0; i < std::ssize(values); ++i) {
    values[i] = load<Stored>(bytes, i);
  }
}

void apply_mask(const std::byte* __restrict mask, Index size, std::byte* __restrict spectrum) {
  for (Index i = 0; i < size; ++i) {
    spectrum[i] &= mask[i];
  }
}

}  // namespace

RawLayout presented_layout(const StoredSamples& samples, bool scaled, bool descending) {
  const bool sums = samples.used.size() > 1;
  const bool stays_packed =
      samples.polarisations == 1 && !samples.is_signed && samples.spectrum_bits() % 8 == 0;
  RawLayout layout{.channels = samples.channels, .descending = descending};
  if (scaled || samples.bits == 32 || (samples.bits == 16 && sums)) {
    layout.type = SampleType::f32;
  } else if (samples.bits == 16 || (samples.bits == 8 && sums)) {
    layout.type = samples.is_signed ? SampleType::i16 : SampleType::u16;
  } else if (samples.bits == 8 || !stays_packed) {
    layout.type = samples.is_signed ? SampleType::i8 : SampleType::u8;
  } else {
    layout.type = samples.bits == 1   ? SampleType::u1
                  : samples.bits == 2 ? SampleType::u2
                                      : SampleType::u4;
    layout.high_bits_first = samples.high_bits_first;
  }
  return layout;
}

void unpack_floats(const RawLayout& layout, std::span<const std::byte> packed,
                   std::span<float> values) {
  const int bits = sample_bits(layout.type);
  require(std::ssize(values) * bits == std::ssize(packed) * 8, "the buffers must match");
  if (bits < 8) {
    std::vector<std::byte> expanded(values.size());
    const auto expand = layout.high_bits_first ? expander<true>(bits) : expander<false>(bits);
    expand(packed.data(), std::ssize(packed), 0, expanded.data());
    widen<std::uint8_t>(expanded.data(), values);
  } else if (bits == 32) {
    widen<float>(packed.data(), values);
  } else if (sample_bias(layout.type) == 0) {
    (bits == 8 ? widen<std::uint8_t> : widen<std::uint16_t>)(packed.data(), values);
  } else {
    (bits == 8 ? widen<std::int8_t> : widen<std::int16_t>)(packed.data(), values);
  }
}

template <class Real>
void decode_array(const SubintArray& array, std::span<const std::byte> subint_bytes,
                  Index first_byte, std::span<Real> values) {
  const Index start = array.offset - first_byte;
  require(start >= 0 && std::ssize(values) <= array.count &&
              start + std::ssize(values) * array.element_bytes <= std::ssize(subint_bytes),
          "an array must lie within the bytes that were read");
  const std::byte* const bytes = subint_bytes.data() + start;
  for (Index i = 0; i < std::ssize(values); ++i) {
    values[i] = array.element_bytes == 4
                    ? std::bit_cast<float>(__builtin_bswap32(load<std::uint32_t>(bytes, i)))
                    : static_cast<Real>(
                          std::bit_cast<double>(__builtin_bswap64(load<std::uint64_t>(bytes, i))));
  }
}

template void decode_array(const SubintArray&, std::span<const std::byte>, Index, std::span<float>);
template void decode_array(const SubintArray&, std::span<const std::byte>, Index,
                           std::span<double>);

SampleReader::SampleReader(const RawFile& file, const RawLayout& layout)
    : file_(file),
      samples_(file.info.samples),
      layout_(layout),
      input_(file.info.path, file.version) {
  const Calibration& calibration = file.info.calibration;
  const bool to_floats = layout.type == SampleType::f32;
  const bool calibrated = !calibration.keeps_integers() || calibration.weights;
  scales_ = to_floats && (calibrated || !samples_.is_float || samples_.used.size() > 1);
  masks_ = !to_floats && calibration.weights;
  passes_bytes_ =
      !scales_ && samples_.polarisations == 1 && samples_.bits == sample_bits(layout.type);
}

void SampleReader::read(Range stored, std::span<std::byte> packed) {
  const Index subint_spectra = file_.info.subint_spectra;
  // Bytes that need no work at all gain nothing from tiles, and some file systems like long reads.
  const Index tile_spectra =
      passes_bytes_ && !masks_ && samples_.bits <= 8
          ? subint_spectra
          : ceil_div(kTileBytes * 8, samples_.spectrum_samples() * std::max(8, samples_.bits));
  for (Index at = stored.begin; at < stored.end;) {
    const Index count =
        std::min({stored.end - at, subint_spectra - at % subint_spectra, tile_spectra});
    read_subint({at, at + count}, packed.subspan((at - stored.begin) * layout_.spectrum_bytes(),
                                                 count * layout_.spectrum_bytes()));
    at += count;
  }
}

void SampleReader::read_subint(Range spectra, std::span<std::byte> packed) {
  const Index subint = spectra.begin / file_.info.subint_spectra;
  if ((scales_ || masks_) && subint != calibrated_subint_) {
    load_calibration(subint);
  }
  const Index spectrum_bytes = layout_.spectrum_bytes();
  if (passes_bytes_) {
    input_.read(file_.byte_of(spectra.begin), packed);
    if (samples_.big_endian) {
      swap_byte_order(packed, samples_.bits);
    }
  } else {
    convert(read_native(spectra), spectra.size(), packed.data());
  }
  for (Index t = 0; masks_ && t < spectra.size(); ++t) {
    apply_mask(mask_.data(), spectrum_bytes, &packed[t * spectrum_bytes]);
  }
}

void SampleReader::load_array(const SubintArray& array, Index subint, std::span<float> values) {
  const SubintArray part = used_part(array, samples_);
  bytes_.resize(std::max(std::ssize(bytes_), part.bytes().size()));
  input_.read(file_.subint_start(subint) + part.offset,
              std::span(bytes_).first(part.bytes().size()));
  for (Index at = 0; at < std::ssize(values); at += part.count) {
    decode_array(part, bytes_, part.offset, values.subspan(at, part.count));
  }
}

void SampleReader::load_terms(Index subint) {
  const Calibration& calibration = file_.info.calibration;
  const Index channels = samples_.channels;
  const auto load_or_fill = [&](bool matters, const SubintArray& array, float trivial, Index count,
                                std::vector<float>& values) {
    values.assign(count, trivial);
    if (matters) {
      load_array(array, subint, values);
    }
  };
  load_or_fill(calibration.weights, file_.weights, 1.0F, channels, weight_);
  load_or_fill(calibration.scales, file_.scales, 1.0F, channels * samples_.used.size(), scale_);
  load_or_fill(calibration.offsets, file_.offsets, 0.0F, std::ssize(scale_), offset_);
  // A dead channel often has NaN for its scale, and NaN times a weight of 0 is still NaN.
  for (Index first = 0; calibration.weights && first < std::ssize(scale_); first += channels) {
    for (Index c = 0; c < channels; ++c) {
      scale_[first + c] = weight_[c] == 0.0F ? 0.0F : scale_[first + c];
      offset_[first + c] = weight_[c] == 0.0F ? 0.0F : offset_[first + c];
    }
  }
}

void SampleReader::load_calibration(Index subint) {
  load_terms(subint);
  if (masks_) {
    // -1 sets every bit of a signed sample, and an unsigned one saturates.
    const float all_bits = samples_.is_signed ? -1.0F : std::numeric_limits<float>::max();
    std::ranges::transform(weight_, weight_.begin(), [=](float w) { return w * all_bits; });
    RawLayout as_stored = layout_;
    as_stored.descending = false;
    mask_.resize(layout_.spectrum_bytes());
    pack_spectrum(as_stored, weight_, mask_);
  }
  calibrated_subint_ = subint;
}

std::vector<ChannelScale> SampleReader::read_scales(Index subint) {
  load_terms(subint);
  calibrated_subint_ = -1;
  std::vector<ChannelScale> channels(samples_.channels);
  const std::size_t second = scale_.size() - channels.size();
  for (std::size_t c = 0; c < channels.size(); ++c) {
    channels[c] = {static_cast<float>(file_.info.calibration.zero),
                   {scale_[c], scale_[second + c]},
                   {offset_[c], offset_[second + c]},
                   weight_[c]};
  }
  return channels;
}

void SampleReader::read_ahead(Range stored) const {
  // Linux takes at most a disk's read-ahead window from each call, and that can be this small.
  constexpr Index kStepBytes = Index{128} * 1024;
  for (Index at = file_.byte_of(stored.begin), end = file_.byte_of(stored.end); at < end;
       at += kStepBytes) {
    ::posix_fadvise(input_.descriptor(), at, std::min(kStepBytes, end - at), POSIX_FADV_WILLNEED);
  }
}

const std::byte* SampleReader::read_native(Range spectra) {
  const Index first_bit = spectra.begin % file_.info.subint_spectra * samples_.spectrum_bits() % 8;
  const Index size = ceil_div(first_bit + spectra.size() * samples_.spectrum_bits(), 8);
  bytes_.resize(std::max(std::ssize(bytes_), size));
  const std::span<std::byte> bytes = std::span(bytes_).first(size);
  input_.read(file_.byte_of(spectra.begin), bytes);
  const int bits = samples_.bits;
  if (samples_.big_endian) {
    swap_byte_order(bytes, bits);
  }
  if (bits >= 8) {
    return bytes.data();
  }
  expanded_.resize(std::max(std::ssize(expanded_), size * 8 / bits));
  const auto expand = samples_.high_bits_first ? expander<true>(bits) : expander<false>(bits);
  const auto sign_bit = static_cast<std::uint8_t>(samples_.is_signed ? 1 << (bits - 1) : 0);
  expand(bytes.data(), size, sign_bit, expanded_.data());
  return expanded_.data() + first_bit / bits;
}

void SampleReader::convert(const std::byte* native, Index spectra, std::byte* packed) const {
  if (samples_.is_float) {
    convert_from<float>(native, spectra, packed);
  } else if (samples_.bits == 32) {
    samples_.is_signed ? convert_from<std::int32_t>(native, spectra, packed)
                       : convert_from<std::uint32_t>(native, spectra, packed);
  } else if (samples_.bits == 16) {
    samples_.is_signed ? convert_from<std::int16_t>(native, spectra, packed)
                       : convert_from<std::uint16_t>(native, spectra, packed);
  } else {
    samples_.is_signed ? convert_from<std::int8_t>(native, spectra, packed)
                       : convert_from<std::uint8_t>(native, spectra, packed);
  }
}

template <class Stored>
void SampleReader::convert_from(const std::byte* native, Index spectra, std::byte* packed) const {
  const Index channels = samples_.channels;
  const bool sums = samples_.used.size() > 1;
  const Terms terms{static_cast<float>(file_.info.calibration.zero), scale_.data(), offset_.data(),
                    weight_.data()};
  for (Index t = 0; t < spectra; ++t) {
    const std::byte* const first =
        native + (t * samples_.polarisations + samples_.used.begin) * channels * kBytes<Stored>;
    std::byte* const out = packed + t * layout_.spectrum_bytes();
    if (scales_) {
      sums ? scale_and_add<Stored, 2>(first, channels, terms, out)
           : scale_and_add<Stored, 1>(first, channels, terms, out);
    } else if (!sums) {
      std::memcpy(out, first, layout_.spectrum_bytes());
    } else if constexpr (sizeof(Stored) == 1) {
      samples_.bits == 8 ? add_two<Stored, Wider<Stored>>(first, channels, out)
                         : add_two<Stored, Stored>(first, channels, out);
    }
  }
}

}  // namespace stretto
