// The last samples of each channel, unpacked, downsampled and adjacent in time.
#pragma once

#include "backend/memory.hpp"
#include "stretto/raw/raw_source.hpp"

namespace stretto::cpu {

/// How a sample, or a sum of samples, is held. Integers have sample_bias() added.
enum class Storage { u8, u16, u32, f32 };

constexpr Index storage_bytes(Storage storage) {
  return storage == Storage::u8 ? 1 : storage == Storage::u16 ? 2 : 4;
}

/// A ring for each channel. Its start is repeated after its end, so that no read need wrap.
class ChannelHistory {
 public:
  /// A sample is the sum of `downsample` spectra. It remembers `samples` of them, and lets
  /// `longest_read` be read from any.
  ChannelHistory(const Context& context, const RawLayout& layout, int downsample, Storage storage,
                 Index samples, Index longest_read);

  static Index bytes(int channels, Storage storage, Index samples, Index longest_read);

  /// As Dedisperser::load.
  void load(Index first_sample, DeviceRows<const std::byte> spectra);

  Range held() const { return held_; }
  Index position(Index sample) const { return (sample - origin_) % ring_; }

  /// `position` may run past the ring by less than the samples remembered. What lies beyond held()
  /// may be read, and means nothing.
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
