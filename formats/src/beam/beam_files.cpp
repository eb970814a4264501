#include "stretto/formats/beam/beam_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/binary_record.hpp"
#include "base/json_reader.hpp"
#include "base/json_writer.hpp"
#include "stretto/formats/base/digest.hpp"

namespace stretto {
namespace {

constexpr std::string_view kRecordFormat = "stretto-search";
constexpr int kRecordVersion = 1;
constexpr std::string_view kPassMagic = "stretto-pass";
constexpr std::int32_t kPassVersion = 1;
constexpr Index kMaxSamples = Index{1} << 40;
constexpr Index kChecksumBytes = kBytes<std::uint64_t>;

std::string shell_word(const std::string& word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/=@%";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string::npos) {
    return word;
  }
  std::string quoted = "'";
  for (const char c : word) {
    quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  }
  return quoted + "'";
}

void put_text(RecordWriter& writer, const std::string& text) {
  writer.put<Index>(text.size());
  writer.put_all<char>(text);
}

void put_candidate(RecordWriter& writer, const Candidate& c) {
  require(std::ssize(c.fits) == c.harmonics, "a pass holds refined candidates");
  writer.put<Index>(c.harmonics);
  writer.put<double>(c.r, c.z, c.w, c.power, c.sigma, c.coherent_power);
  for (const HarmonicFit& f : c.fits) {
    writer.put<double>(f.r, f.z, f.w, f.raw_power, f.local_power, f.power, f.phase_rad, f.centroid,
                       f.purity);
  }
}

void put_event(RecordWriter& writer, const PulseEvent& event) {
  writer.put<Index>(event.sample, event.width);
  writer.put<double>(event.dm, event.time_s, event.width_s, event.snr);
}

bool are_finite(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

Index take_count(RecordReader& reader, const char* what, Range allowed) {
  const Index count = reader.take<Index>(1, what).front();
  if (!allowed.contains(count)) {
    reader.fail(fmt::format("{} cannot be {}", what, count));
  }
  return count;
}

std::string take_text(RecordReader& reader, const char* what) {
  const std::vector<char> text = reader.take<char>(reader.take<Index>(1, what).front(), what);
  return {text.begin(), text.end()};
}

Candidate take_candidate(RecordReader& reader) {
  const Index harmonics = take_count(reader, "a number of harmonics", {1, kMaxHarmonics + 1});
  const std::vector<double> c = reader.take<double>(6, "a candidate");
  Candidate candidate{c[0], c[1], c[2], static_cast<int>(harmonics), c[3], c[4], c[5], {}};
  bool is_sound = candidate.r > 0.0 && are_finite(c);
  for (Index k = 0; k < harmonics; ++k) {
    const std::vector<double> f = reader.take<double>(9, "a harmonic");
    candidate.fits.push_back({f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7], f[8]});
    is_sound = is_sound && std::isfinite(candidate.fits.back().power);
  }
  if (!is_sound) {
    reader.fail("holds a candidate that no search could give");
  }
  return candidate;
}

PulseEvent take_event(RecordReader& reader) {
  const Index sample = take_count(reader, "a pulse's sample", {0, kMaxSamples});
  const Index width = take_count(reader, "a pulse's width", {1, kPulseWidths.back() + 1});
  const std::vector<double> e = reader.take<double>(4, "a pulse");
  if (!are_finite(e) || std::abs(e[3]) > std::numeric_limits<float>::max()) {
    reader.fail("holds a pulse that no search could give");
  }
  return {e[0], e[1], e[2], sample, static_cast<std::int32_t>(width), static_cast<float>(e[3])};
}

/// Returns what lies between the version and the checksum.
std::string_view checked_body(std::string_view bytes, const Path& origin) {
  const Index head = std::ssize(kPassMagic) + kBytes<std::int32_t>;
  if (!bytes.starts_with(kPassMagic) || std::ssize(bytes) < head + kChecksumBytes) {
    throw InputError(origin, "is not a whole pass of a search");
  }
  const auto value_at = [&](auto kind, Index offset) {
    return RecordReader(bytes.substr(offset), origin).take<decltype(kind)>(1, "its frame").front();
  };
  if (const auto version = value_at(std::int32_t{}, std::ssize(kPassMagic));
      version != kPassVersion) {
    throw InputError(origin, fmt::format("is of version {}, and this release reads version {}",
                                         version, kPassVersion));
  }
  const Index end = std::ssize(bytes) - kChecksumBytes;
  if (value_at(std::uint64_t{}, end) != Digest().add(bytes.substr(0, end)).value()) {
    throw InputError(origin, "is damaged: its checksum is wrong");
  }
  return bytes.substr(head, end - head);
}

}  // namespace

