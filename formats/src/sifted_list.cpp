#include "stretto/formats/sifted_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "json_reader.hpp"
#include "json_writer.hpp"
#include "line_cursor.hpp"
#include "stretto/accel_plan.hpp"
#include "stretto/error.hpp"
#include "stretto/formats/text.hpp"

namespace stretto {
namespace {

constexpr int kVersion = 1;
constexpr std::string_view kTitles =
    "#                           file:candnum                               DM   "
    "  SNR    sigma   numharm    ipow     cpow      P(ms)          r         z     numhits \n";
constexpr std::string_view kFirstTitle = "file:candnum";
constexpr std::string_view kKnownPrefix = "  Known: ";
constexpr std::size_t kNumbersPerRow = 10;
constexpr double kMostStars = 1000.0;
constexpr Index kBytesPerCandidate = 300;
constexpr Range kHarmonicCounts = {1, kMaxHarmonics + 1};

using Layout = JsonWriter::Layout;

// ---- The list

void append_row(std::string& text, const SiftRecord& record, const SiftedCandidate& sifted) {
  const Candidate& candidate = record.original(sifted);
  const auto out = std::back_inserter(text);
  fmt::format_to(out,
                 "{:<65}   {:7.2f}  {:6.2f}  {:6.2f}    {:2}     {:7.1f}  {:7.1f}  {:12.6f}  "
                 "{:10.2f}  {:8.2f}  ({})\n",
                 record.name_of(sifted), sifted.dm, sifted.snr, sifted.sigma, candidate.harmonics,
                 sifted.power, candidate.coherent_power, 1000.0 / sifted.frequency_hz, candidate.r,
                 candidate.z, sifted.hits.size());
  if (sifted.hits.size() == 1) {
    return;
  }
  for (const Index place : record.result.hits_of(sifted)) {
    const SiftedCandidate& hit = record.result.all[place];
    fmt::format_to(out, "  DM={:6.2f} SNR={:5.2f} Sigma={:5.2f}   ", hit.dm, hit.snr, hit.sigma);
    text.append(static_cast<std::size_t>(std::min(hit.sigma / 3.0, kMostStars)), '*');
    text += '\n';
  }
}

/// The name may hold spaces, so the numbers are counted from the right.
SiftedRow read_row(const LineCursor& cursor) {
  if (cursor.words().size() <= kNumbersPerRow) {
    cursor.fail("the row has too few columns");
  }
  const std::size_t first = cursor.words().size() - kNumbersPerRow;
  SiftedRow row;
  row.dm = cursor.number(first, "the DM");
  row.snr = cursor.number(first + 1, "the SNR");
  row.candidate.sigma = cursor.number(first + 2, "sigma");
  row.candidate.harmonics =
      static_cast<int>(cursor.integer(first + 3, "the number of harmonics", kHarmonicCounts));
  row.candidate.power = cursor.number(first + 4, "the summed power");
  row.candidate.coherent_power = cursor.number(first + 5, "the coherent power");
  row.period_s = 1e-3 * cursor.number(first + 6, "the period");
  row.candidate.r = cursor.number(first + 7, "r");
  row.candidate.z = cursor.number(first + 8, "z");
  const std::string_view hits = cursor.words().back();
  const bool in_brackets = hits.size() > 2 && hits.front() == '(' && hits.back() == ')';
  row.hits = in_brackets ? parse_integer(hits.substr(1, hits.size() - 2)).value_or(0) : 0;
  if (row.hits < 1) {
    cursor.fail("the row does not end in its number of hits");
  }
  return row;
}

// ---- The JSON

void write_birdies(JsonWriter& json, std::span<const Birdie> birdies) {
  json.open_array(Layout::line);
  for (const Birdie& birdie : birdies) {
    json.open_object(Layout::line);
    json.key("centre").number(birdie.centre);
    json.key("half_width").number(birdie.half_width);
    json.close();
  }
  json.close();
}

void write_settings(JsonWriter& json, const SiftSettings& settings) {
  json.open_object(Layout::block);
  json.key("sigma_threshold").number(settings.min_sigma);
  json.key("c_pow_threshold").number(settings.min_coherent_power);
  json.key("harm_pow_cutoff").number(settings.min_harmonic_power);
  json.key("short_period_s").number(settings.min_period_s);
  json.key("long_period_s").number(settings.max_period_s);
  write_birdies(json.key("known_birds_hz"), settings.birdies_hz);
  write_birdies(json.key("known_birds_ms"), settings.birdies_ms);
  json.key("r_err").number(settings.r_tolerance);
  json.key("min_num_dms").integer(settings.min_hits);
  json.key("min_search_sigma").number(settings.min_search_sigma);
  json.key("low_dm_cutoff").number(settings.low_dm);
  json.key("low_dm_reach").number(settings.low_dm_reach);
  json.key("strict_low_dm").boolean(!settings.keep_unresolved_dm);
  json.key("keep_harmonics").boolean(!settings.remove_harmonics);
  json.close();
}

void write_searches(JsonWriter& json, const SiftRecord& record) {
  json.open_array(Layout::block);
  for (std::size_t i = 0; i < record.searches.size(); ++i) {
    json.open_object(Layout::line);
    json.key("file").string(record.files[i].native());
    json.key("dm").number(record.searches[i].dm);
    json.key("duration_s").number(record.searches[i].duration_s);
    json.key("candidates").integer(std::ssize(record.searches[i].candidates));
    json.close();
  }
  json.close();
}

void write_name(JsonWriter& json, const SiftRecord& record, const SiftedCandidate& sifted) {
  json.key("file").string(record.files[sifted.series].native());
  json.key("number").integer(sifted.rank + 1);
}

void write_strength(JsonWriter& json, const SiftedCandidate& sifted) {
  json.key("dm").number(sifted.dm);
  json.key("sigma").number(sifted.sigma);
  json.key("snr").number(sifted.snr);
}

void write_signal(JsonWriter& json, const SiftRecord& record, const SiftedCandidate& sifted) {
  const Candidate& candidate = record.original(sifted);
  const double duration_s = record.searches[sifted.series].duration_s;
  json.key("search_sigma").number(candidate.sigma);
  json.key("period_s").number(duration_s / candidate.r);
  json.key("frequency_hz").number(sifted.frequency_hz);
  json.key("fdot_hz_s").number(fdot_hz_s(candidate, duration_s));
  json.key("acceleration_m_s2").number(acceleration_m_s2(candidate, duration_s));
  json.key("r").number(candidate.r);
  json.key("z").number(candidate.z);
  json.key("w").number(candidate.w);
  json.key("harmonics").integer(candidate.harmonics);
  json.key("power").number(sifted.power);
  json.key("coherent_power").number(candidate.coherent_power);
}

void write_hits(JsonWriter& json, const SiftRecord& record, const SiftedCandidate& sifted) {
  json.open_array(Layout::line);
  for (const Index place : record.result.hits_of(sifted)) {
    json.open_object(Layout::line);
    write_name(json, record, record.result.all[place]);
    write_strength(json, record.result.all[place]);
    json.close();
  }
  json.close();
}

void write_notes(JsonWriter& json, const CandidateNotes& notes) {
  if (notes.expected_noise) {
    json.key("expected_noise").number(*notes.expected_noise);
  }
  if (const auto& known = notes.known) {
    json.key("known").open_object(Layout::line);
    json.key("name").string(known->name);
    json.key("numerator").integer(known->numerator);
    json.key("denominator").integer(known->denominator);
    json.close();
  }
  if (const auto& fold = notes.fold) {
    json.key("fold").open_object(Layout::line);
    json.key("period_s").number(fold->period_s);
    json.key("period_derivative").number(fold->period_derivative);
    json.key("dm").number(fold->dm);
    json.key("dm_error").number(fold->dm_error);
    json.key("reduced_chi_squared").number(fold->reduced_chi_squared);
    json.key("sigma").number(fold->sigma);
    json.key("pfd").string(fold->pfd.native());
    json.key("plot").string(fold->plot.native());
    json.close();
  }
}

void write_candidate(JsonWriter& json, const SiftRecord& record, const SiftedCandidate& sifted,
                     const CandidateNotes& notes = {}) {
  json.open_object(Layout::line);
  write_name(json, record, sifted);
  if (sifted.verdict != Verdict::kept) {
    json.key("reason").string(name_of(sifted.verdict));
  }
  if (sifted.stronger) {
    json.key("of").open_object(Layout::line);
    write_name(json, record, record.result.all[*sifted.stronger]);
    json.close();
  }
  write_strength(json, sifted);
  write_signal(json, record, sifted);
  write_notes(json, notes);
  if (!sifted.hits.empty()) {
    json.key("dm_unresolved").boolean(sifted.dm_unresolved);
    json.key("near_dm_zero").boolean(sifted.near_dm_zero);
    write_hits(json.key("hits"), record, sifted);
  }
  json.close();
}

}  // namespace

std::string describe(const KnownMatch& match) {
  if (match.denominator > 1) {
    return fmt::format("{} (frequency x {}/{})", match.name, match.numerator, match.denominator);
  }
  return match.numerator > 1 ? fmt::format("{} (frequency x {})", match.name, match.numerator)
                             : match.name;
}

const CandidateNotes& SiftRecord::notes_at(std::size_t position) const {
  static const CandidateNotes none;
  return notes.empty() ? none : notes[position];
}

std::string SiftRecord::name_of(const SiftedCandidate& sifted) const {
  return fmt::format("{}:{}", printable(files[sifted.series].filename().native()), sifted.rank + 1);
}

std::string_view name_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::long_period:
      return "long_period";
    case Verdict::short_period:
      return "short_period";
    case Verdict::known_birdie:
      return "known_birdie";
    case Verdict::low_sigma:
      return "low_sigma";
    case Verdict::weak_harmonics:
      return "weak_harmonics";
    case Verdict::rogue_harmonic:
      return "rogue_harmonic";
    case Verdict::duplicate:
      return "duplicate";
    case Verdict::noise:
      return "noise";
    case Verdict::few_dms:
      return "few_dms";
    case Verdict::low_dm:
      return "low_dm";
    case Verdict::dm_gaps:
      return "dm_gaps";
    case Verdict::harmonic:
      return "harmonic";
    case Verdict::kept:
      break;
  }
  return "kept";
}

