// A pulsar's timing model, and the phase that it predicts at a telescope. All units are TDB.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stretto/timing/barycentre.hpp"
#include "stretto/timing/spin.hpp"

namespace stretto {

/// The orbits of Blandford and Teukolsky (1976), Damour and Deruelle (1986), and Lange et al.
/// (2001).
struct BinaryModel {
  enum class Kind { bt, dd, ell1 };

  Kind kind = Kind::bt;
  Mjd epoch = {};                    ///< Of periastron; for ELL1, of the ascending node.
  std::vector<double> freq_hz = {};  ///< The orbital frequency, and then its derivatives.
  double radius_s = 0.0;
  double radius_rate = 0.0;
  // For BT and DD.
  double eccentricity = 0.0;
  double eccentricity_rate_hz = 0.0;
  double periastron_rad = 0.0;
  double periastron_rate_rad_s = 0.0;
  double gamma_s = 0.0;
  // For ELL1: e sin(omega) and e cos(omega).
  double eps1 = 0.0;
  double eps2 = 0.0;
  double eps1_rate_hz = 0.0;
  double eps2_rate_hz = 0.0;
  // The Shapiro delay, which BT lacks.
  double companion_msun = 0.0;
  double sin_inclination = 0.0;

  /// The delay of the pulse that reaches the solar system's barycentre this long after `epoch`.
  double delay_s(double seen_s) const;
};

struct Glitch {
  Mjd epoch;
  double turns = 0.0;
  Spin step = {};
  double decaying_hz = 0.0;
  double decay_s = 0.0;
};

/// A term of an ephemeris that is not evaluated. The delay that it adds changes by about
/// `amplitude_s` in `timescale_s`. An amplitude of 0 means that it is negligible or unknown.
struct OmittedTerm {
  std::string key;
  double amplitude_s = 0.0;
  double timescale_s = 1.0;
};

/// Where pulses arrive, and at what frequency.
struct Receiver {
  std::optional<SitePosition_m> site = {};  ///< None for the barycentre.
  double freq_mhz = 0.0;                    ///< 0 for infinite frequency.
};

struct Ephemeris {
  std::string name;
  Mjd epoch = {};
  /// The spin frequency, and then its derivatives. A double would lose a thousandth of a turn.
  std::vector<long double> freq_hz = {};
  std::vector<Glitch> glitches = {};

  std::optional<SkyPosition> position = {};
  Mjd position_epoch = {};
  SkyPosition motion_per_day = {};  ///< The change in each coordinate.
  std::vector<double> dm = {};      ///< The DM, and then its derivatives, per second.
  Mjd dm_epoch = {};
  std::optional<BinaryModel> binary = {};

  /// A pulse of phase 0. Without it, phase 0 is at `epoch`.
  struct Arrival {
    Mjd time;
    Receiver receiver;
  };
  std::optional<Arrival> zero = {};
  std::vector<OmittedTerm> omitted = {};
  /// It describes one observation from an unknown site, in that site's own time.
  bool is_topocentric = false;

  double dm_at(const Mjd& time) const;
  /// It must have a position.
  SkyPosition position_at(const Mjd& time) const;
};

/// The phase of the pulses that arrive during one stretch of time.
class Predictor {
 public:
  /// `start` is UTC at a site, and TDB at the barycentre. For a site, the ephemeris must have a
  /// position. Throws InputError as track_barycentre() does.
  Predictor(Ephemeris ephemeris, const Receiver& receiver, const Mjd& start, double duration_s);

  /// The turns since phase 0, at a time from the start.
  long double turns(double time_s) const;
  /// The receiver's v / c, positive away from the pulsar.
  double velocity(double time_s) const;

  const Mjd& start() const { return start_; }
  double dm() const { return dm_; }
  const Receiver& receiver() const { return receiver_; }

 private:
  Ephemeris ephemeris_;
  Receiver receiver_;
  Mjd start_;
  double dm_;
  std::optional<BarycentricTrack> track_;
  long double zero_turns_ = 0.0L;
};

}  // namespace stretto