std::string shell_command(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    line.append(line.empty() ? 0 : 1, ' ').append(shell_word(word));
  }
  return line;
}

std::string whole_search_command(const std::vector<std::string>& words) {
  std::vector<std::string> whole;
  bool in_options = true;
  for (std::size_t i = 0; i < words.size(); ++i) {
    in_options = in_options && words[i] != "--";
    const std::string option = words[i].substr(words[i].starts_with("--") ? 1 : 0);
    if (in_options && option == "-shard") {
      ++i;
    } else if (!in_options || (option != "-merge" && !option.starts_with("-shard="))) {
      whole.push_back(words[i]);
    }
  }
  return shell_command(whole);
}

std::string format_beam_record(const std::vector<Detail>& details, const Provenance& provenance) {
  JsonWriter json(kRecordFormat, kRecordVersion, 0);
  json.key("provenance").provenance(provenance);
  json.key("shell_command").string(whole_search_command(provenance.command));
  json.key("details").open_array(JsonWriter::Layout::block);
  for (const Detail& detail : details) {
    json.open_object(JsonWriter::Layout::line);
    json.key("name").string(detail.name);
    json.key("value").string(detail.value);
    json.close();
  }
  json.close();
  return std::move(json).finish();
}

BeamRecord parse_beam_record(std::string_view text, const Path& origin) {
  const JsonDocument document(text, origin, kRecordFormat, kRecordVersion);
  BeamRecord record{{}, document.root().string("shell_command")};
  for (const JsonObject& detail : document.root().objects("details")) {
    record.details.push_back({detail.string("name"), detail.string("value")});
  }
  return record;
}

std::string format_pass(const PassResult& pass, std::uint64_t search_id) {
  require(std::ssize(pass.results) == pass.trials.size(), "a pass has a result for each trial");
  RecordWriter writer;
  writer.put_all<char>(kPassMagic);
  writer.put<std::int32_t>(kPassVersion);
  writer.put<std::uint64_t>(search_id);
  writer.put<Index>(pass.trials.begin, pass.trials.end);
  writer.put<Index>(pass.removed.read, pass.removed.masked, pass.removed.clipped);
  put_text(writer, pass.device);
  writer.put<Index>(pass.times.size());
  for (const StepTime& time : pass.times) {
    put_text(writer, time.step);
    writer.put<double>(time.seconds);
  }
  for (const TrialResult& result : pass.results) {
    writer.put<Index>(result.candidates.size());
    for (const Candidate& candidate : result.candidates) {
      put_candidate(writer, candidate);
    }
    writer.put<Index>(result.dropped_pulses, result.pulses.size());
    for (const PulseEvent& event : result.pulses) {
      put_event(writer, event);
    }
  }
  std::string bytes = writer.finish();
  RecordWriter checksum;
  checksum.put<std::uint64_t>(Digest().add(bytes).value());
  return bytes += checksum.finish();
}

SavedPass parse_pass(std::string_view bytes, const Path& origin) {
  const Range any_count{0, std::ssize(bytes)};
  RecordReader reader(checked_body(bytes, origin), origin);
  SavedPass saved{reader.take<std::uint64_t>(1, "the search's id").front(), {}};
  PassResult& pass = saved.pass;
  pass.trials.begin = take_count(reader, "the first trial", {0, kMaxTrials});
  pass.trials.end =
      take_count(reader, "the end of the trials", {pass.trials.begin + 1, kMaxTrials + 1});
  const std::vector<Index> removed = reader.take<Index>(3, "the counts of samples");
  pass.removed = {removed[0], removed[1], removed[2]};
  pass.device = take_text(reader, "the device's name");
  for (Index left = take_count(reader, "the number of stages", any_count); left > 0; --left) {
    std::string stage = take_text(reader, "a stage's name");
    pass.times.push_back({std::move(stage), reader.take<double>(1, "a stage's time").front()});
  }
  for (Index trial = pass.trials.begin; trial < pass.trials.end; ++trial) {
    TrialResult& result = pass.results.emplace_back();
    for (Index left = take_count(reader, "a number of candidates", any_count); left > 0; --left) {
      result.candidates.push_back(take_candidate(reader));
    }
    result.dropped_pulses = take_count(reader, "a number of pulses", {0, kMaxSamples});
    for (Index left = take_count(reader, "a number of pulses", any_count); left > 0; --left) {
      result.pulses.push_back(take_event(reader));
    }
  }
  reader.expect_end();
  return saved;
}

SavedPass read_pass(const Path& path) {
  const InputFile file(path);
  const bool is_pass = file.first_bytes(std::ssize(kPassMagic)) == kPassMagic;
  return parse_pass(is_pass ? file.first_bytes(file.size()) : "", path);
}

}  // namespace stretto
