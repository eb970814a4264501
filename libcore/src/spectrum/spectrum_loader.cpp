#include "spectrum/spectrum_loader.hpp"

#include <array>
#include <cmath>

#include "series/series_groups.hpp"

namespace stretto {

SpectrumLoader::SpectrumLoader(const Resources& resources, Worker& worker, const SeriesShape& shape,
                               const std::optional<WhiteningPlan>& whitening,
                               const ZapPlan& zapping)
    : worker_(worker),
      monitor_(resources.monitor),
      bins_{shape.first_bin, shape.first_bin + shape.values / 2},
      transfers_(resources, worker, transfer_bytes(shape)),
      spectrum_(worker, 1, bins_.end),
      zapper_(worker, zapping),
      has_zaps_(!zapping.zaps.empty()) {
  require(shape.first_bin == 0 || (shape.domain == Domain::frequency && !whitening),
          "only a spectrum can be cut, and it cannot then be whitened");
  if (bins_.begin > 0) {
    worker.fill_rows(floats({0, bins_.begin}), std::array{0.0F});
  }
  monitor_.time("prepare", [&] {
    if (shape.domain == Domain::time) {
      fft_ = worker.make<RealFft>({shape.values});
    }
    if (whitening) {
      whitener_ = worker.make<Whitener>(*whitening);
    }
  });
}

DeviceRows<const Complex> SpectrumLoader::load(const SeriesSource& source, Index item) {
  read_item(source, item, transfers_, floats(bins_));
  if (fft_) {
    monitor_.time("transform", [&] { transform(); });
  }
  if (whitener_) {
    monitor_.time("whiten", [&] { whitener_->run(spectrum_.view()); });
  }
  if (has_zaps_) {
    monitor_.time("zap", [&] { zapper_.run(spectrum_.view()); });
  }
  return spectrum_.view();
}

void SpectrumLoader::transform() {
  fft_->forward(floats(bins_));
  if (!std::isfinite(worker_.sum_rows(floats(bins_)).front())) {
    throw InputError(
        "its samples are so large that the transform overflows; is its byte order wrong?");
  }
}

}  // namespace stretto
