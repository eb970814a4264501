#include <algorithm>
#include <numbers>

#include "factories.hpp"
#include "fftw.hpp"
#include "sums.hpp"

namespace stretto::cpu {
namespace {

using Wide = std::complex<double>;

class CpuRealFft final : public RealFft {
 public:
  CpuRealFft(const Context& context, Index samples)
      : bins_(samples / 2),
        plan_(bins_, Direction::forward),
        in_(context.ledger, bins_),
        out_(context.ledger, bins_) {
    require(samples >= 2 && samples % 2 == 0, "a real transform's length must be even");
  }

  void forward(DeviceRows<float> rows) override {
    require(rows.columns() == 2 * bins_, "the rows must have the transform's length");
    for (Index row = 0; row < rows.rows(); ++row) {
      auto* x = reinterpret_cast<Complex*>(rows.row_data(row));
      const double sum = sum_in_double(rows.row_data(row), 2 * bins_);
      const double mean = sum / static_cast<double>(2 * bins_);
      for (Index n = 0; n < bins_; ++n) {
        in_[n] = Complex(Wide(x[n]) - Wide(mean, mean));
      }
      plan_.run(in_.data(), out_.data());
      x[0] = {static_cast<float>(sum), out_[0].real() - out_[0].imag()};
      for (Index k = 1; k < bins_; ++k) {
        x[k] = Complex(untangle(out_[k], out_[bins_ - k], k));
      }
    }
  }

  void inverse(DeviceRows<float> rows) override {
    require(rows.columns() == 2 * bins_, "the rows must have the transform's length");
    for (Index row = 0; row < rows.rows(); ++row) {
      auto* x = reinterpret_cast<Complex*>(rows.row_data(row));
      const double scale = 1.0 / static_cast<double>(bins_);
      const double mean = 0.5 * scale * x[0].real();
      in_[0] = Complex(Wide(0.5, 0.5) * (scale * x[0].imag()));
      for (Index k = 1; k < bins_; ++k) {
        in_[k] = Complex(scale * untangle(std::conj(x[k]), std::conj(x[bins_ - k]), k));
      }
      plan_.run(in_.data(), out_.data());
      for (Index n = 0; n < bins_; ++n) {
        x[n] = Complex(Wide(std::conj(out_[n])) + Wide(mean, mean));
      }
    }
  }

 private:
  Wide untangle(Wide own, Wide mirror, Index k) const {
    const Wide turn =
        std::polar(1.0, -std::numbers::pi * static_cast<double>(k) / static_cast<double>(bins_));
    return 0.5 * (own + std::conj(mirror) + Wide(0, -1) * turn * (own - std::conj(mirror)));
  }

  Index bins_;
  FftwPlan plan_;
  Array<Complex> in_;
  Array<Complex> out_;
};

}  // namespace

std::unique_ptr<RealFft> make_real_fft(const Context& context, Index samples) {
  return std::make_unique<CpuRealFft>(context, samples);
}

Index real_fft_bytes(Index samples, int /*threads*/) {
  return 2 * Array<float>::bytes(samples);
}

}  // namespace stretto::cpu
