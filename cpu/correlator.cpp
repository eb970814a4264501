#include "correlator.hpp"

#include <algorithm>
#include <bit>

#include "factories.hpp"
#include "parallel.hpp"

namespace stretto::cpu {
namespace {

Index segment_length(int max_z_index) {
  return std::bit_ceil(6U * template_half_width(max_z_index));
}

class CpuCorrelator final : public Correlator {
 public:
  CpuCorrelator(const Context& context, const TemplateBank& bank)
      : max_z_index_(bank.max_z_index()), correlation_(context, bank) {}

  void run(DeviceRows<const Complex> spectrum, int parity, DeviceRows<float> powers) override {
    correlation_.run(
        std::span(spectrum.data(), spectrum.columns()), {0, spectrum.columns()}, max_z_index_,
        [&](int z_index, int own_parity, Range bins, const float* values) {
          if (own_parity == parity) {
            std::copy_n(values, bins.size(), powers.row_data(z_index + max_z_index_) + bins.begin);
          }
        });
  }

 private:
  int max_z_index_;
  Correlation correlation_;
};

}  // namespace

Correlation::Correlation(const Context& context, const TemplateBank& bank)
    : threads_(context.threads),
      max_z_index_(bank.max_z_index()),
      margin_(template_half_width(max_z_index_)),
      length_(segment_length(max_z_index_)),
      forward_(length_, Direction::forward),
      backward_(length_, Direction::backward),
      responses_(context.ledger, (4 * max_z_index_ + 2) * length_),
      scratch_(context, 3 * length_) {
  Complex* padded = scratch_[0];
  for (int row = 0; row < 4 * max_z_index_ + 2; ++row) {
    const int z_index = row / 2 - max_z_index_;
    std::fill_n(padded, length_, Complex{});
    Index offset = first_tap_bin(row % 2, z_index) + margin_;
    for (const Complex tap : bank.taps(z_index, row % 2)) {
      padded[offset++] = tap / static_cast<float>(length_);
    }
    backward_.run(padded, &responses_[row * length_]);
  }
}

Index Correlation::bytes(int max_z_index, int threads) {
  return Array<Complex>::bytes((4 * max_z_index + 2 + 3 * threads) * segment_length(max_z_index));
}

void Correlation::run(std::span<const Complex> spectrum, Range bins, int max_z_index,
                      const Sink& sink) const {
  const Index step = length_ - 2 * margin_;
  parallel_pieces(
      threads_, {bins.begin / step * step, bins.end}, step, [&](Range segment, int thread) {
        Complex* data = scratch_[thread];
        Complex* transformed = data + length_;
        Complex* amplitudes = transformed + length_;
        for (Index i = 0; i < length_; ++i) {
          const Index bin = segment.begin - margin_ + i;
          data[i] = bin >= 0 && bin < std::ssize(spectrum) ? spectrum[bin] : Complex{};
        }
        forward_.run(data, transformed);
        const Range kept = intersect(segment, bins);
        for (int row = 2 * (max_z_index_ - max_z_index); row < 2 * (max_z_index_ + max_z_index + 1);
             ++row) {
          std::transform(transformed, transformed + length_, &responses_[row * length_], data,
                         std::multiplies{});
          backward_.run(data, amplitudes);
          auto* powers = reinterpret_cast<float*>(data);
          std::transform(amplitudes, amplitudes + step, powers,
                         [](Complex a) { return a.real() * a.real() + a.imag() * a.imag(); });
          sink(row / 2 - max_z_index_, row % 2, kept, powers + (kept.begin - segment.begin));
        }
      });
}

std::unique_ptr<Correlator> make_correlator(const Context& context, const TemplateBank& bank,
                                            Index /*bins*/) {
  return std::make_unique<CpuCorrelator>(context, bank);
}

}  // namespace stretto::cpu
