// A boxcar is fitted in time, width, DM and band, close to where the search found it. If it ends at
// the edge of that range, the data are read again around it.
#include "stretto/single_pulse/judge_pulses.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>
#include <numeric>
#include <utility>

#include "base/order_statistics.hpp"
#include "single_pulse/burst_timing.hpp"
#include "stretto/base/significance.hpp"
#include "stretto/rfi/dispersion_evidence.hpp"
#include "stretto/single_pulse/pulse_plan.hpp"

namespace stretto {
namespace {

constexpr int kRows = 32;
constexpr int kMaxReadings = 6;
constexpr Index kMostWidening = 3;
// DMs are counted by the columns that they sweep across the pulse's band. The fit stays near, or it
// would climb onto a brighter neighbour.
constexpr int kNearSweep = 16;
/// A pulse's own structure, and the rounding to columns, leave its sweep this uncertain.
constexpr double kLeastSweepError = 0.2;
constexpr double kBrightSnr = 200.0;
/// A fainter pulse has too little shape to be worth reading again.
constexpr double kLeastRereadSnr = 6.0;
/// Part of the band is chosen only if it adds this much to the squared S/N.
constexpr double kCostOfBand = 14.0;
constexpr double kLeastBandFraction = 0.15;

/// The fit of a step or a drift would grow without end.
double widest_fit_s(const PulseEvent& searched) {
  return 1.25 * std::max(kDefaultWidePulse_s, searched.width_s);
}

struct Boxcar {
  Range columns;
  double snr = 0.0;
  double dm_offset = 0.0;
};

class BurstFit {
 public:
  BurstFit(const PulseWindow& window, const RawShape& raw, const RawPulse& pulse, double lowest_dm)
      : spectrum_(window, std::min(kRows, raw.layout.channels)),
        raw_(raw),
        pulse_(pulse),
        lowest_dm_(lowest_dm),
        band_{0, spectrum_.rows()} {
    best_ = best_boxcar(0.0);
    choose_band();
    scan_dms();
    if (choose_band()) {
      scan_dms();
    }
  }

  bool has_data() const { return sum_of_rows({0, spectrum_.rows()}).count > 0.0; }

  /// Whether a window around the fit would show more.
  bool is_at_edge() const {
    const WindowGrid& grid = spectrum_.grid();
    const Index width = best_.columns.size();
    if (best_.snr < kLeastRereadSnr) {
      return false;
    }
    // The wings of a very bright pulse must not reach the columns that measure the noise.
    const bool is_bright = best_.snr > kBrightSnr;
    const Index on = grid.on_pulse().size();
    return std::abs(best_.dm_offset) > (is_bright ? 0.25 : 0.9) * kNearSweep * dm_of_a_column() ||
           width > (is_bright ? on + on / 4 : 2 * on + 1) ||
           (3 * width <= on && grid.column_spectra() > 1);
  }