std::string format_sifted_list(const SiftRecord& record) {
  std::string text(kTitles);
  for (std::size_t i = 0; i < record.result.kept.size(); ++i) {
    append_row(text, record, record.result.all[record.result.kept[i]]);
    if (const auto& known = record.notes_at(i).known) {
      text += fmt::format("{}{}\n", kKnownPrefix, describe(*known));
    }
  }
  return text;
}

std::string format_sift_json(const SiftRecord& record, const Provenance& provenance) {
  JsonWriter json(kSiftJsonFormat, kVersion, std::ssize(record.result.all) * kBytesPerCandidate);
  json.key("provenance").provenance(provenance);
  write_settings(json.key("settings"), record.settings);
  write_searches(json.key("searches"), record);
  json.key("candidates").open_array(Layout::block);
  for (std::size_t i = 0; i < record.result.kept.size(); ++i) {
    write_candidate(json, record, record.result.all[record.result.kept[i]], record.notes_at(i));
  }
  json.close();
  json.key("rejected").open_array(Layout::block);
  for (const SiftedCandidate& sifted : record.result.all) {
    if (sifted.verdict != Verdict::kept) {
      write_candidate(json, record, sifted);
    }
  }
  json.close();
  return std::move(json).finish();
}

std::string summarise(const SiftResult& result) {
  std::map<Verdict, Index> counts;
  for (const SiftedCandidate& sifted : result.all) {
    ++counts[sifted.verdict];
  }
  counts.erase(Verdict::kept);
  std::string text =
      fmt::format("kept {} of {} from {} DM{}", result.kept.size(), result.all.size(),
                  result.trial_dms.size(), result.trial_dms.size() == 1 ? "" : "s");
  const char* separator = "; rejected:";
  for (const auto& [verdict, count] : counts) {
    text += fmt::format("{} {} {}", std::exchange(separator, ","), name_of(verdict), count);
  }
  return text;
}

