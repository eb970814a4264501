#include "stretto/formats/single_pulse/pulse_files.hpp"

#include <fmt/format.h>

#include <cmath>
#include <iterator>
#include <utility>

#include "base/json_writer.hpp"
#include "base/line_cursor.hpp"
#include "stretto/formats/search/evidence_text.hpp"

namespace stretto {
namespace {

constexpr std::size_t kColumns = 5;
constexpr double kMaxNumber = 1e12;
constexpr Index kBytesPerCandidate = 400;

using Layout = JsonWriter::Layout;

double bounded_number(const LineCursor& line, std::size_t index, std::string_view name,
                      double least) {
  const double value = line.number(index, name);
  if (value < least || value > kMaxNumber) {
    line.fail(fmt::format("{} is {:g}, outside {:g} to {:g}", name, value, least, kMaxNumber));
  }
  return value;
}

PulseEvent parse_event(const LineCursor& line, double sample_time_s) {
  if (line.words().size() > kColumns) {
    line.fail(fmt::format("has {} columns, not {}", line.words().size(), kColumns));
  }
  PulseEvent event;
  event.dm = bounded_number(line, 0, "the DM", -kMaxNumber);
  event.snr = static_cast<float>(bounded_number(line, 1, "the sigma", 0.0));
  event.time_s = bounded_number(line, 2, "the time", 0.0);
  event.sample = line.integer(3, "the sample", {0, Index{1} << 53});
  event.width = static_cast<std::int32_t>(line.integer(4, "the downfact", {1, Index{1} << 30}));
  if (event.sample > 0) {
    sample_time_s = event.time_s / static_cast<double>(event.sample);
  }
  event.width_s = event.width * sample_time_s;
  return event;
}

const char* kind_of(const Candidate& candidate) {
  if (candidate.verdict == Verdict::unconfirmed) {
    return "unconfirmed";
  }
  return is_interference(candidate) ? "interference" : "pulse";
}

void write_settings(JsonWriter& json, const PulseRecord& record) {
  json.open_object(Layout::block);
  json.key("threshold").number(record.threshold);
  if (const PulseSettings* search = record.search) {
    json.key("max_width_s").number(search->max_width_s);
    json.key("block_samples").integer(search->block_samples);
    json.key("subtract_median").boolean(search->subtract_median);
    json.key("skip_bad_blocks").boolean(search->skip_bad_blocks);
    json.key("max_events").integer(search->max_events);
    json.key("wide").boolean(search->wide);
  }
  json.key("sweep_s_per_dm").number(record.clustering.sweep_s_per_dm);
  json.key("low_dm").number(record.clustering.low_dm);
  json.close();
}

void write_observation(JsonWriter& json, const PulseRecord& record) {
  const Observation& observation = record.observation;
  json.open_object(Layout::line);
  json.key("source").string(observation.source);
  json.key("telescope").string(observation.telescope);
  json.start_mjd(observation.start);
  json.key("barycentric").boolean(observation.barycentric);
  json.key("duration_s").number(record.duration_s);
  json.close();
}

void write_candidate(JsonWriter& json, const Candidate& candidate) {
  const PulseEvent& peak = candidate.pulse().peak;
  json.key("dm").number(peak.dm);
  json.key("snr").number(peak.snr);
  json.key("time_s").number(peak.time_s);
  json.key("width_s").number(peak.width_s);
  json.key("sample").integer(peak.sample);
  json.key("width").integer(peak.width);
  json.key("events").integer(candidate.scores.hits);
  json.key("low_dm").number(candidate.pulse().low_dm);
  json.key("high_dm").number(candidate.pulse().high_dm);
  json.key("start_s").number(candidate.stretch.start_s);
  json.key("end_s").number(candidate.stretch.end_s);
  json.key("undispersed_snr").number(candidate.pulse().undispersed_snr);
  json.key("interference").boolean(is_interference(candidate));
  json.key("unconfirmed").boolean(candidate.verdict == Verdict::unconfirmed);
}

void write_evidence(JsonWriter& json, const BurstRecord& record, const Candidate& candidate) {
  const PulseCluster& pulse = candidate.pulse();
  const Mjd arrival = record.start.plus_seconds(pulse.arrival_s.value());
  json.key("mjd_day").integer(arrival.day);
  json.key("mjd_fraction").number(arrival.fraction);
  json.key("expected_noise").number(candidate.scores.expected_noise.value());
  if (pulse.source > 0) {
    json.key("source").integer(pulse.source);
  }
  if (const std::optional<BurstEvidence>& evidence = pulse.evidence) {
    json.key("evidence").open_object(Layout::line);
    json.key("nature").string(name_of(evidence->nature));
    json.key("explanation").string(explain_pulse(candidate));
    json.key("dm_error").number(evidence->dm_error);
    json.key("log10_odds_dm_zero").number(evidence->log10_odds_dm_zero);
    json.key("band_fraction").number(evidence->band_fraction);
    json.key("low_mhz").number(evidence->low_mhz);
    json.key("high_mhz").number(evidence->high_mhz);
    json.key("search_dm").number(evidence->searched.dm);
    json.key("search_snr").number(evidence->searched.snr);
    json.close();
  }
}

void write_source(JsonWriter& json, const BurstSource& source) {
  json.key("dm").number(source.dm);
  json.key("bursts").integer(source.bursts);
  if (source.period) {
    json.key("period_s").number(source.period->period_s);
    json.key("period_chance").number(source.period->chance);
  }
  if (source.pulsar) {
    json.key("pulsar_rank").integer(*source.pulsar + 1);
  }
}

}  // namespace

std::string format_arrival(const BurstRecord& record, const Candidate& pulse) {
  constexpr Index kPerDay = 10'000'000'000;
  const Mjd arrival = record.start.plus_seconds(pulse.pulse().arrival_s.value());
  const Index parts = std::llround(arrival.fraction * kPerDay);
  return fmt::format("{}.{:010}", arrival.day + parts / kPerDay, parts % kPerDay);
}

const char* frame_of(const BurstRecord& record) {
  return record.barycentric ? "barycentric TDB" : "topocentric UTC";
}

std::string explain_pulse(const Candidate& pulse) {
  const std::optional<BurstEvidence>& evidence = pulse.pulse().evidence;
  if (!evidence) {
    return is_interference(pulse) ? "interference: about as strong at DM 0" : "";
  }
  switch (evidence->nature) {
    case Nature::undecided:
      return "the data cannot tell its DM from 0";
    case Nature::undispersed:
      return "interference: not dispersed";
    case Nature::narrow_band:
      return fmt::format("interference: in {:.0f}% of the band", 100.0 * evidence->band_fraction);
    case Nature::absent:
      return "the raw data do not show it";
    default:
      return {};
  }
}

std::string format_singlepulse(std::span<const PulseEvent> events) {
  std::string text = "# DM      Sigma      Time (s)     Sample    Downfact\n";
  for (const PulseEvent& event : events) {
    fmt::format_to(std::back_inserter(text), "{:7.2f} {:7.2f} {:13.6f} {:10}     {:3}\n", event.dm,
                   event.snr, event.time_s, event.sample, event.width);
  }
  return text;
}

std::vector<PulseEvent> parse_singlepulse(std::string_view text, const Path& origin,
                                          double sample_time_s) {
  std::vector<PulseEvent> events;
  for (LineCursor line(text, origin); !line.at_end(); line.advance()) {
    if (!line.words().front().starts_with('#')) {
      events.push_back(parse_event(line, sample_time_s));
    }
  }
  return events;
}

std::string format_pulse_candidates(std::span<const Candidate> candidates,
                                    const BurstRecord* bursts) {
  std::string text =
      "# Cand       DM      S/N      Time (s)  Width (ms)   Events   Low DM  High DM  Kind";
  text += bursts == nullptr ? "\n"
                            : fmt::format("          In noise  Source  MJD ({}, at {:.4f} MHz)\n",
                                          frame_of(*bursts), bursts->top_mhz);
  Index number = 0;
  for (const Candidate& candidate : candidates) {
    const PulseEvent& peak = candidate.pulse().peak;
    fmt::format_to(std::back_inserter(text),
                   "{:6} {:8.2f} {:8.2f} {:13.6f} {:11.3f} {:8} {:8.2f} {:8.2f}  ", ++number,
                   peak.dm, peak.snr, peak.time_s, 1000.0 * peak.width_s, candidate.scores.hits,
                   candidate.pulse().low_dm, candidate.pulse().high_dm);
    text += bursts == nullptr
                ? fmt::format("{}\n", kind_of(candidate))
                : fmt::format("{:12} {:9.2g} {:7}  {}\n", kind_of(candidate),
                              candidate.scores.expected_noise.value(), candidate.pulse().source,
                              format_arrival(*bursts, candidate));
  }
  return text;
}

std::string format_pulse_json(const PulseRecord& record, const Provenance& provenance) {
  const std::vector<Candidate>& candidates = record.clusters.candidates;
  JsonWriter json(kPulseJsonFormat, kPulseJsonVersion,
                  kBytesPerCandidate * (std::ssize(candidates) + 4));
  json.key("provenance").provenance(provenance);
  write_settings(json.key("settings"), record);
  write_observation(json.key("observation"), record);
  json.key("trials").integer(std::ssize(record.trial_dms));
  json.key("events").integer(std::ssize(record.events));
  if (const BurstRecord* bursts = record.bursts) {
    json.key("time_share").number(bursts->time_share);
    json.key("band_share").number(bursts->band_share);
    json.key("mjd_frame").string(frame_of(*bursts));
    json.key("mjd_freq_mhz").number(bursts->top_mhz);
    json.key("sources").objects(bursts->sources, write_source);
  }
  json.key("candidates").objects(candidates, [&](JsonWriter& own, const Candidate& candidate) {
    write_candidate(own, candidate);
    if (record.bursts != nullptr) {
      write_evidence(own, *record.bursts, candidate);
    }
  });
  return std::move(json).finish();
}

}  // namespace stretto