  JudgedPulse result(const PulseEvent& searched) const {
    const WindowGrid& grid = spectrum_.grid();
    const double excess = spectrum_.noise_excess(band_, best_.columns.size());
    const BurstTiming timing = time_burst(
        spectrum_, band_, pulse_.event.dm, best_.columns.size(),
        {0.5 * static_cast<double>(best_.columns.begin + best_.columns.end), best_.dm_offset});
    const double dm = pulse_.event.dm + timing.dm_offset;
    const double dm_error =
        std::hypot(std::min(excess * timing.dm_error,
                            static_cast<double>(best_.columns.size()) * dm_of_a_column()),
                   kLeastSweepError * dm_of_a_column());
    const Range channels = spectrum_.channels_of(band_);

    const double shift_s = (pulse_.event.dm - std::max(dm, 0.0)) * spectrum_.delay_per_dm_s(band_);
    const double middle = static_cast<double>(grid.first_spectrum()) +
                          static_cast<double>(grid.column_spectra()) * timing.column +
                          shift_s / raw_.sample_time_s;
    const Index width = best_.columns.size() * grid.column_spectra();
    const Index first = std::llround(middle - 0.5 * static_cast<double>(width));
    JudgedPulse judged{{pulse_.event, {first, first + width}, pulse_.velocity},
                       middle * raw_.sample_time_s};
    PulseEvent& event = judged.pulse.event;
    event.dm = std::max(dm, 0.0);
    event.time_s += (judged.pulse.middle() - pulse_.middle()) * raw_.sample_time_s;
    event.width_s = static_cast<double>(width) * raw_.sample_time_s;
    // A pulse can stand on a wider one. Noise alone lifts its flanks by less than this.
    constexpr double kClearPedestal = 2.0;
    const auto [before, after] = flanks();
    const double pedestal = 0.5 * (before + after);
    const double snr = best_.snr - (std::abs(pedestal) > kClearPedestal * excess ? pedestal : 0.0);
    event.snr = static_cast<float>(std::max(snr, 0.0) / excess);
    judged.evidence = {
        .dm_error = dm_error,
        .log10_odds_dm_zero = log_odds_dm_zero(dm, dm_error, event.snr) / std::numbers::ln10,
        .low_mhz = raw_.freq_mhz[channels.begin] - 0.5 * raw_.channel_width_mhz,
        .high_mhz = raw_.freq_mhz[channels.end - 1] + 0.5 * raw_.channel_width_mhz,
        .searched = searched};
    // A step or a drift is about as high on one side. A flank without data gives NaN, and fails
    // too.
    const double least_rise = std::max(0.6 * snr, 0.0);
    const bool is_peak = best_.snr - before > least_rise && best_.snr - after > least_rise;
    judge(event, is_peak, judged.evidence);
    return judged;
  }

 private:
  /// The change of DM that sweeps the pulse's band by one column. A single channel has none.
  double dm_of_a_column() const {
    const std::vector<double>& delays_s = spectrum_.grid().delays_per_dm_s();
    const Range channels = spectrum_.channels_of(band_);
    const double sweep_s =
        std::max(delays_s[channels.begin] - delays_s[channels.end - 1], delays_s.front() / kRows);
    return sweep_s > 0.0 ? spectrum_.grid().column_s() / sweep_s : 0.0;
  }

  Boxcar best_boxcar(double dm_offset) const {
    const Range on = spectrum_.grid().on_pulse();
    const Index slack = 1 + 3 * on.size() / 4;
    const Index reach = slack + kMostWidening * on.size();
    const Profile profile = spectrum_.profile(band_, {on.begin - reach, on.end + reach}, dm_offset);
    Boxcar best{on, -HUGE_VAL, dm_offset};
    for (Index width = 1; width <= kMostWidening * on.size(); ++width) {
      const Index centred = on.begin + (on.size() - width) / 2;
      for (Index first = centred - slack; first <= centred + slack; ++first) {
        if (const double snr = profile.over({first, first + width}).snr(); snr > best.snr) {
          best = {{first, first + width}, snr, dm_offset};
        }
      }
    }
    return best;
  }

  NoisySum sum_of_rows(Range rows) const {
    NoisySum sum;
    for (auto row = static_cast<int>(rows.begin); row < rows.end; ++row) {
      sum =
          sum + spectrum_.over(row, spectrum_.aligned(row, best_.columns, band_, best_.dm_offset));
    }
    return sum;
  }

  /// The S/N that the boxcar would have at the level before it, and at that after it. Each is the
  /// median of three, so a neighbouring pulse does not count. It is NaN if there are no data.
  std::pair<double, double> flanks() const {
    const Index width = best_.columns.size();
    const Index gap = (width + 1) / 2;
    const Index reach = gap + 3 * width;
    const Profile profile = spectrum_.profile(
        band_, {best_.columns.begin - reach, best_.columns.end + reach}, best_.dm_offset);
    const double root = std::sqrt(profile.over(best_.columns).count);
    const auto level_from = [&](Index first) {
      std::vector<double> levels;
      for (const Index i : {0, 1, 2}) {
        if (const NoisySum own = profile.over({first + i * width, first + (i + 1) * width});
            own.count > 0.0) {
          levels.push_back(root * own.sum / own.count);
        }
      }
      return levels.empty() ? NAN : median(levels);
    };
    return {level_from(best_.columns.begin - reach), level_from(best_.columns.end + gap)};
  }

