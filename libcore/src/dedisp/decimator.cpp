#include "dedisp/decimator.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "stretto/backend/buffer.hpp"

namespace stretto {
namespace {

class Decimator final : public Dedisperser {
 public:
  Decimator(Worker& worker, const DedispersionPlan& plan, const DedispersionPass& pass)
      : worker_(worker),
        factor_(plan.decimation()),
        divisor_(plan.sums_spectra() ? 1.0F : static_cast<float>(factor_)),
        stage_(worker.make<Dedisperser>({plan, pass.patterns, pass.chunk_samples})),
        fine_(worker, pass.patterns.trials.size(), pass.chunk_samples),
        piece_(std::max(kPieceValues, pass.chunk_samples)) {}

  void load(Index first_sample, DeviceRows<const std::byte> spectra) override {
    stage_->load(first_sample, spectra);
  }

  void run(Index first_sample, DeviceRows<float> series) override {
    const DeviceRows<float> fine = fine_.view().take_columns({0, series.columns() * factor_});
    stage_->run(first_sample * factor_, fine);
    const Index step = std::ssize(piece_) / fine.columns();
    for (Index first = 0; first < series.rows(); first += step) {
      const Range rows = intersect({first, first + step}, {0, series.rows()});
      download(worker_, fine.take_rows(rows),
               HostRows<float>(piece_.data(), rows.size(), fine.columns()));
      decimate_piece(rows.size() * series.columns());
      upload(worker_, HostRows<float>(piece_.data(), rows.size(), series.columns()),
             series.take_rows(rows));
    }
  }

 private:
  static constexpr Index kPieceValues = kMebibyte / kBytes<float>;

  /// Decimates in place. Each row's length is a multiple of the factor, so they are treated as one.
  void decimate_piece(Index outputs) {
    for (Index i = 0; i < outputs; ++i) {
      const float* run = &piece_[i * factor_];
      piece_[i] = static_cast<float>(std::accumulate(run, run + factor_, 0.0)) / divisor_;
    }
  }

  Worker& worker_;
  int factor_;
  float divisor_;
  std::unique_ptr<Dedisperser> stage_;
  DeviceBuffer<float> fine_;
  std::vector<float> piece_;
};

}  // namespace

std::unique_ptr<Dedisperser> make_decimating_dedisperser(Worker& worker,
                                                         const DedispersionPlan& plan,
                                                         const DedispersionPass& pass) {
  if (plan.decimation() == 1) {
    return worker.make<Dedisperser>({plan, pass.patterns, pass.chunk_samples});
  }
  return std::make_unique<Decimator>(worker, plan, pass);
}

}  // namespace stretto
