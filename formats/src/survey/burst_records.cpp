#include "survey/burst_records.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "base/json_reader.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/single_pulse/pulse_files.hpp"
#include "stretto/single_pulse/burst_sources.hpp"

namespace stretto {
namespace {

using Role = SignalRecord::Role;

/// [role]: how many are taken, strongest first.
constexpr std::array<Index, 3> kMaxOfRole = {1000, 200, 10};
/// Version 1 has no count of noise. A survey's beam of noise seldom reaches this.
constexpr double kClearSnr = 8.0;

bool is_above_noise(const JsonObject& pulse) {
  return pulse.has("expected_noise")
             ? pulse.has("evidence") && pulse.number("expected_noise") <= kMaxBurstNoise
             : pulse.finite("snr") >= kClearSnr;
}

std::string describe_source(const JsonObject& source) {
  const Index bursts = source.integer("bursts", {1, Index{1} << 40});
  std::string text = fmt::format(
      "{} at DM {:.1f}", bursts == 1 ? "the only burst" : fmt::format("one of {} bursts", bursts),
      source.finite("dm"));
  if (source.has("pulsar_rank")) {
    text += fmt::format(", from the pulsar that is candidate {}", source.finite("pulsar_rank"));
  } else if (source.has("period_s")) {
    text += fmt::format(", with a period of {:.6g} s; the chance of that by coincidence is {:.1g}",
                        source.finite("period_s"), source.finite("period_chance"));
  }
  return text;
}

/// Version 1 has no arrival times. Its times count from the first sample, at the highest frequency.
SignalRecord record_of(const JsonObject& pulse, std::span<const JsonObject> sources,
                       const SurveyBeam& beam) {
  SignalRecord record{true, Role::candidate, CandidateRow({beam.name, beam.position})};
  CandidateRow& row = record.row;
  row["dm"] = pulse.finite("dm");
  row["snr"] = row["sigma"] = pulse.finite("snr");
  row["hits"] = pulse.integer("events", {0, Index{1} << 40});
  row["duration_s"] = pulse.finite("width_s");
  row["start_mjd"] = pulse.has("mjd_day")
                         ? pulse.finite("mjd_day") + pulse.finite("mjd_fraction")
                         : beam.start_mjd + pulse.finite("time_s") / kSecondsPerDay;
  if (pulse.boolean("interference").value_or(false) ||
      pulse.boolean("unconfirmed").value_or(false)) {
    record.role = Role::rejected;
  }
  if (pulse.has("evidence")) {
    const JsonObject evidence = pulse.object("evidence");
    row["expected_noise"] = number_cell(pulse.number("expected_noise"));
    row["nature"] = evidence.string("nature");
    row["explanation"] = evidence.string("explanation");
    for (const char* key : {"dm_error", "log10_odds_dm_zero", "band_fraction"}) {
      row[key] = number_cell(evidence.number(key));
    }
  }
  if (pulse.has("source")) {
    const JsonObject& source = sources[pulse.integer("source", {1, std::ssize(sources) + 1}) - 1];
    row["explanation"] = "dispersed: " + describe_source(source);
    record.role = source.has("pulsar_rank") ? Role::pulse : record.role;
  }
  return record;
}

}  // namespace

std::vector<SignalRecord> read_burst_records(const Path& folder, const SurveyBeam& beam) {
  const Path path = folder / "pulses.json";
  const JsonDocument document(read_text(path, kMaxCandidateFileBytes), path, kPulseJsonFormat,
                              kPulseJsonVersion);
  const JsonObject root = document.root();
  const std::vector<JsonObject> sources =
      root.has("sources") ? root.objects("sources") : std::vector<JsonObject>();
  std::vector<SignalRecord> records;
  std::array<Index, kMaxOfRole.size()> counts{};
  Index rank = 0;
  for (const JsonObject& pulse : root.objects("candidates")) {
    ++rank;
    if (!is_above_noise(pulse)) {
      continue;
    }
    SignalRecord record = record_of(pulse, sources, beam);
    if (const auto role = static_cast<std::size_t>(record.role);
        ++counts[role] <= kMaxOfRole[role]) {
      record.row["rank"] = rank;
      record.row["name"] = fmt::format("pulse {}", rank);
      if (const Path page = burst_page_name(rank); is_present(folder / page)) {
        record.row["plot"] = page.string();
      }
      records.push_back(std::move(record));
    }
  }
  return records;
}

}  // namespace stretto
