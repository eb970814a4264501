#include "stretto/formats/inspect/file_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/json_writer.hpp"
#include "inspect/report_facts.hpp"
#include "stretto/formats/accel/accel_text.hpp"
#include "stretto/formats/accel/cand.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "stretto/formats/inspect/file_kind.hpp"
#include "stretto/formats/series/series_files.hpp"

namespace stretto {
namespace {

constexpr std::string_view kJsonFormat = "stretto-readfile";
constexpr int kJsonVersion = 1;

// ---- Series and spectra

void add_band(const Inf& inf, Facts& facts) {
  if (const auto* radio = std::get_if<RadioBand>(&inf.band)) {
    facts.add("EM band", "band", "Radio");
    facts.add("Dispersion measure", "dm", radio->dm);
    facts.add_band(radio->low_channel_mhz,
                   radio->low_channel_mhz + radio->bandwidth_mhz - radio->channel_width_mhz,
                   radio->channel_width_mhz, radio->channels);
  } else if (const auto* energy = std::get_if<EnergyBand>(&inf.band)) {
    facts.add("EM band", "band", energy->name);
    facts.add("Central energy (kev)", "energy_kev", energy->energy_kev);
    facts.add("Energy bandpass (kev)", "bandpass_kev", energy->bandpass_kev);
  } else if (const auto* optical = std::get_if<OpticalBand>(&inf.band)) {
    facts.add("EM band", "band", optical->name);
    facts.add("Photometric filter", "filter", optical->filter);
    facts.add("Central wavelength (nm)", "wavelength_nm", optical->wavelength_nm);
    facts.add("Bandpass (nm)", "bandpass_nm", optical->bandpass_nm);
  }
}

void add_inf(const Inf& inf, Facts& facts) {
  facts.add_names(inf.observation);
  facts.add_time_and_place(inf.observation, "MJD start time");
  facts.add_sample_time(inf.sample_time_s);
  add_band(inf, facts);
  facts.add("Number of bins", "samples", inf.samples);
  facts.add("Time per file (sec)", "duration_s", inf.duration_s());
  facts.add("Recorded bins", "recorded", inf.recorded);
}

void check_series(const SeriesFiles& files, const ReportOptions& options, Facts& facts) {
  const SeriesShape shape = files.shape(0);
  Statistics statistics;
  std::vector<float> values;
  for (Index first = 0; first < shape.values; first += std::ssize(values)) {
    values.resize(std::min(kMebibyte, shape.values - first));
    files.read(0, first, values);
    // A spectrum's first element holds the sum of the series, which would swamp the rest.
    const bool skips = first == 0 && shape.domain == Domain::frequency && shape.values > 2;
    statistics.add(std::span(values).subspan(skips ? 2 : 0));
    options.on_progress(static_cast<double>(first + std::ssize(values)) /
                        static_cast<double>(shape.values));
  }
  statistics.report(facts);
}

void add_series(const Path& path, const ReportOptions& options, const WarningHandler& note,
                Facts& facts) {
  const Path inf_path = Path(path).replace_extension(".inf");
  const bool described = path.extension() == ".tim" || is_present(inf_path);
  const SeriesFiles files({path}, {.needs_inf = described}, note);
  const SeriesShape shape = files.shape(0);
  if (described) {
    add_inf(files.inf(0).inf, facts);
  } else {
    note(fmt::format("{}: has no {}, so only its length is known", path.string(),
                     inf_path.filename().string()));
    facts.add("Number of bins", "samples", shape.values);
  }
  if (shape.domain == Domain::frequency) {
    facts.add("Fourier bins", "fourier_bins", shape.values / 2);
  }
  if (options.check) {
    check_series(files, options, facts);
  }
}

// ---- Candidates

/// The first candidate is the best. Not every format gives the duration, or sigma.
void add_candidates(const std::vector<FourierCandidate>& candidates, double duration_s,
                    Facts& facts) {
  facts.add("Number of candidates", "candidates", std::ssize(candidates));
  if (candidates.empty()) {
    return;
  }
  const FourierCandidate& first = candidates.front();
  if (std::isfinite(first.sigma)) {
    facts.add("First: sigma", "first_sigma", first.sigma);
  }
  if (duration_s > 0.0) {
    facts.add("First: period (ms)", "", 1e3 * duration_s / first.r);
    facts.add("", "first_period_s", duration_s / first.r);
  }
  facts.add("First: r (bins)", "first_r", first.r);
  facts.add("First: z (bins)", "first_z", first.z);
  facts.add("First: harmonics", "first_harmonics", Index{first.harmonics});
}

void add_sifted(const std::vector<Candidate>& rows, Facts& facts) {
  std::vector<FourierCandidate> candidates(rows.size());
  std::ranges::transform(rows, candidates.begin(), as_listed);
  add_candidates(candidates, 0.0, facts);
  if (!rows.empty()) {
    facts.add("First: DM", "first_dm", rows.front().dm);
  }
}

void add_search_result(const Path& path, FileKind kind, const WarningHandler& note, Facts& facts) {
  if (kind == FileKind::cand) {
    return add_candidates(read_cand(path), 0.0, facts);
  }
  const std::string text = read_text(path, kMaxCandidateFileBytes);
  if (kind == FileKind::accel_text) {
    const AccelText accel = parse_accel_text(text, path, note);
    add_inf(accel.inf, facts);
    add_candidates(accel.candidates, accel.inf.duration_s(), facts);
  } else if (kind == FileKind::accel_json) {
    const AccelJson json = parse_accel_json(text, path);
    const SearchedSeries& series = json.series;
    facts.add("Dispersion measure", "dm", series.dm);
    facts.add("Time per file (sec)", "duration_s", series.stretch.duration_s());
    add_candidates(json.candidates, series.stretch.duration_s(), facts);
  } else if (kind == FileKind::txtcand) {
    add_candidates(parse_txtcand(text, path), 0.0, facts);
  } else {
    add_sifted(
        kind == FileKind::sift_json ? parse_sift_json(text, path) : parse_sifted_list(text, path),
        facts);
  }
}

/// For each kind of file other than raw data: its name in the JSON, and its title in the text.
std::pair<const char*, const char*> names_of(FileKind kind) {
  static const std::map<FileKind, std::pair<const char*, const char*>> names = {
      {FileKind::time_series, {"series", "time series"}},
      {FileKind::spectrum, {"spectrum", "Fourier spectrum"}},
      {FileKind::inf, {"inf", "information"}},
      {FileKind::accel_text, {"accel", "ACCEL"}},
      {FileKind::cand, {"cand", "binary candidate"}},
      {FileKind::txtcand, {"txtcand", "text candidate"}},
      {FileKind::accel_json, {"accel_json", "ACCEL JSON"}},
      {FileKind::sifted_list, {"sifted", "sifted list"}},
      {FileKind::sift_json, {"sift_json", "sifted JSON"}}};
  return names.at(kind);
}

/// Raw data are sometimes named .dat, so a raw header takes precedence over the suffix. A file of
/// no known kind also goes to the raw reader, which gives the best error message.
FileKind kind_unless_raw(const Path& path, const RawOverrides& overrides) {
  if (overrides.format) {
    return FileKind::unknown;
  }
  if (path.extension() == ".tim" || path.extension() == ".sdat") {
    return FileKind::time_series;
  }
  return detect_raw_format(path) ? FileKind::unknown : kind_of(path);
}

// ---- Output

/// As in PRESTO's channel lists: the ends are inclusive.
std::string format_ranges(const std::vector<Range>& ranges) {
  constexpr Index kMaxShown = 20;
  std::string text;
  for (const Range& range : std::span(ranges).first(std::min(std::ssize(ranges), kMaxShown))) {
    text += fmt::format("{}{}", text.empty() ? "" : ",", range.begin);
    text += range.size() > 1 ? fmt::format(":{}", range.end - 1) : "";
  }
  if (std::ssize(ranges) > kMaxShown) {
    text += fmt::format(" and {} more ranges", std::ssize(ranges) - kMaxShown);
  }
  return ranges.empty() ? "none" : text;
}

struct TextOf {
  std::string operator()(const std::string& text) const { return printable(text); }
  std::string operator()(bool value) const { return value ? "True" : "False"; }
  std::string operator()(Index value) const { return std::to_string(value); }
  std::string operator()(double value) const { return fmt::format("{:.13g}", value); }
  std::string operator()(const std::vector<Range>& ranges) const { return format_ranges(ranges); }
};

struct WriteJson {
  void operator()(const std::string& text) const { json.string(text); }
  void operator()(bool value) const { json.boolean(value); }
  void operator()(Index value) const { json.integer(value); }
  void operator()(double value) const { json.number(value); }
  void operator()(const std::vector<Range>& ranges) const {
    json.open_array(JsonWriter::Layout::line);
    for (const Range& range : ranges) {
      json.open_array(JsonWriter::Layout::line);
      json.integer(range.begin);
      json.integer(range.end);
      json.close();
    }
    json.close();
  }

