// Each appearance joins the stronger source nearby that it is least likely to match by chance, or
// founds its own. The sources of each cell of the sky are kept in order of frequency, or of DM.
// Exact matches are linked first, so that a steady pulsar is whole before a binary's wider reach
// can take part of it.
#include "survey/linking.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

namespace stretto {
namespace {

/// Orbits and slowing down change a frequency between epochs by up to this share.
constexpr double kMaxChange = 2e-3;
/// A steady pulsar's frequency changes by less, although a beam is not centred on it.
constexpr double kSteadyChange = 2e-6;
constexpr double kMaxChance = 0.01;
/// Unrelated signals spread over this range of the logarithm of frequency, and of DM.
constexpr double kFrequencyRange = 8.0;
constexpr double kDmRange = 500.0;

/// A weaker beam may list a source this bright at one of these multiples of its frequency.
constexpr double kBrightSnr = 20.0;
constexpr std::array kMultiples = {2.0, 3.0, 4.0, 1.0 / 2.0, 1.0 / 3.0};

class Linker {
 public:
  Linker(const Survey& survey, const SurveyLayout& layout, double max_change)
      : survey_(survey), layout_(layout), max_change_(max_change), cells_(layout.cells()) {}

  void add(Appearance appearance) {
    if (appearance.sign != InterferenceSign::none) {
      const std::size_t own = sources_.size();
      join(appearance.line < 0 ? own : lines_.try_emplace(appearance.line, own).first->second,
           std::move(appearance));
      return;
    }
    const SurveySignal& signal = survey_.signals[appearance.signals.front()];
    const std::size_t source = find_source(appearance);
    if (source == sources_.size()) {
      Cell& cell = cells_[layout_.cell(signal.beam)];
      (signal.is_burst ? cell.bursts : cell.periodic).emplace(key_of(signal), source);
      for (std::size_t i = 0; i < kMultiples.size() && !signal.is_burst && signal.snr > kBrightSnr;
           ++i) {
        cell.periodic.emplace(signal.freq_hz * kMultiples[i], source);
      }
    }
    join(source, std::move(appearance));
  }

  std::vector<SurveySource> take() && { return std::move(sources_); }

 private:
  using Shelf = std::multimap<double, std::size_t>;
  struct Cell {
    Shelf periodic;
    Shelf bursts;
  };

  static double key_of(const SurveySignal& signal) {
    return signal.is_burst ? signal.dm : signal.freq_hz;
  }

  void join(std::size_t number, Appearance appearance) {
    if (number == sources_.size()) {
      sources_.push_back({std::move(appearance.signals)});
    } else {
      std::ranges::copy(appearance.signals, std::back_inserter(sources_[number].signals));
    }
    SurveySource& source = sources_[number];
    if (source.sign != InterferenceSign::many_beams) {
      source.sign = appearance.sign;
    }
    if (!source.known) {
      source.known = std::move(appearance.known);
    }
  }

  /// Returns the number that a new source would get, if none matches.
  std::size_t find_source(const Appearance& appearance) const {
    const SurveySignal& signal = survey_.signals[appearance.signals.front()];
    const auto shelf_of = [&](int cell) -> const Shelf& {
      return signal.is_burst ? cells_[cell].bursts : cells_[cell].periodic;
    };
    double rivals = 0.0;
    for (const int cell : layout_.cells_around(signal.beam)) {
      rivals += static_cast<double>(shelf_of(cell).size());
    }
    const double key = key_of(signal);
    const double reach = signal.is_burst ? 2.0 * dm_tolerance(survey_, signal, signal)
                                         : max_change_ * key + 4.0 * signal.freq_error_hz;
    std::pair best{kMaxChance, sources_.size()};
    for (const int cell : layout_.cells_around(signal.beam)) {
      const Shelf& shelf = shelf_of(cell);
      for (auto near = shelf.lower_bound(key - reach);
           near != shelf.end() && near->first <= key + reach; ++near) {
        best = std::min(
            best, {rivals * chance(appearance, near->first, sources_[near->second]), near->second});
      }
    }
    return best.second;
  }

