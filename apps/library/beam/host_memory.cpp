#include "library/beam/host_memory.hpp"

#include <algorithm>

#include "stretto/spectrum/find_interference.hpp"

namespace stretto {

Index other_host_bytes(const BeamConfig& config, const Beam& beam) {
  constexpr Index kMaskCellBytes = 64;
  // For the CUDA libraries, the pinned buffers and the folds.
  constexpr Index kProcessBytes = 3 * kGibibyte;
  const RawShape& shape = beam.raw().shape();
  const Index cells = beam.mask_recipe() ? beam.mask_recipe()->grid.cells() : 0;
  const Index listed = config.shard ? beam.own_trials().size() : beam.plan().trials();
  // Single pulses are judged from sums of the raw data, and from windows of them.
  const Index pulse_bytes = config.pulses && !config.shard
                                ? std::min(2 * kGibibyte, shape.spectra * shape.layout.channels / 4)
                                : 0;
  return kProcessBytes + cells * kMaskCellBytes +
         std::max(2 * listed * kTrialBytes + pulse_bytes,
                  beam.cleaning().is_full ? interference_host_bytes(shape) : 0);
}

}  // namespace stretto
