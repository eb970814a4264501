// The backend stages that fold data, and that try a fold at other periods and DMs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "stretto/backend/stage.hpp"
#include "stretto/base/rows.hpp"
#include "stretto/fold/fold_plan.hpp"

namespace stretto {

/// Folds the data once for each spec of a FoldBatch, which must outlive it. A sub-band's sample is
/// the sum of its delayed channels: exact for up to 8 bits, and otherwise added as floats from the
/// lowest channel up. It is shared among the bins that it overlaps, in double and in a fixed order.
class FoldAccumulator : public Stage {
 public:
  using Spec = FoldBatch;
  static constexpr bool kHasFootprint = true;

  /// Loads at most step_samples() contiguous spectra into a buffer that keeps the last step plus
  /// sweep. Unless they follow on from the previous call's, the buffer is emptied first.
  virtual void load(Index first_spectrum, DeviceRows<const std::byte> spectra) = 0;

  /// Adds one step to the sums. The last spectrum loaded must be the last that its sweep needs.
  virtual void add(Range spectra) = 0;

  /// Moves the sums to the host, as FoldBatch::first_sums lays them out, and starts again from 0.
  virtual void take(std::span<double> sums) = 0;
};

/// A point of the search grid, in steps along each axis from the spin that was folded.
struct FoldTrial {
  std::int32_t freq = 0;
  std::int32_t fdot = 0;
  std::int32_t fddot = 0;

  friend bool operator==(const FoldTrial&, const FoldTrial&) = default;
};

/// What one step along each axis adds to the phase of a subint, in 2^-32 turns.
struct SubintDrift {
  std::uint32_t freq = 0;
  std::uint32_t fdot = 0;
  std::uint32_t fddot = 0;

  /// The bins, from 0 to bins - 1, by which a trial moves the subint later. Halves round down.
  constexpr int shift(const FoldTrial& trial, int bins) const {
    constexpr std::uint32_t kRoundingOfDrifts = 1U << 10;
    const std::uint32_t phase = freq * trial.freq + fdot * trial.fdot + fddot * trial.fddot +
                                (1U << 31) / bins - kRoundingOfDrifts;
    return static_cast<int>(std::uint64_t{phase} * static_cast<std::uint32_t>(bins) >> 32);
  }
};

/// A request to evaluate each of the trials at each of the DMs. The spans are in host memory.
struct FoldScan {
  std::span<const float> profiles;  ///< [subint][subband][bin]
  int subbands = 0;
  int bins = 0;
  std::span<const SubintDrift> drifts;  ///< [subint]
  /// [DM][subband]: the bins, from 0 to bins - 1, by which it moves earlier.
  std::span<const int> subband_shifts;
  std::span<const FoldTrial> trials;

  int subints() const { return static_cast<int>(drifts.size()); }
  Index dms() const { return std::ssize(subband_shifts) / subbands; }
};

class FoldGridSearch : public Stage {
 public:
  struct Spec {};

  /// Writes powers[DM][trial]: the sum over bins of the square of the sum of the shifted profiles.
  /// A power does not depend on what else is in the scan.
  void run(const FoldScan& scan, std::span<float> powers) {
    require(std::ssize(scan.profiles) == Index{scan.subints()} * scan.subbands * scan.bins &&
                !scan.profiles.empty() && !powers.empty() &&
                std::ssize(powers) == scan.dms() * std::ssize(scan.trials),
            "a scan needs each profile, and room for each power");
    measure(scan, powers);
  }

 private:
  virtual void measure(const FoldScan& scan, std::span<float> powers) = 0;
};

}  // namespace stretto
