#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "stretto/base/significance.hpp"
#include "survey/appearances.hpp"

namespace stretto {
namespace {

/// A signal with this share of another's S/N is about equally strong.
constexpr double kAboutEqual = 0.5;
/// Counting the places at which a line is seen stops here.
constexpr std::size_t kManyPlaces = 64;

bool is_pulsar_itself(const Appearance& appearance) {
  return appearance.known && appearance.known->numerator == appearance.known->denominator;
}

/// A dish's sidelobes are much fainter than this, so they show no source in two far beams.
constexpr double kAboveSidelobes = 0.2;

bool is_in_far_beams(const Survey& survey, const SurveyLayout& layout,
                     const Appearance& appearance) {
  const SurveySignal& best = survey.signals[appearance.signals.front()];
  std::set<int> far;
  for (const int number : appearance.signals) {
    const SurveySignal& signal = survey.signals[number];
    if (signal.snr >= kAboveSidelobes * best.snr &&
        layout.widths_apart(best.beam, signal.beam) > SurveyLayout::kFar_widths) {
      far.insert(layout.observation(signal.beam));
      if (far.size() > 1 || signal.snr >= kAboutEqual * best.snr) {
        return true;
      }
    }
  }
  return false;
}

/// Headers often give tied-array beams the width of a dish, or no position. Their number still
/// tells, once it is more than even a close tiling has above half power.
bool is_in_most_beams(const Survey& survey, const SurveyLayout& layout,
                      const Appearance& appearance) {
  const SurveySignal& best = survey.signals[appearance.signals.front()];
  const bool is_placed = survey.beams[best.beam].position.is_set();
  std::set<std::pair<Direction, int>> places;
  for (const int number : appearance.signals) {
    if (const SurveySignal& signal = survey.signals[number]; signal.snr >= kAboutEqual * best.snr) {
      places.emplace(layout.direction(signal.beam),
                     is_placed ? 0 : layout.observation(signal.beam));
    }
  }
  return std::ssize(places) >= (is_placed ? 20 : 6) &&
         2 * std::ssize(places) >= layout.observations_in(layout.pointing(best.beam));
}

InterferenceSign judge_alone(const Survey& survey, const SurveyLayout& layout,
                             const Appearance& appearance) {
  if (appearance.signals.size() > 1 && (is_in_far_beams(survey, layout, appearance) ||
                                        is_in_most_beams(survey, layout, appearance))) {
    return InterferenceSign::many_beams;
  }
  const SurveySignal& best = survey.signals[appearance.signals.front()];
  const bool is_vouched_for = std::ranges::any_of(appearance.signals, [&](int number) {
    return survey.signals[number].is_dispersed && !survey.signals[number].is_rejected;
  });
  return best.is_rejected && !is_vouched_for ? InterferenceSign::rejected : InterferenceSign::none;
}

/// Finds the topocentric frequencies at which interference recurs.
class LineFinder {
 public:
  LineFinder(const Survey& survey, const SurveyLayout& layout, std::vector<Appearance>& appearances)
      : survey_(survey), layout_(layout), appearances_(appearances) {
    for (std::size_t i = 0; i < appearances.size(); ++i) {
      if (!best_of(i).is_burst && !is_pulsar_itself(appearances[i])) {
        by_frequency_.emplace_back(topocentric_hz(survey, best_of(i)), i);
      }
    }
    std::ranges::sort(by_frequency_);
    // A transmitter's clock drifts a little from day to day.
    constexpr double kDrift = 2e-5;
    for (const auto& [freq_hz, appearance] : by_frequency_) {
      reaches_hz_.push_back(std::max(1.1 / best_of(appearance).duration_s, kDrift * freq_hz));
    }
  }

  /// The most crowded frequencies are tried first, so that a line is taken from its middle.
  void run() {
    std::vector<std::pair<Index, std::size_t>> seeds;
    for (std::size_t place = 0; place < by_frequency_.size(); ++place) {
      if (const Index count = std::ssize(line_at(place));
          count > 1 &&
          (is_seen_everywhere(by_frequency_[place].second) || is_beyond_chance(place, count))) {
        seeds.emplace_back(-count, place);
      }
    }
    std::ranges::sort(seeds);
    std::vector<bool> is_tried(by_frequency_.size());
    for (const auto& [fewness, place] : seeds) {
      if (is_tried[place]) {
        continue;
      }
      std::vector<std::size_t> members;
      for (const Entry& entry : line_at(place)) {
        is_tried[&entry - by_frequency_.data()] = true;
        members.push_back(entry.second);
      }
      std::ranges::sort(members);  // Strongest first.
      judge(place, members);
    }
  }

