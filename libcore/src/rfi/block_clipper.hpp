// PRESTO's cleaning: masking, and then clipping or the zero-DM filter.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "rfi/block_cleaner.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/rfi/bursts.hpp"
#include "stretto/rfi/cleaner.hpp"

namespace stretto {

/// After a jump to another block, its reference blocks have to be read first.
class BlockClipper final : public BlockCleaner {
 public:
  BlockClipper(const CleaningPlan& plan, RawLoader& loader);

  RemovedSamples clean(Index block, DeviceRows<std::byte> cleaned) override;

 private:
  using Flags = std::vector<std::uint8_t>;

  /// The statistics of a block's good spectra.
  struct BlockStats {
    double mean = 0.0;
    double deviation = 0.0;
    std::vector<double> levels;
    bool is_flat = false;  ///< Too few spectra vary, so the flat runs were measured too.
  };

  /// An interval's mask, as the stage takes it.
  struct PackedMask {
    Index interval = -1;
    std::vector<std::byte> bits;
    std::vector<std::byte> levels;
  };

  void load_masked(Index block, DeviceRows<std::byte> spectra);
  void apply_mask(Index interval, DeviceRows<std::byte> spectra);
  void replace_spectra(DeviceRows<std::byte> spectra, const Flags& chosen,
                       const std::vector<double>& levels);
  std::vector<double> channel_means(DeviceRows<const std::byte> spectra, const Flags& chosen);
  /// Expects the block's sums in `sums_`.
  BlockStats measure(Index block, DeviceRows<const std::byte> spectra);
  void update_reference_stats(const std::vector<Index>& reference_blocks, Index block,
                              DeviceRows<std::byte> scratch);
  BlockStats running_baseline() const;
  Flags clip(Index block, DeviceRows<std::byte> spectra);
  const std::vector<float>& subbands_of(Index block, DeviceRows<const std::byte> spectra = {});
  bool is_dispersed(Index block, Range rows);
  void spare_dispersed_pulses(Index block, DeviceRows<const std::byte> spectra, double mean,
                              Flags& clipped);
  void find_bandpass();
  void subtract_zero_dm(Index block, DeviceRows<float> cleaned);
  RemovedSamples count(Index block, const Flags& clipped) const;

  const CleaningPlan& plan_;
  RawLoader& loader_;
  Monitor& monitor_;
  std::unique_ptr<Cleaner> stage_;
  std::unique_ptr<SubbandSummer> summer_;  // Made when it is first needed.
  /// With zero_dm, the block before it changes layout. With clipping, one of its neighbours.
  DeviceBuffer<std::byte> raw_;
  std::map<Index, std::vector<float>> subbands_;  // By block: [subband][spectrum], masked only.
  std::vector<double> sums_;                      // [spectrum of a block]
  PackedMask mask_;
  std::map<Index, BlockStats> reference_stats_;
  std::vector<double> bandpass_;
};

}  // namespace stretto
