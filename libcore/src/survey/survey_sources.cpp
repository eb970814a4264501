#include "stretto/survey/survey_sources.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "survey/linking.hpp"

namespace stretto {
namespace {

/// The known pulsars around each beam.
class KnownAround {
 public:
  KnownAround(const Survey& survey, const SurveyLayout& layout, const KnownPulsars& known)
      : survey_(survey), layout_(layout), known_(known), near_(survey.beams.size()) {
    for (const CataloguePulsar& pulsar : known.pulsars) {
      const Direction direction = direction_of(pulsar.position.value_or(SkyPosition{}));
      for (int beam = 0; beam < std::ssize(near_); ++beam) {
        const bool is_placed = pulsar.position && survey.beams[beam].position.is_set();
        const double offset_deg = is_placed ? chord_deg(direction, layout.direction(beam)) : NAN;
        if (!(offset_deg > std::max(known.radius_deg, beam_width_deg(survey.beams[beam])))) {
          near_[beam].push_back({&pulsar, beam, offset_deg});
        }
      }
    }
  }

  std::optional<KnownMatch> identify(const SurveySignal& signal) const {
    if (known_.pulsars.empty()) {
      return signal.known.empty() ? std::nullopt : std::optional(KnownMatch{signal.known});
    }
    std::optional<KnownMatch> best;
    for (const MissedPulsar& near : near_[signal.beam]) {
      const std::optional<KnownMatch> match = match_of(near, signal);
      if (match &&
          (!best || match->numerator + match->denominator < best->numerator + best->denominator)) {
        best = match;
      }
    }
    return best;
  }

  /// The pulsars within the half-power circle and the DMs of a finished beam that lists no trace of
  /// them.
  std::vector<MissedPulsar> missed() const {
    std::set<std::pair<int, const CataloguePulsar*>> settled;  // By observation.
    for (const SurveySignal& signal : survey_.signals) {
      for (const MissedPulsar& near : near_[signal.beam]) {
        if (!signal.is_rejected && is_due(near) && match_of(near, signal)) {
          settled.emplace(layout_.observation(signal.beam), near.pulsar);
        }
      }
    }
    std::vector<MissedPulsar> all;
    for (const std::vector<MissedPulsar>& around : near_) {
      std::ranges::copy_if(around, std::back_inserter(all), [&](const MissedPulsar& near) {
        return is_due(near) && settled.emplace(layout_.observation(near.beam), near.pulsar).second;
      });
    }
    return all;
  }

 private:
  bool is_due(const MissedPulsar& near) const {
    const SurveyBeam& beam = survey_.beams[near.beam];
    const double dm = near.pulsar->dm.value_or(beam.low_dm);
    return beam.state == BeamState::finished && near.offset_deg <= 0.5 * beam_width_deg(beam) &&
           dm >= beam.low_dm && dm <= beam.high_dm;
  }

  std::optional<KnownMatch> match_of(const MissedPulsar& near, const SurveySignal& signal) const {
    const SurveyBeam& beam = survey_.beams[near.beam];
    const CataloguePulsar& pulsar = *near.pulsar;
    if (signal.is_burst) {
      // Only the DM and the position speak for it, so both must agree closely.
      const bool agrees = pulsar.dm && near.offset_deg <= beam_width_deg(beam) &&
                          std::abs(signal.dm - *pulsar.dm) <= dm_tolerance(survey_, signal, signal);
      return agrees ? std::optional(KnownMatch{pulsar.names.front()}) : std::nullopt;
    }
    const double harmonics = std::max(1.0, kHarmonicsPerDuty / signal.duty_cycle);
    const PeriodicSignal periodic{signal.freq_hz, 3.0 * signal.freq_error_hz / signal.freq_hz,
                                  signal.dm, sweep_s_per_dm(beam) * harmonics * signal.freq_hz,
                                  signal.mjd};
    return match_pulsar(pulsar, periodic, known_.period_tolerance);
  }

