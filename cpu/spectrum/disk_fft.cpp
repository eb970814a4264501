// The N real values are M = N / 2 complex ones, z[n1][n2] in a matrix of R rows and C columns.
// With W_L = exp(-2 pi i / L), their transform is
//
//   Z[k1 + R k2] = sum over n2 of W_C^(n2 k2) W_M^(n2 k1) (sum over n1 of W_R^(n1 k1) z[n1][n2]).
//
// The first pass transforms each column, applies W_M, and stores the column as row n2 of a C by R
// matrix. The second transforms that matrix's columns in place, which leaves Z in natural order.
// Converting between Z and the real spectrum pairs bin k with bin M - k, which lies in the mirror
// image of k's column, so a pass holds a block of columns together with their mirror images. The
// inverse conjugates, applies the same transform, and conjugates again. The disk limits the speed.
#include "stretto/cpu/disk_fft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "backend/fftw.hpp"
#include "backend/memory.hpp"
#include "backend/parallel.hpp"

namespace stretto::cpu {
namespace {

using Wide = std::complex<double>;

/// Rows are transposed this many at a time, which fills whole cache lines of the columns.
constexpr Index kTileRows = kAlignment / kBytes<Complex>;
/// FFTW's tables and buffers, in columns, in the worst case: a length with a large prime factor.
constexpr Index kPlanColumns = 8;
constexpr Index kColumnsPerThread = 4;
/// Blocks of more columns than this make I/O no faster, and take memory from the page cache.
constexpr Index kWidestBlock = 8192;

/// The stride is an odd number of cache lines, so that a row's elements use different cache sets.
Index column_stride(Index rows) {
  return odd_stride(rows, kBytes<Complex>);
}

/// The memory of a pass whose blocks have `width` columns and as many mirror images.
Index pass_bytes(Index rows, Index width, int threads) {
  const Index columns = 2 * width + kPlanColumns + threads * kColumnsPerThread;
  return (columns * column_stride(rows) + kTileRows * width) * kBytes<Complex>;
}

/// exp(-2 pi i turns).
Wide rotation(double turns) {
  return std::polar(1.0, -2.0 * std::numbers::pi * turns);
}

std::span<float> as_floats(Complex* values, Index count) {
  return {reinterpret_cast<float*>(values), static_cast<std::size_t>(2 * count)};
}

/// Streams the columns of a matrix through memory, one block of columns at a time.
class Pass {
 public:
  Pass(Index rows, Index columns, Index memory_bytes, int threads)
      : rows_(rows), columns_(columns), stride_(column_stride(rows)), threads_(threads) {
    // Wide blocks matter more than threads, so the threads' buffers get at most half the memory.
    while (threads_ > 1 && pass_bytes(rows, 1, threads_) > memory_bytes / 2) {
      --threads_;
    }
    const Index fixed = pass_bytes(rows, 0, threads_);
    width_ = std::min({(memory_bytes - fixed) / (pass_bytes(rows, 1, threads_) - fixed),
                       lower_half().end, kWidestBlock});
    memory_ = allocate_aligned(((2 * width_ + threads_) * stride_ + kTileRows * width_) *
                               kBytes<Complex>);
  }

  /// Loads the next block. Returns false when there is none.
  bool load_next(const DiskFftStores::Read& read) {
    low_ = intersect({low_.end, low_.end + width_}, lower_half());
    high_ = intersect({columns_ - low_.end + 1, columns_ - low_.begin + 1},
                      {lower_half().end, columns_});
    high_.end = std::max(high_.begin, high_.end);
    for_each_tile([&](Range rows, Range columns) {
      for (Index row = rows.begin; row < rows.end; ++row) {
        read(position(row, columns.begin), as_floats(tile_row(row), columns.size()));
      }
      for (Index j = columns.begin; j < columns.end; ++j) {
        for (Index row = rows.begin; row < rows.end; ++row) {
          column(j)[row] = tile_row(row)[j - columns.begin];
        }
      }
    });
    return !low_.empty();
  }

