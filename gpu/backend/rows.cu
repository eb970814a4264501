// Both kernels are bound by device memory.
#include "backend/rows.hpp"

#include <algorithm>
#include <cub/block/block_reduce.cuh>
#include <numeric>

#include "backend/kernel.cuh"

namespace stretto::gpu {
namespace {

constexpr int kThreads = 256;
constexpr Index kPieceColumns = 8192;
constexpr Index kMaxPieces = 1024;  // Per row.
constexpr Index kPiecesAtOnce = 16384;
constexpr int kFillRows = 512;

struct FillValues {
  float values[kFillRows];
};

// Grid: [row][piece]. The blocks of one row share a grid-stride loop.
__global__ void fill_kernel(float* data, Index stride, Index columns,
                            const __grid_constant__ FillValues fill) {
  for (Index i = global_thread(); i < columns; i += Index{gridDim.x} * kThreads) {
    data[blockIdx.y * stride + i] = fill.values[blockIdx.y];
  }
}

__global__ void sum_kernel(const float* data, Index stride, Index columns, double* pieces) {
  using Reduce = cub::BlockReduce<double, kThreads>;
  __shared__ Reduce::TempStorage storage;
  double sum = 0.0;
#pragma unroll 8
  for (Index i = global_thread(); i < columns; i += Index{gridDim.x} * kThreads) {
    sum += data[blockIdx.y * stride + i];
  }
  sum = Reduce(storage).Sum(sum);
  if (threadIdx.x == 0) {
    pieces[blockIdx.y * gridDim.x + blockIdx.x] = sum;
  }
}

Index pieces_of(Index columns) {
  return std::clamp<Index>(ceil_div(columns, kPieceColumns), 1, kMaxPieces);
}

}  // namespace

void check_kernels_run(const Device& device) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, fill_kernel),
        ("run this build on " + device.name()).c_str());
}

void fill_rows(const Stream& stream, DeviceRows<float> rows, std::span<const float> values) {
  require(std::ssize(values) == rows.rows(), "each row needs a value");
  for (Index first = 0; first < rows.rows(); first += kFillRows) {
    const Index count = std::min<Index>(kFillRows, rows.rows() - first);
    FillValues fill{};
    std::copy_n(&values[first], count, fill.values);
    launch(stream, fill_kernel, dim3(pieces_of(rows.columns()), count), kThreads,
           rows.row_data(first), rows.stride(), rows.columns(), fill);
  }
  stream.finish("fill rows");
}

std::vector<double> RowSummer::run(DeviceRows<const float> rows) {
  if (pieces_.size() == 0) {
    pieces_ = stream_.pinned_array<double>(kPiecesAtOnce);
  }
  const Index pieces = pieces_of(rows.columns());
  std::vector<double> sums;
  while (std::ssize(sums) < rows.rows()) {
    const Index count = std::min(kPiecesAtOnce / pieces, rows.rows() - std::ssize(sums));
    launch(stream_, sum_kernel, dim3(pieces, count), kThreads, rows.row_data(std::ssize(sums)),
           rows.stride(), rows.columns(), pieces_.data());
    stream_.finish("sum rows");
    for (Index row = 0; row < count; ++row) {
      const double* own = pieces_.data() + row * pieces;
      sums.push_back(std::accumulate(own, own + pieces, 0.0));
    }
  }
  return sums;
}

}  // namespace stretto::gpu
