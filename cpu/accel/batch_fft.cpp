#include "backend/fftw.hpp"
#include "backend/parallel.hpp"
#include "backend/stages.hpp"
#include "stretto/accel/peak_finder.hpp"

namespace stretto::cpu {
namespace {

class CpuBatchFft final : public BatchFft {
 public:
  CpuBatchFft(int threads, int length)
      : threads_(threads), length_(length), plan_(length, Direction::backward) {}

  void run(DeviceRows<const Complex> from, DeviceRows<Complex> to) override {
    constexpr Index kRowsPerPiece = 64;
    require(from.rows() == to.rows() && from.stride() == length_ && to.stride() == length_,
            "the rows must have the planned shape");
    parallel_pieces(threads_, {0, from.rows()}, kRowsPerPiece, [&](Range rows, int) {
      for (Index row = rows.begin; row < rows.end; ++row) {
        plan_.run(from.row_data(row), to.row_data(row));
      }
    });
  }

 private:
  int threads_;
  int length_;
  FftwPlan plan_;
};

}  // namespace

template <>
std::unique_ptr<BatchFft> Stages::make<BatchFft>(const Context& context,
                                                 const BatchFft::Spec& spec) {
  return std::make_unique<CpuBatchFft>(context.threads, spec.length);
}

}  // namespace stretto::cpu
