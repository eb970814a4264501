// Uploads raw data to the device a block at a time, and cleans them there.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "backend/transfer_buffer.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/raw/filled_source.hpp"
#include "stretto/rfi/cleaner.hpp"
#include "stretto/rfi/cleaning_plan.hpp"

namespace stretto {

/// Evaluates a CleaningPlan on one worker. Blocks give the same result in any order, but after a
/// jump their reference blocks have to be read first.
class BlockCleaner {
 public:
  /// The device memory that it takes.
  static Index device_bytes(const CleaningPlan& plan);

  /// A piece of `transfers` must hold a block of raw data, which is read on `threads` threads.
  BlockCleaner(const CleaningPlan& plan, const FilledSource& source, Worker& worker,
               TransferBuffer& transfers, Monitor& monitor, int threads);

  /// Fills `cleaned`, which is [block_spectra][spectrum_bytes] in the plan's cleaned_layout().
  RemovedSamples clean(Index block, DeviceRows<std::byte> cleaned);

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
  void find_bandpass();
  void subtract_zero_dm(Index block, DeviceRows<float> cleaned);
  RemovedSamples count(Index block, const Flags& clipped) const;

  const CleaningPlan& plan_;
  const FilledSource& source_;
  TransferBuffer& transfers_;
  Monitor& monitor_;
  int threads_;
  std::unique_ptr<Cleaner> stage_;
  DeviceBuffer<std::byte> raw_;  // Only with zero_dm, which changes the layout.
  std::vector<double> sums_;     // [spectrum of a block]
  PackedMask mask_;
  std::map<Index, BlockStats> reference_stats_;
  std::vector<double> bandpass_;
};

}  // namespace stretto
