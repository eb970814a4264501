#include "survey/appearances.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

namespace stretto {
namespace {

constexpr double kSameFrequency_bins = 1.1;
/// Bursts further apart than this are not compared.
constexpr double kBurstReach_s = 5.0;

/// The signals of one pointing join its appearances, from the strongest down.
class Pointing {
 public:
  Pointing(const Survey& survey, std::vector<Appearance>& appearances)
      : survey_(survey), appearances_(appearances) {}

  void add(int number) {
    const SurveySignal& signal = survey_.signals[number];
    std::multimap<double, std::size_t>& seen = signal.is_burst ? by_time_ : by_frequency_;
    const double place =
        signal.is_burst ? signal.mjd * kSecondsPerDay : topocentric_hz(survey_, signal);
    const double reach = signal.is_burst ? kBurstReach_s : kSameFrequency_bins / signal.duration_s;
    std::size_t strongest = appearances_.size();
    for (auto near = seen.lower_bound(place - reach);
         near != seen.end() && near->first <= place + reach; ++near) {
      if (near->second < strongest && belongs(signal, appearances_[near->second])) {
        strongest = near->second;
      }
    }
    if (strongest == appearances_.size()) {
      appearances_.emplace_back();
      seen.emplace(place, strongest);
    }
    appearances_[strongest].signals.push_back(number);
  }

 private:
  bool belongs(const SurveySignal& signal, const Appearance& appearance) const {
    const SurveySignal& first = survey_.signals[appearance.signals.front()];
    if (signal.is_burst) {
      const double slack_s =
          0.02 + signal.duration_s + first.duration_s +
          std::abs(signal.dm - first.dm) * sweep_s_per_dm(survey_.beams[signal.beam]);
      if (std::abs(signal.mjd - first.mjd) * kSecondsPerDay > slack_s) {
        return false;
      }
    }
    // What one beam lists twice is two things.
    return (have_one_dm(survey_, signal, first) || (!signal.is_dispersed && !first.is_dispersed)) &&
           std::ranges::none_of(appearance.signals, [&](int other) {
             return survey_.signals[other].beam == signal.beam;
           });
  }

  const Survey& survey_;
  std::vector<Appearance>& appearances_;
  std::multimap<double, std::size_t> by_frequency_;
  std::multimap<double, std::size_t> by_time_;
};

}  // namespace

std::vector<Appearance> find_appearances(const Survey& survey, const SurveyLayout& layout) {
  std::vector<std::tuple<int, double, int>> order;
  order.reserve(survey.signals.size());
  for (const SurveySignal& signal : survey.signals) {
    order.emplace_back(layout.pointing(signal.beam), -signal.snr, order.size());
  }
  std::ranges::sort(order);
  std::vector<Appearance> appearances;
  for (auto next = order.begin(); next != order.end();) {
    Pointing pointing(survey, appearances);
    for (const int number = std::get<0>(*next); next != order.end() && std::get<0>(*next) == number;
         ++next) {
      pointing.add(std::get<2>(*next));
    }
  }

  std::vector<std::pair<double, std::size_t>> by_strength;
  by_strength.reserve(appearances.size());
  for (const Appearance& one : appearances) {
    by_strength.emplace_back(-survey.signals[one.signals.front()].snr, by_strength.size());
  }
  std::ranges::sort(by_strength);
  std::vector<Appearance> sorted;
  sorted.reserve(appearances.size());
  for (const auto& [weakness, index] : by_strength) {
    sorted.push_back(std::move(appearances[index]));
  }
  return sorted;
}

}  // namespace stretto
