#pragma once

#include <memory>

#include "backend/stream.hpp"
#include "stretto/backend/stage.hpp"

namespace stretto::gpu {

/// Gives StageTable the GPU's stages. Each stage's source file specialises these functions.
struct Stages {
  using Context = Stream;
  using Device = gpu::Device;

  template <class S>
  static std::unique_ptr<S> make(const Stream& stream, const typename S::Spec&);
  template <class S>
  static Footprint footprint(const Device& device, const typename S::Spec&);
};

}  // namespace stretto::gpu