  /// Returns whether the band changed.
  bool choose_band() {
    std::vector<NoisySum> below(1);
    for (int row = 0; row < spectrum_.rows(); ++row) {
      below.push_back(below.back() + sum_of_rows({row, row + 1}));
    }
    Range best{0, spectrum_.rows()};
    double highest = std::hypot(std::max(below.back().snr(), 0.0), std::sqrt(kCostOfBand));
    for (int low = 0; low < spectrum_.rows(); ++low) {
      for (int high = low + 1; high <= spectrum_.rows(); ++high) {
        if (const double snr = (below[high] - below[low]).snr(); snr > highest) {
          best = {low, high};
          highest = snr;
        }
      }
    }
    // One bright scintle would hide the DM that the whole band shows.
    has_scintle_ = static_cast<double>(best.size()) < kLeastBandFraction * spectrum_.rows() &&
                   shows_beside(best);
    best = has_scintle_ ? Range{0, spectrum_.rows()} : best;
    return std::exchange(band_, best) != best;
  }

  void scan_dms() {
    const double step = dm_of_a_column();
    const int steps = step > 0.0 ? kNearSweep : 0;
    std::vector<Boxcar> scan;
    for (int i = -steps; i <= steps; ++i) {
      if (pulse_.event.dm + i * step > -0.5 * step || i == 0) {
        scan.push_back(best_boxcar(i * step));
      }
    }
    best_ = std::ranges::max(
        scan, {}, [](const Boxcar& one) { return std::pair(one.snr, -std::abs(one.dm_offset)); });
  }

  /// Against the mean over the DMs that pulsars have, as in weigh_dispersion().
  double log_odds_dm_zero(double dm, double error, double snr) const {
    if (error == 0.0) {
      return 0.0;
    }
    // However wrong a DM is, it only loses the pulse.
    const auto log_likelihood = [=](double at) {
      return -0.5 * std::min(std::pow((at - dm) / error, 2), snr * snr);
    };
    const double lowest = std::max(lowest_dm_, 0.0);
    const auto share_above = [=](double at) {
      return share_of_pulsars_above(std::max(at, lowest)) / share_of_pulsars_above(lowest);
    };
    const double step = 0.5 * error;
    double dispersed = -0.5 * snr * snr;
    for (int i = -12; i <= 12; ++i) {
      const double at = std::max(dm, lowest) + i * step;
      dispersed = log_of_sum(
          dispersed, log_likelihood(at) +
                         std::log(share_above(at - 0.5 * step) - share_above(at + 0.5 * step)));
    }
    // A pulse under the lowest DM is as bad as one at 0.
    return log_likelihood(dm < lowest ? std::max(dm, 0.0) : 0.0) - dispersed;
  }

  /// Sets the band fraction and the nature.
  void judge(const PulseEvent& event, bool is_peak, BurstEvidence& evidence) const {
    // Most bursts are interference, so a burst needs lower odds than a pulsar to be taken for it.
    constexpr double kLog10UndispersedOdds = 0.7;
    constexpr double kLog10DispersedOdds = -3.0;
    const double rows = filled_rows();
    evidence.band_fraction = rows / static_cast<double>(strengths_of({0, spectrum_.rows()}).size());
    const bool is_dispersed = evidence.log10_odds_dm_zero < kLog10DispersedOdds;
    const bool is_drift = !is_dispersed && event.width_s > widest_fit_s(evidence.searched);
    if (!is_peak || is_drift || event.snr < std::min(0.6 * evidence.searched.snr, 6.5)) {
      evidence.nature = Nature::absent;
    } else if (is_narrow(rows, evidence.band_fraction)) {
      evidence.nature = Nature::narrow_band;
    } else if (event.dm <= lowest_dm_ ||
               (lowest_dm_ >= 0.0 && evidence.log10_odds_dm_zero > kLog10UndispersedOdds)) {
      evidence.nature = Nature::undispersed;
    } else {
      evidence.nature = is_dispersed ? Nature::dispersed : Nature::undecided;
    }
  }

