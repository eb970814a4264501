#include "stretto/formats/single_pulse/pulse_files.hpp"

#include <fmt/format.h>

#include <iterator>
#include <utility>

#include "base/json_writer.hpp"
#include "base/line_cursor.hpp"

namespace stretto {
namespace {

constexpr int kVersion = 1;
constexpr std::size_t kColumns = 5;
constexpr double kMaxNumber = 1e12;
constexpr Index kBytesPerCandidate = 300;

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

}  // namespace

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

std::string format_pulse_candidates(std::span<const Candidate> candidates) {
  std::string text =
      "# Cand       DM      S/N      Time (s)  Width (ms)   Events   Low DM  High DM  Kind\n";
  Index number = 0;
  for (const Candidate& candidate : candidates) {
    const PulseEvent& peak = candidate.pulse().peak;
    fmt::format_to(std::back_inserter(text),
                   "{:6} {:8.2f} {:8.2f} {:13.6f} {:11.3f} {:8} {:8.2f} {:8.2f}  {}\n", ++number,
                   peak.dm, peak.snr, peak.time_s, 1000.0 * peak.width_s, candidate.scores.hits,
                   candidate.pulse().low_dm, candidate.pulse().high_dm, kind_of(candidate));
  }
  return text;
}

std::string format_pulse_json(const PulseRecord& record, const Provenance& provenance) {
  const std::vector<Candidate>& candidates = record.clusters.candidates;
  JsonWriter json("stretto-pulses", kVersion, kBytesPerCandidate * (std::ssize(candidates) + 4));
  json.key("provenance").provenance(provenance);
  write_settings(json.key("settings"), record);
  write_observation(json.key("observation"), record);
  json.key("trials").integer(std::ssize(record.trial_dms));
  json.key("events").integer(std::ssize(record.events));
  json.key("candidates").objects(candidates, write_candidate);
  return std::move(json).finish();
}

}  // namespace stretto
