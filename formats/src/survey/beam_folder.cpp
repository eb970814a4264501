#include "stretto/formats/survey/beam_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <system_error>
#include <utility>

#include "stretto/formats/base/text.hpp"
#include "stretto/formats/beam/search_record.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "stretto/formats/rfi/mask_files.hpp"
#include "stretto/formats/spectrum/birdie_list.hpp"
#include "survey/burst_records.hpp"

namespace stretto {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxRejected = 200;
constexpr std::size_t kMaxHarmonics = 20;

void ignore(const std::string& /*warning*/) {}

/// Takes the observation from the record of its search.
void read_search(const Path& record, SurveyBeam& beam) {
  std::map<std::string, Setting> values;
  for (Method& step :
       parse_search_record(read_text(record, kMaxCandidateFileBytes), record).steps) {
    if (step.name == "input" || step.name == "barycentre" || step.name == "dedisperse") {
      values.merge(step.settings);
      values.merge(step.choices);
    }
  }
  const auto number = [&](const char* key) {
    const double* value = std::get_if<double>(&values[key]);
    if (value == nullptr) {
      throw InputError(record, fmt::format("has no {}", key));
    }
    return *value;
  };
  values.try_emplace("velocity", 0.0);
  const std::string* telescope = std::get_if<std::string>(&values["telescope"]);
  beam.telescope = telescope != nullptr ? *telescope : "";
  beam.position = {number("ra_deg"), number("dec_deg")};
  beam.start_mjd = number("mjd_day") + number("mjd_fraction");
  beam.duration_s = number("spectra") * number("sample_time_s");
  beam.low_mhz = number("low_mhz");
  beam.high_mhz = number("high_mhz");
  beam.velocity = number("velocity");
  beam.low_dm = number("lodm");
  beam.high_dm = number("hidm");
}

/// The first release kept these only with the mask, and in the names of the candidates.
BeamFacts facts_of_version_1(const Path& folder, const SavedBeamList& list) {
  BeamFacts facts{folder.filename()};
  if (!list.kept.empty()) {
    const std::string& file = list.kept.front().id.file;
    facts.name = file.substr(0, file.rfind("_DM"));
  }
  if (const Path mask = folder / "mask/beam_rfifind.mask"; is_present(mask)) {
    facts.masked_fraction = read_mask(mask).masked_fraction();
    const Observation observation =
        read_inf(Path(mask).replace_extension(".inf"), ignore).inf.observation;
    facts.source = observation.source;
    facts.beam_arcsec = observation.beam_arcsec;
  }
  return facts;
}

void take_facts(const BeamFacts& facts, SurveyBeam& beam) {
  constexpr double kUnknown_arcsec = 3600.0;  // What an .inf has for a dish that is not known.
  beam.name = facts.name;
  beam.source = facts.source;
  beam.width_deg = facts.beam_arcsec == kUnknown_arcsec ? 0.0 : facts.beam_arcsec / 3600.0;
  beam.masked_fraction = facts.masked_fraction;
  beam.problem = facts.unfinished;
  beam.state = facts.unfinished.empty() ? BeamState::finished : BeamState::failed;
}

/// Returns the kept candidates and the rejected ones.
std::array<std::vector<SignalRecord>, 2> periodic_records(const SavedBeamList& list,
                                                          const SurveyBeam& beam) {
  std::map<std::string, std::vector<HarmonicRecord>> harmonics;
  for (const Candidate& one : list.set_aside) {
    if (one.stronger && harmonics[name_of(*one.stronger)].size() < kMaxHarmonics) {
      harmonics[name_of(*one.stronger)].push_back(
          {one.phase.period_s(), one.dm, one.scores.single_trial_sigma});
    }
  }
  std::array<std::vector<SignalRecord>, 2> records;
  const auto add = [&](const Candidate& one, SignalRecord::Role role) -> CandidateRow& {
    std::vector<SignalRecord>& own = records[role == SignalRecord::Role::candidate ? 0 : 1];
    own.push_back({false,
                   role,
                   {one, std::ssize(own) + 1, {beam.name, beam.position}},
                   harmonics[name_of(one.id)]});
    CandidateRow& row = own.back().row;
    if (!one.stretch.epoch) {
      row["start_mjd"] = beam.start_mjd;
    }
    return row;
  };
  for (const Candidate& one : list.kept) {
    add(one, SignalRecord::Role::candidate);
  }
  for (const Candidate& one : list.set_aside) {
    if (one.verdict != Verdict::harmonic && records[1].size() < kMaxRejected) {
      CandidateRow& row = add(one, SignalRecord::Role::rejected);
      if (!one.evidence) {
        row["explanation"] =
            std::string("interference: it is strongest near DM 0, and was not folded");
      }
    }
  }
  return records;
}

void read_results(const Path& folder, BeamFolder& result) {
  SurveyBeam& beam = result.beam;
  const Path path = folder / "candidates.json";
  const SavedBeamList list = parse_beam_json(read_text(path, kMaxCandidateFileBytes), path);
  take_facts(list.facts ? *list.facts : facts_of_version_1(folder, list), beam);
  auto [kept, rejected] = periodic_records(list, beam);
  result.signals = std::move(kept);
  if (is_present(folder / "pulses.json")) {
    std::ranges::move(read_burst_records(folder, beam), std::back_inserter(result.signals));
  }
  std::ranges::move(rejected, std::back_inserter(result.signals));
  std::ranges::stable_sort(result.signals, {}, [](const SignalRecord& one) {
    return one.role == SignalRecord::Role::rejected;
  });
  if (const Path tones = folder / "tones.zaplist"; is_present(tones)) {
    for (const ZapBand& tone : read_birdies(tones, ignore).bands) {
      result.tones.push_back(
          {tone.freq_hz * (tone.barycentric ? 1.0 - beam.velocity : 1.0), tone.width_hz});
    }
  }
}

}  // namespace

BeamFolder read_beam_folder(const Path& folder) {
  BeamFolder result{{.folder = folder, .name = folder.filename()}};
  SurveyBeam& beam = result.beam;
  if (!is_present(folder / "search.json")) {
    beam.problem = is_present(folder) ? "it holds no search" : "there is no such folder";
    return result;
  }
  try {
    read_search(folder / "search.json", beam);
    if (is_present(folder / "candidates.json")) {
      read_results(folder, result);
    } else {
      beam.state = BeamState::failed;
      beam.problem = "it has no list: its search has stopped, or is still running";
    }
  } catch (const InputError& error) {
    beam.state = BeamState::failed;
    beam.problem = error.what();
    result.signals.clear();
  }
  return result;
}

std::string fingerprint_of(const Path& folder) {
  std::string text;
  for (const char* name : {"search.json", "candidates.json", "pulses.json"}) {
    std::error_code absent;
    const auto bytes = fs::file_size(folder / name, absent);
    const auto modified = fs::last_write_time(folder / name, absent).time_since_epoch();
    text += absent ? "-;" : fmt::format("{}@{};", bytes, modified.count());
  }
  return text;
}

Path burst_page_name(Index rank) {
  return fmt::format("pulses/pulse_{:02}.png", rank);
}

std::string_view name_of(BeamState state) {
  constexpr std::array kNames = {"finished", "failed", "missing"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::string_view name_of(SignalRecord::Role role) {
  constexpr std::array kNames = {"candidate", "rejected", "pulse"};
  return kNames.at(static_cast<std::size_t>(role));
}

}  // namespace stretto