 private:
  using Entry = std::pair<double, std::size_t>;  // A frequency and an appearance.

  const SurveySignal& best_of(std::size_t appearance) const {
    return survey_.signals[appearances_[appearance].signals.front()];
  }
  bool is_seen_everywhere(std::size_t appearance) const {
    return appearances_[appearance].sign == InterferenceSign::many_beams;
  }

  std::span<const Entry> within(double freq_hz, double reach_hz) const {
    return {std::ranges::lower_bound(by_frequency_, freq_hz - reach_hz, {}, &Entry::first),
            std::ranges::upper_bound(by_frequency_, freq_hz + reach_hz, {}, &Entry::first)};
  }
  std::span<const Entry> line_at(std::size_t place) const {
    return within(by_frequency_[place].first, reaches_hz_[place]);
  }

  /// Whether the signals at nearby frequencies are too few to give this many here by chance.
  bool is_beyond_chance(std::size_t place, Index count) const {
    constexpr Index kLeastCount = 3;
    constexpr double kChance = 1e-4;
    if (count < kLeastCount) {
      return false;
    }
    const double freq_hz = by_frequency_[place].first;
    const double wide_hz = std::max(0.1 * freq_hz, 20.0 * reaches_hz_[place]);
    const auto around =
        static_cast<double>(within(freq_hz, wide_hz).size() - line_at(place).size());
    const double expected = (around + 0.1) * reaches_hz_[place] / wide_hz;
    return static_cast<double>(count - 1) > expected &&
           -std::expm1(log_upper_gamma(static_cast<double>(count - 1), expected)) < kChance;
  }

  /// The strongest appearance at each of the first few places that are far from each other.
  std::vector<std::size_t> places_of(std::span<const std::size_t> members) const {
    std::vector<std::size_t> places;
    for (const std::size_t member : members) {
      if (places.size() < kManyPlaces &&
          std::ranges::all_of(places, [&](std::size_t other) { return are_far(member, other); })) {
        places.push_back(member);
      }
    }
    return places;
  }
  bool are_far(std::size_t a, std::size_t b) const {
    return layout_.widths_apart(best_of(a).beam, best_of(b).beam) > SurveyLayout::kFar_widths;
  }

  /// A dispersed signal on a line may still be a pulsar: if no witness elsewhere has its DM and at
  /// least a quarter of its S/N.
  bool stands_apart(std::size_t member, std::span<const std::size_t> witnesses) const {
    const SurveySignal& own = best_of(member);
    return own.is_dispersed && std::ranges::none_of(witnesses, [&](std::size_t other) {
             return (is_seen_everywhere(other) || are_far(member, other)) &&
                    have_one_dm(survey_, own, best_of(other)) &&
                    best_of(other).snr > kAboutEqual * kAboutEqual * own.snr;
           });
  }

  void judge(std::size_t place, std::span<const std::size_t> members) {
    constexpr std::size_t kLeastPlaces = 3;
    std::vector<std::size_t> witnesses = places_of(members);
    if (witnesses.size() < kLeastPlaces ||
        (witnesses.size() < kManyPlaces && !is_beyond_chance(place, std::ssize(witnesses)))) {
      witnesses.clear();
    }
    if (const auto proven = std::ranges::find_if(
            members, [this](std::size_t one) { return is_seen_everywhere(one); });
        proven != members.end()) {
      witnesses.push_back(*proven);
    }
    for (const std::size_t member : witnesses.empty() ? members.first(0) : members) {
      Appearance& appearance = appearances_[member];
      if (appearance.line < 0 &&
          (appearance.sign != InterferenceSign::none || !stands_apart(member, witnesses))) {
        appearance.line = lines_;
        if (!is_seen_everywhere(member)) {
          appearance.sign = InterferenceSign::many_places;
        }
      }
    }
    ++lines_;
  }

  const Survey& survey_;
  const SurveyLayout& layout_;
  std::vector<Appearance>& appearances_;
  std::vector<Entry> by_frequency_;
  std::vector<double> reaches_hz_;  // [place in by_frequency_]
  int lines_ = 0;
};

}  // namespace

void find_interference(const Survey& survey, const SurveyLayout& layout,
                       std::vector<Appearance>& appearances) {
  for (Appearance& appearance : appearances) {
    if (!is_pulsar_itself(appearance)) {
      appearance.sign = judge_alone(survey, layout, appearance);
    }
  }
  LineFinder(survey, layout, appearances).run();
}

}  // namespace stretto
