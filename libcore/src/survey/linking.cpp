// Each appearance joins the stronger source nearby that it is least likely to match by chance, or
// founds its own. The sources of each cell of the sky are kept in order of frequency, or of DM.
#include "survey/linking.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

namespace stretto {
namespace {

/// Orbits and slowing down change a frequency between epochs by up to this share.
constexpr double kMaxChange = 2e-3;
constexpr double kMaxChance = 0.01;
/// Unrelated signals spread over this range of the logarithm of frequency, and of DM.
constexpr double kFrequencyRange = 8.0;
constexpr double kDmRange = 500.0;

/// A weaker beam may list a source this bright at one of these multiples of its frequency.
constexpr double kBrightSnr = 20.0;
constexpr std::array kMultiples = {2.0, 3.0, 4.0, 1.0 / 2.0, 1.0 / 3.0};

class Linker {
 public:
  Linker(const Survey& survey, const SurveyLayout& layout)
      : survey_(survey), layout_(layout), cells_(layout.cells()) {}

  void add(Appearance appearance) {
    if (appearance.sign != InterferenceSign::none) {
      const std::size_t own = sources_.size();
      join(appearance.line < 0 ? own : lines_.try_emplace(appearance.line, own).first->second,
           std::move(appearance));
      return;
    }
    const SurveySignal& signal = survey_.signals[appearance.signals.front()];
    const std::size_t source = find_source(signal);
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
  std::size_t find_source(const SurveySignal& signal) const {
    const auto shelf_of = [&](int cell) -> const Shelf& {
      return signal.is_burst ? cells_[cell].bursts : cells_[cell].periodic;
    };
    double rivals = 0.0;
    for (const int cell : layout_.cells_around(signal.beam)) {
      rivals += static_cast<double>(shelf_of(cell).size());
    }
    const double key = key_of(signal);
    const double reach = signal.is_burst ? 2.0 * dm_tolerance(survey_, signal, signal)
                                         : kMaxChange * key + 4.0 * signal.freq_error_hz;
    std::pair best{kMaxChance, sources_.size()};
    for (const int cell : layout_.cells_around(signal.beam)) {
      const Shelf& shelf = shelf_of(cell);
      for (auto near = shelf.lower_bound(key - reach);
           near != shelf.end() && near->first <= key + reach; ++near) {
        best = std::min(
            best, {rivals * chance(signal, near->first, sources_[near->second]), near->second});
      }
    }
    return best.second;
  }

  /// How often an unrelated source would match as well. It is infinite if they do not match.
  double chance(const SurveySignal& signal, double key, const SurveySource& source) const {
    const SurveySignal& best = survey_.signals[source.signals.front()];
    if (layout_.widths_apart(signal.beam, best.beam) > SurveyLayout::kNear_widths ||
        !have_one_dm(survey_, signal, best)) {
      return HUGE_VAL;
    }
    const bool shares_beam = std::ranges::any_of(
        source.signals, [&](int other) { return survey_.signals[other].beam == signal.beam; });
    const double in_dm = std::min(1.0, 2.0 * dm_tolerance(survey_, signal, best) / kDmRange);
    if (signal.is_burst) {
      // Bursts are rare, and interference gathers at low DMs.
      constexpr double kRarity = 0.02;
      return shares_beam ? 0.0
                         : (signal.is_dispersed && best.is_dispersed ? kRarity * in_dm : HUGE_VAL);
    }
    const double apart_hz = std::max(std::abs(signal.freq_hz - key),
                                     std::hypot(signal.freq_error_hz, best.freq_error_hz));
    return shares_beam ? HUGE_VAL : in_dm * 2.0 * apart_hz / key / kFrequencyRange;
  }

  const Survey& survey_;
  const SurveyLayout& layout_;
  std::vector<Cell> cells_;
  std::vector<SurveySource> sources_;
  std::map<int, std::size_t> lines_;  // The source of each line of interference.
};

}  // namespace

std::vector<SurveySource> link_appearances(const Survey& survey, const SurveyLayout& layout,
                                           std::vector<Appearance> appearances) {
  Linker linker(survey, layout);
  for (Appearance& appearance : appearances) {
    linker.add(std::move(appearance));
  }
  return std::move(linker).take();
}

}  // namespace stretto
