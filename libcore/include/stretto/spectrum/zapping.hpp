// Birdie removal: the bins that hold known periodic signals are replaced by the level of the noise.
#pragma once

#include <vector>

#include "stretto/backend/backend.hpp"
#include "stretto/base/method.hpp"

namespace stretto {

/// The frequencies of one birdie.
struct ZapBand {
  double freq_hz = 0.0;
  double width_hz = 0.0;     ///< The full width.
  bool barycentric = false;  ///< True for a pulsar's frequency, false for interference.
  double extra_bins = 0.0;   ///< Added to the full width, whatever the length of the data.

  friend bool operator==(const ZapBand&, const ZapBand&) = default;
};

struct ZapSettings {
  std::vector<ZapBand> birdies;  ///< In any order. They may overlap, or lie outside the spectrum.
  /// The mean velocity of the telescope away from the source, over c, that barycentring took out of
  /// the data. Frequencies that are not barycentric are multiplied by 1 plus this.
  double velocity = 0.0;
};

/// Adds the birdies, if there are any, to the settings that a result depends on.
void record_zapping(const ZapSettings& zapping, Method& method);

/// Adjacent bins that are all replaced by one real amplitude, whose power is the mean level of two
/// windows. A window's level is the median power of its unzapped bins, over ln 2.
struct Zap {
  Range bins;
  Range below;  ///< One of the windows may be empty, and then does not count.
  Range above;
};

/// A window holds 200 unzapped bins, and begins 100 unzapped bins away, clear of the birdie's
/// sidelobes. A window that does not fit is left out; if neither fits, the whole spectrum is used.
/// No level depends on a zapped bin, so zapping again changes nothing.
struct ZapPlan {
  /// Neighbouring zaps whose bins are copied to the host together.
  struct Transfer {
    Range zaps;
    Range bins;  ///< Covers them and their windows.
  };

  std::vector<Zap> zaps;  ///< Ascending, and not touching. Bin 0 is in no zap and no window.
  std::vector<Transfer> transfers;
};

/// Plans for a spectrum that holds `bins`. A birdie from `low` to `high` bins, widened about its
/// centre to at least 1 bin, takes the bins from floor(low) up to ceil(high). Throws InputError if
/// the birdies cover every bin.
ZapPlan plan_zapping(const ZapSettings& settings, Range bins, double duration_s);

/// Carries out a ZapPlan on any backend. So few bins are touched that the host does the arithmetic.
class Zapper {
 public:
  /// The arguments must outlive the zapper.
  Zapper(Worker& worker, const ZapPlan& plan);

  /// Each row starts at bin 0, and reaches the end of the bins that were planned for.
  void run(DeviceRows<Complex> spectra);

 private:
  void run(DeviceRows<Complex> spectrum, const ZapPlan::Transfer& transfer);
  double level(Range window, Index first_bin);

  Worker& worker_;
  const ZapPlan& plan_;
  std::vector<Complex> values_;  // The bins of one transfer.
  std::vector<double> powers_;   // The powers of one window.
};

}  // namespace stretto