  JsonWriter& json;
};

void write_report(JsonWriter& json, const FileReport& report) {
  json.key("paths").strings(report.paths);
  if (report.error.empty()) {
    json.key("kind").string(report.kind);
    for (const Fact& fact : report.facts) {
      if (!fact.key.empty()) {
        std::visit(WriteJson{json.key(fact.key)}, fact.value);
      }
    }
    json.key("oddities").strings(report.oddities);
  } else {
    json.key("error").string(report.error);
  }
}

}  // namespace

FileReport report_file(const Path& path, const ReportOptions& options) {
  const FileKind kind = kind_unless_raw(path, options.overrides);
  if (kind == FileKind::unknown) {
    return report_raw_data({path}, options);
  }
  FileReport report;
  report.paths = {path};
  std::tie(report.kind, report.title) = names_of(kind);
  const WarningHandler note = [&report](const std::string& line) {
    report.oddities.push_back(line);
  };
  if (options.overrides.any()) {
    note(path.string() + ": is not raw data, so the options for those do not apply");
  }
  Facts facts(report);
  if (kind == FileKind::inf) {
    add_inf(read_inf(path, note).inf, facts);
  } else if (kind == FileKind::time_series || kind == FileKind::spectrum) {
    add_series(path, options, note, facts);
  } else {
    add_search_result(path, kind, note, facts);
  }
  return report;
}

std::string format_report(const FileReport& report, Index number, bool checked) {
  const std::size_t others = report.paths.size() - 1;
  std::string text = fmt::format("{}: From the {} file '{}'{}:\n", number, report.title,
                                 printable(report.paths.front().string()),
                                 others > 0 ? fmt::format(" and {} more", others) : "");
  for (const Fact& fact : report.facts) {
    const std::string value = std::visit(TextOf{}, fact.value);
    if (!fact.label.empty() && !value.empty()) {
      text += fmt::format("{:>27} = {}\n", fact.label, value);
    }
  }
  if (checked) {
    text += report.oddities.empty() ? "  Nothing odd was found.\n" : "  Oddities:\n";
    for (const std::string& oddity : report.oddities) {
      text += fmt::format("    {}\n", printable(oddity));
    }
  }
  return text + "\n";
}

std::string format_reports_json(std::span<const FileReport> reports) {
  constexpr Index kBytesPerReport = 2000;
  JsonWriter json(kJsonFormat, kJsonVersion, kBytesPerReport * std::ssize(reports));
  json.key("files").objects(reports, write_report, JsonWriter::Layout::block);
  return std::move(json).finish();
}

}  // namespace stretto
