#include "stretto/formats/candidates/saved_candidates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "stretto/formats/accel/cand.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"

namespace stretto {
namespace {

bool has_accel_files(const Path& accel) {
  return is_present(accel) || is_present(Path(accel) += ".json");
}

std::vector<Candidate> candidates_of(SearchedSeries series, std::vector<FourierCandidate> found) {
  CandidateList list;
  const double duration_s = series.stretch.duration_s();
  list.add(std::move(series), to_candidates(std::move(found), duration_s));
  return std::move(list.all);
}

/// Reads a file that may add details to a list's candidates. An unreadable file gives none.
std::vector<Candidate> read_quietly(const Path& path, bool is_sift_json) {
  try {
    if (is_sift_json) {
      return parse_sift_json(read_text(path, kMaxCandidateFileBytes), path);
    }
    AccelResult result = read_accel_files(path, [](const std::string&) {});
    return candidates_of(std::move(result.series), std::move(result.candidates));
  } catch (const InputError&) {
    return {};
  }
}

/// Whether a row of a list is this candidate, rounded as the list prints it.
bool is_same(const Candidate& row, const Candidate& candidate) {
  return row.id.number == candidate.id.number && std::abs(row.dm - candidate.dm) <= 0.01 &&
         std::abs(row.fourier().r - candidate.fourier().r) <= 0.01 &&
         std::abs(row.fourier().z - candidate.fourier().z) <= 0.01 &&
         std::abs(row.phase.period_s() / candidate.phase.period_s() - 1.0) <=
             1e-9 / row.phase.period_s() + 0.01 / row.fourier().r;
}

/// What the series itself says of a search. As in the search, the length of a .dat outranks its
/// .inf.
SearchedSeries series_beside(const Path& accel, const std::string& root,
                             const WarningHandler& warn) {
  Inf inf = read_inf(root + ".inf", warn).inf;
  if (is_present(root + ".dat")) {
    inf.samples = InputFile(root + ".dat").size() / kBytes<float>;
  }
  inf.samples -= inf.samples % 2;
  return searched_series(inf, accel);
}

/// The list's folder, the current one and `other`, each followed by the folders within it. A text
/// list has no paths, and is often made by `sift FOLDER/NAME_ACCEL_0 > list`.
std::vector<Path> folders_to_search(const Path& list, const Path& other) {
  std::vector<Path> folders;
  for (const Path& parent : std::set{entry_name(list).parent_path(), entry_name("x").parent_path(),
                                     entry_name(other / "x").parent_path()}) {
    folders.push_back(parent);
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(parent, error)) {
      if (entry.is_directory(error)) {
        folders.push_back(entry.path());
      }
    }
  }
  return folders;
}

}  // namespace

Candidate read_cand_entry(const Path& path, Index number, const WarningHandler& warn) {
  const AccelName name(path);
  if (name.search.empty() || path.extension() != ".cand") {
    throw InputError(
        path, "is not named ROOT_ACCEL_ZMAX.cand or ROOT_FFA.cand, as the searches name theirs");
  }
  std::vector<FourierCandidate> found = read_cand(path);
  if (number > std::ssize(found)) {
    throw InputError(
        path, fmt::format("has {} candidate(s), so there is no number {}", found.size(), number));
  }
  const Path accel = accel_path_of_companion(path);
  if (name.has_orbits()) {
    AccelResult result = read_accel_files(accel, warn);
    if (result.candidates.size() != found.size()) {
      throw InputError(path, "is not of the same search as the JSON beside it");
    }
    return candidates_of(std::move(result.series), std::move(result.candidates))[number - 1];
  }
  SearchedSeries series = has_accel_files(accel)
                              ? read_accel_files(accel, warn).series
                              : series_beside(accel, path.parent_path() / name.root, warn);
  return candidates_of(std::move(series), std::move(found))[number - 1];
}

std::vector<Candidate> read_listed_candidates(const Path& path, Index count,
                                              const Path& other_folder) {
  const std::string text = read_text(path, kMaxCandidateFileBytes);
  std::vector<Candidate> rows =
      trim(text).starts_with('{') ? parse_sift_json(text, path) : parse_sifted_list(text, path);
  rows.resize(std::min(count, std::ssize(rows)));

  std::map<Path, std::vector<Candidate>> files;
  const auto complete_from = [&](const Path& file, bool is_sift_json, Candidate& row) {
    if (row.stretch.epoch || (!is_sift_json && !has_accel_files(file))) {
      return;
    }
    if (!files.contains(file)) {
      files[file] = read_quietly(file, is_sift_json);
    }
    const std::vector<Candidate>& known = files[file];
    if (const auto own = std::ranges::find_if(known, std::bind_front(is_same, std::cref(row)));
        own != known.end()) {
      row.stretch = own->stretch;
      row.phase = own->phase;
    }
  };
  const bool are_dated =
      std::ranges::all_of(rows, [](const Candidate& row) { return row.stretch.epoch.has_value(); });
  const std::vector<Path> folders =
      are_dated ? std::vector<Path>() : folders_to_search(path, other_folder);
  for (Candidate& row : rows) {
    const Path accel = row.id.file;
    complete_from(Path(path).replace_extension(".json"), true, row);
    complete_from(path.parent_path() / accel, false, row);
    complete_from(accel, false, row);
    for (const Path& folder : folders) {
      complete_from(folder / accel.filename(), false, row);
    }
    if (!row.stretch.epoch && AccelName(accel).has_orbits()) {
      throw InputError(path, fmt::format("lacks the orbit of {}; fold from the JSON of sift --json",
                                         printable(name_of(row.id))));
    }
  }
  return rows;
}

}  // namespace stretto
