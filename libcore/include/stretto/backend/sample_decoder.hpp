// The stage that turns the spectra of an EncodedSource into those of its RawSource. Only a backend
// with memory of its own has it, since on the host the source does the same as it reads.
#pragma once

#include <span>

#include "stretto/backend/stage.hpp"
#include "stretto/base/rows.hpp"
#include "stretto/raw/encoded_source.hpp"

namespace stretto {

class SampleDecoder : public Stage {
 public:
  struct Spec {
    const EncodedLayout& encoded;
    SampleType type;  ///< Of the result. It has 8 bits or more, and holds every value exactly.
  };

  /// They apply to the runs that follow.
  virtual void use_scales(std::span<const ChannelScale> channels) = 0;
  /// Both are [spectrum][byte], and contiguous.
  virtual void run(DeviceRows<const std::byte> encoded, DeviceRows<std::byte> decoded) = 0;
};

using DecodingFactory = Factory<SampleDecoder>;

}  // namespace stretto
