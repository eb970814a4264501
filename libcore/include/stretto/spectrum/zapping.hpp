// Birdie removal: the bins that hold known periodic signals are replaced by the level of the noise.
#pragma once

#include <vector>

#include "stretto/backend/backend.hpp"

namespace stretto {

/// The frequencies of one birdie.
struct ZapBand {
  double freq_hz = 0.0;
  double width_hz = 0.0;     ///< The full width.
  bool barycentric = false;  ///< A pulsar's frequency is; that of interference is not.
  double extra_bins = 0.0;   ///< Added to the full width, whatever the length of the data.

  friend bool operator==(const ZapBand&, const ZapBand&) = default;
};

struct ZapSettings {
  std::vector<ZapBand> birdies;  ///< In any order. They may overlap, or lie outside the spectrum.
  /// The mean velocity of the telescope away from the source, over c, that barycentring took out of
  /// the data. Frequencies that are not barycentric are multiplied by 1 plus this.
  double velocity = 0.0;
};

/// Adjacent bins that all become the real value whose square is the mean level of two windows. A
/// window's level is the median power of those of its bins that are not zapped, over ln 2.
struct Zap {
  Range bins;
  Range below;  ///< One of the windows may be empty, and then does not count.
  Range above;
};

/// Counting only bins that are not zapped, a window holds 200 and begins 100 away, clear of the
/// birdie's skirts. One that does not fit is left out; if neither does, the whole spectrum serves.
/// No level depends on a zapped bin, so zapping again changes nothing.
struct ZapPlan {
  /// Neighbouring zaps that cross to the host together.
  struct Transfer {
    Range zaps;
    Range bins;  ///< Covers them and their windows.
  };

  std::vector<Zap> zaps;  ///< Ascending, and apart. Bin 0 is in none of them, nor in a window.
  std::vector<Transfer> transfers;
};

/// For a spectrum that holds `bins`. A birdie from `low` to `high` bins, widened about its centre
/// to at least 1, takes the bins from floor(low) up to ceil(high). Throws InputError if the birdies
/// leave no bin at all.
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
  std::vector<double> powers_;   // Those of one window.
};

}  // namespace stretto
