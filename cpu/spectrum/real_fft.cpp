// The N real values are treated as a matrix of M = N / 2 complex ones. The first pass transforms
// the columns, applies twiddle factors and stores them as the rows of a workspace. The second
// transforms the workspace's columns and stores them back in natural order. The third untangles the
// real spectrum. FFTW sees only cache-sized columns, always through the same plans, so the result
// has the same bits for any number of threads.
#include <algorithm>
#include <array>
#include <numbers>

#include "backend/arithmetic.hpp"
#include "backend/fftw.hpp"
#include "backend/parallel.hpp"
#include "backend/stages.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"

namespace stretto::cpu {
namespace {

constexpr Index kLinePoints = kAlignment / kBytes<Complex>;
constexpr Index kPrefetchRows = 16;
constexpr Index kSamplesPerPiece = 1 << 16;
constexpr Index kBinsPerPiece = 2048;

/// Writes exp(-2 pi i (first + n step)) for n < count.
void fill_twiddles(double first, double step, Index count, Complex* twiddles) {
  constexpr Index kRun = 32;
  const auto phasor = [](double angle) { return std::polar(1.0, -2.0 * std::numbers::pi * angle); };
  const std::complex<double> small_step = phasor(step);
  std::complex<double> large_step = 1.0;
  std::array<Complex, kRun> fine;
  for (Index n = 0; n < std::min(kRun, count); ++n, large_step *= small_step) {
    fine[n] = Complex(large_step);
  }
  std::complex<double> coarse = phasor(first);
  for (Index done = 0; done < count; done += kRun, coarse *= large_step) {
    const Complex factor(coarse);
    for (Index n = 0; n < std::min(kRun, count - done); ++n) {
      twiddles[done + n] = times(factor, fine[n]);
    }
  }
}

/// A pass transforms `count` columns of `length` points, a block of `width` at a time.
struct PassShape {
  PassShape(Index column_length, Index columns, int threads)
      : length(column_length),
        count(columns),
        width(std::clamp<Index>((1 << 16) / length, 1, std::min(2 * kLinePoints, count))),
        stride(odd_stride(length, kBytes<Complex>)),
        active_threads(static_cast<int>(std::min<Index>(threads, ceil_div(count, width)))) {}

  /// Room for a block of columns and one spare column.
  Index scratch_size() const { return (width + 1) * stride; }
  Index scratch_bytes() const { return PerThread<Complex>::bytes(active_threads, scratch_size()); }
  /// FFTW's tables and buffers in the worst case: a length with a large prime factor.
  Index library_bytes() const { return Array<Complex>::bytes((8 + 4 * active_threads) * length); }

  Index length;
  Index count;
  Index width;
  Index stride;  ///< An odd number of cache lines, which spreads a row over the cache's sets.
  int active_threads;
};

/// The shapes of the two passes, for the factorisation of `points` that is closest to square.
std::array<PassShape, 2> pass_shapes(Index points, int threads) {
  auto rows = static_cast<Index>(std::sqrt(static_cast<double>(points)));
  while (points % rows != 0) {
    --rows;
  }
  return {{{rows, points / rows, threads}, {points / rows, rows, threads}}};
}

class Pass {
 public:
  Pass(MemoryLedger& ledger, const PassShape& shape)
      : shape_(shape),
        library_(ledger.reserve(shape.library_bytes())),
        plan_(shape.length, Direction::forward),
        scratch_({ledger, shape.active_threads}, shape.scratch_size()) {}

  /// Transforms the columns of matrix - offset, twiddles them, and stores them as rows.
  void transform_into_rows(const Complex* matrix, Complex offset, Complex* rows) const {
    const auto points = static_cast<double>(shape_.length * shape_.count);
    for_each_block([&](Range columns, Complex* block) {
      transform_block(matrix, columns, offset, block);
      Complex* twiddles = block + shape_.width * shape_.stride;
      for (Index column = columns.begin; column < columns.end; ++column, block += shape_.stride) {
        fill_twiddles(0.0, static_cast<double>(column) / points, shape_.length, twiddles);
        std::transform(block, block + shape_.length, twiddles, rows + column * shape_.length,
                       [](Complex value, Complex twiddle) { return times(value, twiddle); });
      }
    });
  }

  /// Transforms the columns of `matrix`, and stores finish(value) at the same places of `result`.
  template <class Finish>
  void transform_columns(const Complex* matrix, Complex* result, const Finish& finish) const {
    for_each_block([&](Range columns, Complex* block) {
      transform_block(matrix, columns, {}, block);
      for (Index row = 0; row < shape_.length; ++row) {
        Complex* to = result + row * shape_.count + columns.begin;
        prefetch(to, columns);
        for (Index i = 0; i < columns.size(); ++i) {
          to[i] = finish(block[i * shape_.stride + row]);
        }
      }
    });
  }

 private:
  void for_each_block(const std::function<void(Range, Complex*)>& work) const {
    parallel_pieces(shape_.active_threads, {0, shape_.count}, shape_.width,
                    [&](Range columns, int thread) { work(columns, scratch_[thread]); });
  }

  void prefetch(const Complex* place, Range columns) const {
    for (Index i = 0; i < columns.size(); i += kLinePoints) {
      __builtin_prefetch(place + kPrefetchRows * shape_.count + i, 0, 2);
    }
  }

