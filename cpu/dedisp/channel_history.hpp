// The most recent samples of each channel: unpacked, downsampled and contiguous in time.
#pragma once

#include "backend/memory.hpp"
#include "stretto/raw/raw_source.hpp"

namespace stretto::cpu {

/// The type that stores a sample or a sum of samples. Integers have sample_bias() added.
enum class Storage { u8, u16, u32, f32 };

constexpr Index storage_bytes(Storage storage) {
  return storage == Storage::u8 ? 1 : storage == Storage::u16 ? 2 : 4;
}

/// A ring buffer per channel. Each ring's start is mirrored after its end, so reads never wrap.
class ChannelHistory {
 public:
  /// A sample is the sum of `downsample` spectra. The rings keep the last `samples` of them, and
  /// `longest_read` contiguous samples can be read from any position.
  ChannelHistory(const Context& context, const RawLayout& layout, int downsample, Storage storage,
                 Index samples, Index longest_read);

  static Index bytes(int channels, Storage storage, Index samples, Index longest_read);

  /// See Dedisperser::load.
  void load(Index first_sample, DeviceRows<const std::byte> spectra);

  Range held() const { return held_; }
  Index position(Index sample) const { return (sample - origin_) % ring_; }

  /// `position` may exceed the ring's length by less than `samples`. It is safe to read beyond
  /// held(), but the values there are meaningless.
  template <class Sample>
  const Sample* at(Index channel, Index position) const {
    return reinterpret_cast<const Sample*>(rows_.data()) + channel * stride_ +
           (position < ring_ ? position : position - ring_);
  }

 private:
  void write(Index position, DeviceRows<const std::byte> spectra);

  int threads_;
  RawLayout layout_;
  int downsample_;
  Storage storage_;
  Index samples_;
  Index longest_read_;
  Index ring_;
  Index stride_;
  Array<std::byte> rows_;
  Index origin_ = 0;  // A sample whose position is 0
  Range held_;
};

}  // namespace stretto::cpu
