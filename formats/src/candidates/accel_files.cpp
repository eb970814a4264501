#include "stretto/formats/candidates/accel_files.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "stretto/accel/accel_search.hpp"
#include "stretto/ffa/slow_search.hpp"
#include "stretto/formats/accel/accel_text.hpp"
#include "stretto/formats/accel/cand.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

/// The suffixes of a search's files, in the order in which they appear.
constexpr std::array<std::pair<std::string_view, FileKind>, 4> kAccelFiles = {
    {{".json", FileKind::accel_json},
     {".txtcand", FileKind::txtcand},
     {".cand", FileKind::cand},
     {"", FileKind::accel_text}}};

Path appended(Path path, std::string_view suffix) {
  return path += suffix;
}

AccelJson read_json(const Path& path) {
  return parse_accel_json(read_text(path, kMaxCandidateFileBytes), path);
}

std::optional<AccelJson> read_json_of(std::string_view text, const Path& path,
                                      const WarningHandler& warn) {
  try {
    AccelJson json = read_json(path);
    if (json.text_digest == accel_text_digest(text)) {
      return json;
    }
    warn(path.string() + ": the ACCEL file has changed since this was written; using the text");
  } catch (const InputError& error) {
    warn(fmt::format("{}; using the text", error.what()));
  }
  return std::nullopt;
}

AccelResult result_of(AccelJson json, const Path& accel) {
  json.series.file = accel;
  return {std::move(json.series), std::move(json.candidates), json.sigma_threshold};
}

}  // namespace

SearchedSeries searched_series(const Inf& inf, const Path& file) {
  SearchedSeries series =
      searched_series(inf.observation, inf.dm(), inf.duration_s(), inf.sweep_s_per_dm());
  series.sample_time_s = inf.sample_time_s;
  series.file = file;
  return series;
}

Path accel_path(const Path& input, const AccelSettings& settings) {
  return appended(Path(input).replace_extension(), accel_file_suffix(settings));
}

Path ffa_path(const Path& input) {
  return appended(Path(input).replace_extension(), kFfaSuffix);
}

Path orbit_path(const Path& input) {
  return appended(Path(input).replace_extension(), kOrbitSuffix);
}

Path accel_path_of_companion(const Path& path) {
  const Path suffix = path.extension();
  return suffix == ".cand" || suffix == ".txtcand" || suffix == ".json"
             ? Path(path).replace_extension()
             : path;
}

AccelName::AccelName(const Path& accel) {
  const std::string name = accel.filename();
  const std::string bare = accel_path_of_companion(name);
  root = name.substr(0, bare.ends_with(kFfaSuffix) || bare.ends_with(kOrbitSuffix)
                            ? bare.rfind('_')
                            : name.rfind("_ACCEL"));
  search = name.substr(root.size());
}

bool AccelName::has_orbits() const {
  return search.starts_with(kOrbitSuffix);
}

std::string AccelName::fold_name(Index number) const {
  if (has_orbits()) {
    return fmt::format("ORBIT_Cand_{}", number);
  }
  if (search.starts_with(kFfaSuffix)) {
    return fmt::format("FFA_Cand_{}", number);
  }
  return fmt::format("{}_Cand_{}", search.find("_JERK") == std::string::npos ? "ACCEL" : "JERK",
                     number);
}

void write_accel_files(const Path& accel, const SearchRecord& record) {
  const std::string text =
      format_accel_text(record.result.candidates, record.inf, record.has_jerk());
  std::vector<OutputFile> files;
  files.reserve(kAccelFiles.size());
  for (const auto& [suffix, kind] : kAccelFiles) {
    files.emplace_back(appended(accel, suffix), kind);
  }
  files[0].write(format_accel_json(record, accel_text_digest(text)));
  files[1].write(format_txtcand(record.result.merged, record.inf.inf.duration_s()));
  files[2].write(format_cand(record.result.candidates));
  files[3].write(text);
  OutputFile::commit_together({&files.at(0), &files.at(1), &files.at(2), &files.at(3)});
}

void check_accel_files_replaceable(const Path& accel) {
  for (const auto& [suffix, kind] : kAccelFiles) {
    check_replaceable(appended(accel, suffix), kind);
  }
}

AccelResult read_accel_files(const Path& accel, const WarningHandler& warn) {
  const Path json_path = appended(accel, ".json");
  const bool has_json = is_present(json_path);
  if (has_json && !is_present(accel)) {
    return result_of(read_json(json_path), accel);
  }
  const std::string text = read_text(accel, kMaxCandidateFileBytes);
  if (auto json = has_json ? read_json_of(text, json_path, warn) : std::nullopt) {
    return result_of(std::move(*json), accel);
  }
  if (AccelName(accel).has_orbits()) {
    throw InputError(accel, "lacks its candidates' orbits, which only its own .json has");
  }
  AccelText parsed = parse_accel_text(text, accel, warn);
  return {searched_series(parsed.inf, accel), std::move(parsed.candidates), std::nullopt};
}

}  // namespace stretto
