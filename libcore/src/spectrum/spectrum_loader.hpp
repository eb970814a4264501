// The first steps of every search in the Fourier domain: read, transform, whiten and zap.
#pragma once

#include <memory>
#include <optional>

#include "backend/transfer_buffer.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/series/series_source.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"
#include "stretto/spectrum/zapping.hpp"

namespace stretto {

/// One worker's buffer and stages, for items of one shape.
class SpectrumLoader {
 public:
  /// The plans must outlive the loader. Without `whitening`, the spectrum keeps its scale.
  SpectrumLoader(const Resources& resources, Worker& worker, const SeriesShape& shape,
                 const std::optional<WhiteningPlan>& whitening, const ZapPlan& zapping);

  /// Returns one row from bin 0, which the next call overwrites. Throws InputError.
  DeviceRows<const Complex> load(const SeriesSource& source, Index item);

 private:
  DeviceRows<float> floats(Range bins) const {
    return spectrum_.view().take_columns(bins).as<float>();
  }
  void transform();

  Worker& worker_;
  Monitor& monitor_;
  Range bins_;
  TransferBuffer transfers_;
  DeviceBuffer<Complex> spectrum_;
  Zapper zapper_;
  bool has_zaps_;
  std::unique_ptr<RealFft> fft_;
  std::unique_ptr<Whitener> whitener_;
};

}  // namespace stretto