  /// The S/N of each of these rows that has data.
  std::vector<double> strengths_of(Range rows) const {
    std::vector<double> strengths;
    for (Index row = rows.begin; row < rows.end; ++row) {
      if (const NoisySum own = sum_of_rows({row, row + 1}); own.count > 0.0) {
        strengths.push_back(own.snr());
      }
    }
    return strengths;
  }

  /// How many rows the pulse effectively fills. Those outside its band would add only noise, unless
  /// they show it by themselves. The search has picked the DM at which their noise is highest.
  double filled_rows() const {
    constexpr double kClearSnr = 5.0;
    const Range all{0, spectrum_.rows()};
    const bool is_elsewhere = (sum_of_rows(all) - sum_of_rows(band_)).snr() > kClearSnr;
    const std::vector<double> strengths = strengths_of(is_elsewhere ? all : band_);
    return strengths.empty() ? 0.0
                             : filled_fraction(strengths) * static_cast<double>(strengths.size());
  }

  /// Impulses in a few channels can line up at any DM. But they do not follow a long sweep through
  /// several neighbouring rows, as a burst of narrow bandwidth does.
  bool is_narrow(double rows, double band_fraction) const {
    constexpr double kLeastOfAllRows = 0.11;  // Where most rows are masked, or past the end.
    constexpr double kLeastSweptRows = 2.5;
    constexpr double kLeastSweep_widths = 8.0;
    const bool follows_sweep =
        rows >= std::max(kLeastSweptRows, 0.6 * static_cast<double>(band_.size())) &&
        pulse_.event.dm + best_.dm_offset >
            kLeastSweep_widths * static_cast<double>(best_.columns.size()) * dm_of_a_column();
    return (band_fraction < kLeastBandFraction || rows < kLeastOfAllRows * spectrum_.rows()) &&
           !follows_sweep && !has_scintle_;
  }

  /// Whether the pulse is clear, and spread out, even without some rows.
  bool shows_beside(Range rows) const {
    constexpr double kClearSnr = 6.0;
    constexpr double kLeastFraction = 0.3;
    std::vector<double> strengths = strengths_of({0, rows.begin});
    std::ranges::copy(strengths_of({rows.end, spectrum_.rows()}), std::back_inserter(strengths));
    return (sum_of_rows({0, spectrum_.rows()}) - sum_of_rows(rows)).snr() > kClearSnr &&
           filled_fraction(strengths) > kLeastFraction;
  }

  DynamicSpectrum spectrum_;
  const RawShape& raw_;
  const RawPulse& pulse_;
  double lowest_dm_;
  Range band_;  // The rows in which the pulse is measured.
  bool has_scintle_ = false;
  Boxcar best_;
};

}  // namespace

std::vector<JudgedPulse> judge_pulses(const RawSource& source, const CleaningPlan* cleaning,
                                      std::span<const RawPulse> pulses, double lowest_dm,
                                      int threads, GranuleSums* granules) {
  std::vector<JudgedPulse> judged(pulses.size());
  std::vector<Index> waiting(pulses.size());
  WindowReader reader(source, cleaning, threads, granules);
  std::iota(waiting.begin(), waiting.end(), 0);
  for (int reading = 0; reading < kMaxReadings && !waiting.empty(); ++reading) {
    std::vector<RawPulse> places(waiting.size());
    std::ranges::transform(waiting, places.begin(),
                           [&](Index i) { return reading > 0 ? judged[i].pulse : pulses[i]; });
    reader.read(places, [&](Index place, const PulseWindow& window) {
      const Index i = std::exchange(waiting[place], -1);
      if (const BurstFit fit(window, source.shape(), places[place], lowest_dm); fit.has_data()) {
        judged[i] = fit.result(pulses[i].event);
        if (fit.is_at_edge() && judged[i].evidence.nature != Nature::narrow_band &&
            judged[i].pulse.event.width_s < widest_fit_s(pulses[i].event)) {
          waiting[place] = i;
        }
      } else {
        judged[i] = {pulses[i],
                     pulses[i].middle() * source.shape().sample_time_s,
                     {.nature = Nature::absent, .band_fraction = 0.0, .searched = pulses[i].event}};
        judged[i].pulse.event.snr = 0.0F;
      }
    });
    std::erase(waiting, -1);
  }
  return judged;
}

}  // namespace stretto
