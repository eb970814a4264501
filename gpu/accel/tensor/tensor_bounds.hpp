// Correlation on tensor cores. It gives only upper bounds, and only for narrow templates: its cost
// grows with their width, which that of an FFT does not.
#pragma once

#include <vector>

#include "accel/correlation.hpp"

namespace stretto::gpu {

class TensorBounds {
 public:
  /// A matrix product takes this many taps on each side of a template's centre. That is a step.
  static constexpr int kStepTaps = 16;
  /// A warp keeps the spectrum of every step in registers. With jerk a step needs twice as many.
  static constexpr int kMaxSteps = 8;
  static constexpr int kMaxJerkSteps = 5;
  /// The quads that one product serves, called a group.
  static constexpr int kGroupQuads = 4;

  /// The groups at one |w| that are narrow enough.
  struct Layer {
    int w_index = 0;
    int max_z_index = 0;
    int groups = 0;
    int groups_within[kMaxSteps + 1] = {};  ///< [n]: how many of them have at most n steps.
    Index first_row = 0;  ///< Its place in the table, which has the rows of parity 0 and then of 1.
    int parity_rows = 0;

    constexpr int steps(int group) const {
      const int last = 2 * kGroupQuads * (group + 1) - 1;
      const int widest = template_half_width(last < max_z_index ? last : max_z_index, w_index);
      return static_cast<int>(ceil_div(widest, kStepTaps));
    }
    /// A group has a row of edge taps. Each step then has a row. With jerk, all come in pairs.
    constexpr int rows(int group) const { return (1 + steps(group)) * (w_index == 0 ? 1 : 2); }
  };

  /// Whether this GPU has tensor cores, and this build has code for them.
  static bool is_available(const Device& device);
  static Index bytes(int max_z_index, int max_w_index);

  TensorBounds(const Stream& stream, const DeviceBank& bank);

  /// Queues the work for as many of the strip's first quads as it can. Returns their number.
  /// If w_index is not 0, it is positive, and `mirror` has the words of the same strip at -w_index.
  int write(DeviceRows<const Complex> spectrum, int w_index, const UpperBoundStrip& strip,
            std::uint32_t* mirror) const;

 private:
  const Stream& stream_;
  std::vector<Layer> layers_;  // [|w_index|]
  Array<std::byte> table_;
};

}  // namespace stretto::gpu