  const Survey& survey_;
  const SurveyLayout& layout_;
  const KnownPulsars& known_;
  std::vector<std::vector<MissedPulsar>> near_;  // [beam]; the offset is NaN if it is unknown.
};

/// Adds the best S/N of each epoch in quadrature. Confirmation doubles that, and a DM that may be 0
/// halves it.
void score(const Survey& survey, const SurveyLayout& layout, SurveySource& source) {
  std::ranges::stable_sort(source.signals, {}, [&](int number) {
    // Of two copies of a folder, the one that was added later is the likelier to exist.
    const SurveySignal& signal = survey.signals[number];
    return std::tuple(signal.is_rejected, -signal.snr, -survey.beams[signal.beam].id);
  });
  std::vector<std::tuple<int, int, double>> seen;
  bool is_dispersed = false;
  for (const int number : source.signals) {
    const SurveySignal& signal = survey.signals[number];
    seen.emplace_back(layout.pointing(signal.beam), layout.observation(signal.beam), signal.snr);
    is_dispersed = is_dispersed || signal.is_dispersed;
  }
  std::ranges::sort(seen);
  double squares = 0.0;
  double best = 0.0;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    const auto [pointing, observation, snr] = seen[i];
    const bool is_last = i + 1 == seen.size();
    best = std::max(best, snr);
    source.beams += is_last || std::get<1>(seen[i + 1]) != observation ? 1 : 0;
    if (is_last || std::get<0>(seen[i + 1]) != pointing) {
      ++source.epochs;
      squares += std::pow(std::exchange(best, 0.0), 2);
    }
  }
  source.score = std::sqrt(squares) * (source.epochs > 1 ? 2.0 : 1.0) * (is_dispersed ? 1.0 : 0.5);
}

/// A person's label overrules the comparison of beams.
SourceClass class_of(const SurveySource& source) {
  if (source.label == "RFI" || source.label == "NOISE") {
    return SourceClass::interference;
  }
  if (source.label == "KNOWN_PSR" || source.label == "NB_PSR") {
    return SourceClass::known;
  }
  if (source.sign != InterferenceSign::none && !source.label.ends_with("_CAND")) {
    return SourceClass::interference;
  }
  return source.known ? SourceClass::known : SourceClass::unknown;
}

/// [signal]: the number of its last label, from 1; or 0.
std::vector<Index> last_label_of_each(const Survey& survey) {
  std::vector<Index> last(survey.signals.size());
  Index number = 0;
  for (const std::vector<int>& signals : find_labelled(survey, survey.labels)) {
    ++number;
    for (const int signal : signals) {
      last[signal] = number;
    }
  }
  return last;
}

/// A source takes the label of its strongest signal that has one. But a faint signal that looked
/// like noise, or one burst that looked like interference, says nothing against a clearer one.
void take_label(const Survey& survey, std::span<const Index> last_labels, SurveySource& source) {
  constexpr double kClearer = 1.2;
  const SurveySignal& best = survey.signals[source.signals.front()];
  for (const int number : source.signals) {
    if (last_labels[number] == 0) {
      continue;
    }
    const std::string& label = survey.labels[last_labels[number] - 1].label;
    const bool may_lapse = label == "NOISE" || (label == "RFI" && best.is_burst);
    if (!may_lapse || best.snr < kClearer * survey.signals[number].snr) {
      source.label = label == "CLEARED" ? "" : label;
      source.label_number = last_labels[number];
      return;
    }
  }
}

}  // namespace

SurveyList list_sources(const Survey& survey, const KnownPulsars& known) {
  const SurveyLayout layout(survey.beams);
  const KnownAround around(survey, layout, known);
  std::vector<Appearance> appearances = find_appearances(survey, layout);
  for (Appearance& appearance : appearances) {
    for (std::size_t i = 0; i < appearance.signals.size() && !appearance.known; ++i) {
      const SurveySignal& signal = survey.signals[appearance.signals[i]];
      appearance.known = signal.is_rejected ? std::nullopt : around.identify(signal);
    }
  }
  find_interference(survey, layout, appearances);
  std::vector<SurveySource> sources = link_appearances(survey, layout, std::move(appearances));
  const std::vector<Index> last_labels = last_label_of_each(survey);

  std::vector<std::tuple<SourceClass, double, std::size_t>> order;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    SurveySource& source = sources[i];
    score(survey, layout, source);
    take_label(survey, last_labels, source);
    source.source_class = class_of(source);
    // What every beam rejected has served as evidence, and is not listed.
    if (!survey.signals[source.signals.front()].is_rejected || !source.label.empty()) {
      order.emplace_back(source.source_class, -source.score, i);
    }
  }
  std::ranges::sort(order);
  SurveyList list{{}, around.missed()};
  list.sources.reserve(order.size());
  for (const auto& [source_class, weakness, i] : order) {
    list.sources.push_back(std::move(sources[i]));
  }
  return list;
}

}  // namespace stretto
