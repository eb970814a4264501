#pragma once

#include "backend/memory.hpp"
#include "stretto/backend/stage.hpp"

namespace stretto::cpu {

/// Gives StageTable the CPU's stages. Each stage's source file specialises these functions.
struct Stages {
  using Context = cpu::Context;
  using Device = int;  ///< A footprint depends only on the number of threads.

  template <class S>
  static std::unique_ptr<S> make(const Context& context, const typename S::Spec&);
  template <class S>
  static Footprint footprint(int threads, const typename S::Spec&);
};

}  // namespace stretto::cpu