bool is_sifted_list(std::string_view text) {
  return text.find(kFirstTitle) != std::string_view::npos;
}

std::vector<SiftedRow> parse_sifted_list(std::string_view text, const Path& origin) {
  LineCursor cursor(text, origin);
  for (; !is_sifted_list(cursor.line()); cursor.advance()) {
    if (cursor.at_end()) {
      throw InputError(origin, "is not a sifted list: it lacks the line of titles");
    }
  }
  std::vector<SiftedRow> rows;
  for (cursor.advance(); !cursor.at_end(); cursor.advance()) {
    if (!cursor.line().starts_with("  DM=") && !cursor.line().starts_with(kKnownPrefix)) {
      rows.push_back(read_row(cursor));
    }
  }
  return rows;
}

std::vector<SiftedRow> parse_sift_json(std::string_view text, const Path& origin) {
  const JsonDocument document(text, origin, kSiftJsonFormat, kVersion);
  std::vector<SiftedRow> rows;
  for (const JsonObject& json : document.root().objects("candidates")) {
    SiftedRow& row = rows.emplace_back();
    row.dm = json.finite("dm");
    row.snr = json.finite("snr");
    row.hits = std::ssize(json.objects("hits"));
    row.period_s = json.positive("period_s");
    row.candidate.r = json.positive("r");
    row.candidate.z = json.finite("z");
    row.candidate.w = json.finite("w");
    row.candidate.harmonics = static_cast<int>(json.integer("harmonics", kHarmonicCounts));
    row.candidate.power = json.finite("power");
    row.candidate.sigma = json.finite("sigma");
    row.candidate.coherent_power = json.finite("coherent_power");
  }
  return rows;
}

}  // namespace stretto
