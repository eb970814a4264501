// Overlap-save correlation of a spectrum with a bank of templates, by any CorrelationMethod.
#pragma once

#include <memory>

#include "accel/power_upper_bounds.hpp"
#include "backend/stream.hpp"

namespace stretto::gpu {

/// A TemplateBank as kernels see it.
struct BankView {
  const Complex* all_taps;
  const Index* starts;  ///< Points at the layer with w = 0, so w_index may be negative.
  int max_z_index;

  constexpr const Complex* taps(int z_index, int parity, int w_index) const {
    return all_taps + starts[w_index * (2 * max_z_index + 1) + z_index + max_z_index] +
           parity * 2 * template_half_width(z_index, w_index);
  }
};

class DeviceBank {
 public:
  DeviceBank(const Stream& stream, const TemplateBank& bank)
      : taps_(stream.upload(bank.all_taps())),
        starts_(stream.upload(bank.starts())),
        max_z_index_(bank.max_z_index()),
        max_w_index_(bank.max_w_index()) {}

  static Index bytes(const TemplateBank& bank) {
    return static_cast<Index>(bank.all_taps().size_bytes() + bank.starts().size_bytes());
  }

  int max_z_index() const { return max_z_index_; }
  int max_w_index() const { return max_w_index_; }
  BankView view() const {
    return {taps_.data(), starts_.data() + Index{max_w_index_} * (2 * max_z_index_ + 1),
            max_z_index_};
  }

 private:
  Array<Complex> taps_;
  Array<Index> starts_;
  int max_z_index_;
  int max_w_index_;
};

/// A range of quads that share the forward FFTs of their segments. A segment is `length` bins of
/// the spectrum: the step() bins whose powers it yields, and `lead` bins of overlap on each side.
struct Band {
  Range quads;
  int length = 0;
  int lead = 0;

  /// Makes a band with enough overlap for its widest template. Its step is a multiple of 32.
  static constexpr Band reaching(Range quads, int length, int max_z_index, int w_index) {
    const int widest =
        2 * quads.end - 1 < max_z_index ? 2 * static_cast<int>(quads.end) - 1 : max_z_index;
    return {quads, length, static_cast<int>(round_up(template_half_width(widest, w_index), 16))};
  }

  constexpr int step() const { return length - 2 * lead; }
  /// The number of Complex values in the template table, which is [quad][parity][member][length].
  constexpr Index table_size() const { return quads.size() * quad_table_size(); }
  constexpr Index quad_table_size() const { return Index{2} * kQuad * length; }
};

/// Fills a band's table with its templates at one w. The taps are placed so that a row's unscaled
/// inverse FFT is the factor for a segment's forward FFT. They scale the powers by `power_scale`.
void place_templates(const Stream& stream, const BankView& bank, const Band& band, int w_index,
                     float power_scale, Complex* table);

/// An FFT spreads a bright bin's rounding error over its whole segment, so an amplitude can be too
/// low by some e. The true power is then at most (1 + kErrorSlack) times the computed one, plus a
/// floor of (1 + 1 / kErrorSlack) e^2. This queues a kernel that writes the floor, times
/// kBoundScale, for each segment. The first segment's output starts at `first_bin`.
void find_error_floors(const Stream& stream, DeviceRows<const Complex> spectrum, const Band& band,
                       Index first_bin, Index segments, float* floors);

/// Both calls only queue their work. Bins outside `spectrum`, which is one row, count as 0.
class Correlation {
 public:
  virtual ~Correlation() = default;

  /// Writes the strip of a w_index >= 0 and, unless that is 0, the strip of -w_index, which has the
  /// same bins and quads. Requires a correlation made with power_scale = kBoundScale.
  virtual void write_bounds(DeviceRows<const Complex> spectrum, int w_index,
                            const UpperBoundStrip& strip, const UpperBoundStrip& mirror) const = 0;
  /// See Correlator::run.
  virtual void write_powers(DeviceRows<const Complex> spectrum, int parity,
                            DeviceRows<float> powers) const = 0;
};

/// The factory for one CorrelationMethod. `bins` is the most that any call will request, and
/// `workspace_bytes` must lie between the footprint's least and preferred sizes.
struct CorrelationMaker {
  Footprint (*bytes)(const Device& device, const TemplateBank& bank, Index bins);
  std::unique_ptr<Correlation> (*make)(const Stream& stream, const DeviceBank& bank,
                                       float power_scale, Index workspace_bytes);
};

extern const CorrelationMaker kFusedCorrelation;
extern const CorrelationMaker kCufftCorrelation;

inline const CorrelationMaker& correlation_maker(const Device& device) {
  return device.method() == CorrelationMethod::cufft ? kCufftCorrelation : kFusedCorrelation;
}

}  // namespace stretto::gpu