  /// Writes the block to the positions that it was loaded from.
  void store(const DiskFftStores::Write& write) {
    for_each_tile([&](Range rows, Range columns) {
      for (Index j = columns.begin; j < columns.end; ++j) {
        for (Index row = rows.begin; row < rows.end; ++row) {
          tile_row(row)[j - columns.begin] = column(j)[row];
        }
      }
      for (Index row = rows.begin; row < rows.end; ++row) {
        write(position(row, columns.begin), as_floats(tile_row(row), columns.size()));
      }
    });
  }

  /// Writes each column as a row of the transposed matrix.
  void store_transposed(const DiskFftStores::Write& write) {
    for (const Range columns : {low_, high_}) {
      for (Index j = columns.begin; j < columns.end; ++j) {
        write(2 * j * rows_, as_floats(column(j), rows_));
      }
    }
  }

  /// Replaces every element x of the block with change(x).
  template <class Change>
  void apply(Change change) {
    for_each_column(
        [&](Index j, int) { std::transform(column(j), column(j) + rows_, column(j), change); });
  }

  void transform_columns() {
    for_each_column([&](Index j, int thread) {
      Complex* const result = slot(2 * width_ + thread);
      plan_.run(column(j), result);
      std::copy_n(result, rows_, column(j));
    });
  }

  /// Multiplies element `row` of column j by W_M^(j row).
  void twiddle() {
    for_each_column([&](Index j, int) {
      const Wide step = rotation(static_cast<double>(j) / size());
      Wide turn = 1.0;
      Complex* const values = column(j);
      for (Index row = 0; row < rows_; ++row, turn *= step) {
        values[row] = Complex(Wide(values[row]) * turn);
      }
    });
  }

  /// Turns Z into the real spectrum, or the conjugate of that spectrum into the conjugate of Z.
  /// Element 0 is left to the caller.
  void untangle() {
    const Wide step = rotation(0.5 / static_cast<double>(rows_));
    parallel_items(threads_, low_.size(), [&](Index i, int) {
      const Index j = low_.begin + i;
      Complex* const own = column(j);
      Complex* const mirror = column((columns_ - j) % columns_);
      const Index first = j == 0 ? 1 : 0;
      const Index row_sum = rows_ - 1 + first;
      const Index end = own == mirror ? row_sum / 2 + 1 : rows_;
      // -i W_N^k, for the bin k = j + columns_ row.
      Wide turn = rotation(0.25 + 0.5 * static_cast<double>(j + columns_ * first) / size());
      for (Index row = first; row < end; ++row, turn *= step) {
        const Wide a = own[row];
        const Wide b = std::conj(mirror[row_sum - row]);
        const Wide even = 0.5 * (a + b);
        const Wide odd = 0.5 * turn * (a - b);
        own[row] = Complex(even + odd);
        mirror[row_sum - row] = Complex(std::conj(even - odd));
      }
    });
  }

  /// The first element of the matrix, if the block has it.
  Complex* origin() { return low_.contains(0) ? column(0) : nullptr; }

 private:
  /// The columns j with j <= columns_ - j. Each other column is the mirror image of one of these.
  Range lower_half() const { return {0, columns_ / 2 + 1}; }
  double size() const { return static_cast<double>(rows_ * columns_); }
  Index position(Index row, Index j) const { return 2 * (row * columns_ + j); }

  // The memory holds the low columns, the high ones, a column for each thread, and the tile.
  Complex* slot(Index index) { return reinterpret_cast<Complex*>(memory_.get()) + index * stride_; }
  Complex* column(Index j) {
    return slot(j < low_.end ? j - low_.begin : width_ + j - high_.begin);
  }
  Complex* tile_row(Index row) { return slot(2 * width_ + threads_) + row % kTileRows * width_; }

  template <class Work>
  void for_each_column(Work work) {
    parallel_items(threads_, low_.size() + high_.size(), [&](Index i, int thread) {
      work(i < low_.size() ? low_.begin + i : high_.begin + i - low_.size(), thread);
    });
  }

  template <class Work>
  void for_each_tile(Work work) {
    for (Index row = 0; row < rows_ && !low_.empty(); row += kTileRows) {
      const Range rows{row, std::min(row + kTileRows, rows_)};
      work(rows, low_);
      if (!high_.empty()) {
        work(rows, high_);
      }
    }
  }

