#include "base/json_reader.hpp"
#include "base/json_writer.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"

namespace stretto {
namespace {

constexpr int kFormatVersion = 1;
constexpr Index kBytesPerCandidate = 300;

using Layout = JsonWriter::Layout;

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
  if (const std::optional<bool> barycentric = record.searches[sifted.series].barycentric;
      barycentric && sifted.verdict == Verdict::kept) {
    json.key("barycentric").boolean(*barycentric);
  }
  if (!sifted.hits.empty()) {
    json.key("dm_unresolved").boolean(sifted.dm_unresolved);
    json.key("near_dm_zero").boolean(sifted.near_dm_zero);
    write_hits(json.key("hits"), record, sifted);
  }
  json.close();
}

}  // namespace

std::string format_sift_json(const SiftRecord& record, const Provenance& provenance) {
  JsonWriter json(kSiftJsonFormat, kFormatVersion,
                  std::ssize(record.result.all) * kBytesPerCandidate);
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

std::vector<SiftedRow> parse_sift_json(std::string_view text, const Path& origin) {
  const JsonDocument document(text, origin, kSiftJsonFormat, kFormatVersion);
  std::vector<SiftedRow> rows;
  for (const JsonObject& json : document.root().objects("candidates")) {
    SiftedRow& row = rows.emplace_back();
    row.dm = json.finite("dm");
    row.snr = json.finite("snr");
    row.hits = std::ssize(json.objects("hits"));
    row.period_s = json.positive("period_s");
    row.barycentric = json.boolean("barycentric");
    row.candidate.r = json.positive("r");
    row.candidate.z = json.finite("z");
    row.candidate.w = json.finite("w");
    row.candidate.harmonics = static_cast<int>(json.integer("harmonics", {1, kMaxHarmonics + 1}));
    row.candidate.power = json.finite("power");
    row.candidate.sigma = json.finite("sigma");
    row.candidate.coherent_power = json.finite("coherent_power");
  }
  return rows;
}

}  // namespace stretto