  /// Gathers column i into slot i + 1 of `block`, and transforms it out of place into slot i.
  void transform_block(const Complex* matrix, Range columns, Complex offset, Complex* block) const {
    for (Index row = 0; row < shape_.length; ++row) {
      const Complex* from = matrix + row * shape_.count + columns.begin;
      prefetch(from, columns);
      for (Index i = 0; i < columns.size(); ++i) {
        block[(i + 1) * shape_.stride + row] = from[i] - offset;
      }
    }
    for (Index i = 0; i < columns.size(); ++i) {
      plan_.run(block + (i + 1) * shape_.stride, block + i * shape_.stride);
    }
  }

  PassShape shape_;
  Allocation library_;
  FftwPlan plan_;
  PerThread<Complex> scratch_;
};

class CpuRealFft final : public RealFft {
 public:
  CpuRealFft(const Context& context, Index points, const std::array<PassShape, 2>& shapes)
      : threads_(context.threads),
        points_(points),
        first_(context.ledger, shapes[0]),
        second_(context.ledger, shapes[1]),
        workspace_(context.ledger, points) {
    touch_pages(std::as_writable_bytes(workspace_.span()), threads_);
  }

  void forward(DeviceRows<float> rows) override {
    const DeviceRows<Complex> spectra = as_spectra(rows);
    for (Index row = 0; row < rows.rows(); ++row) {
      Complex* values = spectra.row_data(row);
      const double sum = sum_samples(rows.row_data(row));
      const auto mean = static_cast<float>(sum / static_cast<double>(2 * points_));
      first_.transform_into_rows(values, {mean, mean}, workspace_.data());
      second_.transform_columns(workspace_.data(), values, std::identity{});
      untangle(values, 0.5F, 1.0F);
      values[0] = {static_cast<float>(sum), values[0].real() - values[0].imag()};
    }
  }

  /// Conjugates, runs the forward steps with untangle() first, and conjugates again.
  void inverse(DeviceRows<float> rows) override {
    const DeviceRows<Complex> spectra = as_spectra(rows);
    const double scale = 1.0 / static_cast<double>(2 * points_);
    for (Index row = 0; row < rows.rows(); ++row) {
      Complex* values = spectra.row_data(row);
      const auto mean = static_cast<float>(scale * values[0].real());
      const auto nyquist = static_cast<float>(scale * values[0].imag());
      values[0] = {nyquist, nyquist};
      untangle(values, static_cast<float>(scale), -1.0F);
      first_.transform_into_rows(values, {}, workspace_.data());
      second_.transform_columns(workspace_.data(), values, [mean](Complex value) {
        return Complex(mean + value.real(), mean - value.imag());
      });
    }
  }

 private:
  DeviceRows<Complex> as_spectra(DeviceRows<float> rows) const {
    require(rows.columns() == 2 * points_, "the rows must have the transform's length");
    return rows.as<Complex>();
  }

  double sum_samples(const float* samples) const {
    std::vector<double> sums(ceil_div(2 * points_, kSamplesPerPiece));
    parallel_pieces(threads_, {0, 2 * points_}, kSamplesPerPiece, [&](Range piece, int) {
      sums[piece.begin / kSamplesPerPiece] = sum_in_double(samples + piece.begin, piece.size());
    });
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  }

  /// With a = Z_k and b = conj Z_(M - k), Z_k becomes scale (a + b - i exp(-pi i k / M) (a - b)),
  /// for k > 0. If `sign` is -1, Z is conjugated first.
  void untangle(Complex* values, float scale, float sign) const {
    const double step = 0.5 / static_cast<double>(points_);
    parallel_pieces(threads_, {1, points_ / 2 + 1}, kBinsPerPiece, [&](Range bins, int) {
      std::array<Complex, kBinsPerPiece> twiddles;
      fill_twiddles(0.25 + step * static_cast<double>(bins.begin), step, bins.size(),
                    twiddles.data());
      for (Index k = bins.begin; k < bins.end; ++k) {
        Complex& own = values[k];
        Complex& mirror = values[points_ - k];
        const Complex a(scale * own.real(), scale * sign * own.imag());
        const Complex b(scale * mirror.real(), -scale * sign * mirror.imag());
        const Complex odd = times(twiddles[k - bins.begin], a - b);
        mirror = std::conj(a + b - odd);
        own = a + b + odd;
      }
    });
  }

  int threads_;
  Index points_;
  Pass first_;
  Pass second_;
  Array<Complex> workspace_;
};

}  // namespace

template <>
std::unique_ptr<RealFft> Stages::make<RealFft>(const Context& context, const RealFft::Spec& spec) {
  require(spec.samples >= 2 && spec.samples % 2 == 0, "a real transform's length must be even");
  return std::make_unique<CpuRealFft>(context, spec.samples / 2,
                                      pass_shapes(spec.samples / 2, context.threads));
}

template <>
Footprint Stages::footprint<RealFft>(int threads, const RealFft::Spec& spec) {
  Index bytes = Array<float>::bytes(spec.samples);
  for (const PassShape& shape : pass_shapes(std::max<Index>(spec.samples / 2, 1), threads)) {
    bytes += shape.scratch_bytes() + shape.library_bytes();
  }
  return {bytes};
}

}  // namespace stretto::cpu