  Index rows_;
  Index columns_;
  Index stride_;
  int threads_;
  FftwPlan plan_{rows_, Direction::forward};
  Index width_ = 0;
  Allocation memory_;
  Range low_;   // The block's columns in the lower half
  Range high_;  // Their mirror images in the upper half
};

/// Estimates the mean from 256 pieces spread along the series. Subtracting it before the FFT keeps
/// a large mean's rounding error out of the other bins, and an estimate is good enough for that.
float estimate_mean(const DiskFftStores::Read& read, Index values) {
  constexpr Index kPieces = 256;
  std::vector<float> piece(std::min<Index>(values, 256));
  double sum = 0.0;
  for (Index i = 0; i < kPieces; ++i) {
    read((values - std::ssize(piece)) * i / (kPieces - 1), piece);
    sum = std::accumulate(piece.begin(), piece.end(), sum);
  }
  return static_cast<float>(sum / static_cast<double>(kPieces * std::ssize(piece)));
}

/// Turns a block of the spectrum into the conjugate of Z / M, for a series whose mean is 0.
void prepare_inverse(Pass& pass, double values) {
  pass.apply([values](Complex x) { return Complex(std::conj(Wide(x)) * (2.0 / values)); });
  pass.untangle();
  if (Complex* origin = pass.origin()) {
    *origin = Complex(-0.5F, -0.5F) * origin->imag();
  }
}

/// Turns a block of Z into the spectrum. `sum` is the total that was subtracted from the series.
void finish_forward(Pass& pass, double sum) {
  pass.untangle();
  if (Complex* origin = pass.origin()) {
    *origin = {static_cast<float>(sum + origin->real() + origin->imag()),
               origin->real() - origin->imag()};
  }
}

}  // namespace

DiskFft::DiskFft(Index values, Index memory_bytes, int threads)
    : memory_bytes_(memory_bytes), threads_(threads) {
  require(values >= 2 && values % 2 == 0, "a real transform's length must be even");
  const Index size = values / 2;
  const auto root = static_cast<Index>(std::sqrt(static_cast<double>(size)));
  for (rows_ = root; size % rows_ != 0;) {
    --rows_;
  }
  columns_ = size / rows_;

  const Index least = pass_bytes(columns_, 1, 1);
  if (least > memory_bytes) {
    const bool length_is_to_blame = pass_bytes(root + 1, 1, 1) <= memory_bytes;
    throw DeviceError(fmt::format(
        "on disk, {} samples{} need {} KiB of memory, and the budget is {} KiB; {}raise "
        "--max-memory",
        values,
        length_is_to_blame
            ? fmt::format(", which factor no better than 2 x {} x {},", rows_, columns_)
            : "",
        ceil_div(least, 1024), memory_bytes / 1024,
        length_is_to_blame ? "pad or cut the series to a length with small factors, or " : ""));
  }
}

void DiskFft::run(Domain from, const DiskFftStores& stores) const {
  const bool forward = from == Domain::time;
  const Index values = 2 * rows_ * columns_;
  float mean = 0.0F;
  if (forward) {
    mean = estimate_mean(stores.read_input, values);
  } else {
    stores.read_input(0, {&mean, 1});
    mean = static_cast<float>(mean / static_cast<double>(values));
  }
  const Complex offset(mean, mean);

  for (Pass pass(rows_, columns_, memory_bytes_, threads_); pass.load_next(stores.read_input);) {
    if (forward) {
      pass.apply([offset](Complex x) { return x - offset; });
    } else {
      prepare_inverse(pass, static_cast<double>(values));
    }
    pass.transform_columns();
    pass.twiddle();
    pass.store_transposed(stores.write_scratch);
  }
  for (Pass pass(columns_, rows_, memory_bytes_, threads_); pass.load_next(stores.read_scratch);) {
    pass.transform_columns();
    if (forward) {
      finish_forward(pass, mean * static_cast<double>(values));
    } else {
      pass.apply([offset](Complex x) { return std::conj(x) + offset; });
    }
    pass.store(stores.write_output);
  }
}

}  // namespace stretto::cpu