  /// Whether two signals of one time must be two sources. `ratio` is that of their frequencies, if
  /// they are one.
  bool are_two(const SurveySignal& a, const SurveySignal& b, double ratio) const {
    if (a.beam == b.beam) {
      return true;
    }
    // A binary has another frequency in another segment.
    const double longer_s = std::max(a.duration_s, b.duration_s);
    const bool is_one_stretch = std::min(a.duration_s, b.duration_s) > 0.7 * longer_s &&
                                (a.duration_s > 0.7 * survey_.beams[a.beam].duration_s ||
                                 std::abs(a.mjd - b.mjd) * kSecondsPerDay < 0.2 * longer_s);
    return layout_.pointing(a.beam) == layout_.pointing(b.beam) && is_one_stretch &&
           std::abs(topocentric_hz(survey_, a) - ratio * topocentric_hz(survey_, b)) * longer_s >
               1.5 * std::max(1.0, ratio);
  }

  bool may_be_in_one_place(const SurveySignal& a, const SurveySignal& b) const {
    const SurveyBeam& beam = survey_.beams[a.beam];
    return layout_.widths_apart(a.beam, b.beam) <= SurveyLayout::kNear_widths &&
           (beam.position.is_set() || beam.source == survey_.beams[b.beam].source);
  }

  /// How often an unrelated source would match as well. It is infinite if they do not match.
  double chance(const Appearance& appearance, double key, const SurveySource& source) const {
    const SurveySignal& signal = survey_.signals[appearance.signals.front()];
    const SurveySignal& best = survey_.signals[source.signals.front()];
    if (!may_be_in_one_place(signal, best) || !have_one_dm(survey_, signal, best)) {
      return HUGE_VAL;
    }
    const auto any_pair = [&](const auto& is_so) {
      return std::ranges::any_of(appearance.signals, [&](int own) {
        return std::ranges::any_of(source.signals, [&](int other) {
          return is_so(survey_.signals[own], survey_.signals[other]);
        });
      });
    };
    const double in_dm = std::min(1.0, 2.0 * dm_tolerance(survey_, signal, best) / kDmRange);
    if (signal.is_burst) {
      // Bursts are rare, and interference gathers at low DMs.
      constexpr double kRarity = 0.02;
      if (any_pair([](const SurveySignal& a, const SurveySignal& b) { return a.beam == b.beam; })) {
        return 0.0;
      }
      return signal.is_dispersed && best.is_dispersed ? kRarity * in_dm : HUGE_VAL;
    }
    if (any_pair([this](const SurveySignal& a, const SurveySignal& b) {
          // Either may be listed at a multiple of the source's frequency.
          constexpr double kSixths = 6.0;
          const double ratio = a.freq_hz / b.freq_hz;
          return are_two(a, b,
                         ratio > 1.0 ? std::round(kSixths * ratio) / kSixths
                                     : kSixths / std::round(kSixths / ratio));
        })) {
      return HUGE_VAL;
    }
    const double apart_hz = std::max(std::abs(signal.freq_hz - key),
                                     std::hypot(signal.freq_error_hz, best.freq_error_hz));
    return in_dm * 2.0 * apart_hz / key / kFrequencyRange;
  }

  const Survey& survey_;
  const SurveyLayout& layout_;
  double max_change_;
  std::vector<Cell> cells_;
  std::vector<SurveySource> sources_;
  std::map<int, std::size_t> lines_;  // The source of each line of interference.
};

}  // namespace

std::vector<SurveySource> link_appearances(const Survey& survey, const SurveyLayout& layout,
                                           std::vector<Appearance> appearances) {
  // Among those of about equal strength, going cell by cell keeps the shelves in the cache.
  constexpr double kBandsPerOctave = 2.0;
  std::vector<std::tuple<int, int, std::size_t>> order;
  order.reserve(appearances.size());
  for (const Appearance& one : appearances) {
    const SurveySignal& best = survey.signals[one.signals.front()];
    order.emplace_back(-static_cast<int>(kBandsPerOctave * std::log2(std::max(best.snr, 1.0))),
                       layout.cell(best.beam), order.size());
  }
  std::ranges::sort(order);
  Linker exact(survey, layout, kSteadyChange);
  for (const auto& [band, cell, index] : order) {
    exact.add(std::move(appearances[index]));
  }
  appearances = std::vector<Appearance>();
  Linker loose(survey, layout, kMaxChange);
  for (SurveySource& source : std::move(exact).take()) {
    loose.add({std::move(source.signals), std::move(source.known), source.sign});
  }
  return std::move(loose).take();
}

}  // namespace stretto
