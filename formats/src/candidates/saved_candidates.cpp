#include "stretto/formats/candidates/saved_candidates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "stretto/formats/accel/accel_files.hpp"
#include "stretto/formats/accel/cand.hpp"
#include "stretto/formats/base/text.hpp"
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

}  // namespace

Candidate read_cand_entry(const Path& path, Index number, const WarningHandler& warn) {
  const AccelName name(path);
  if (name.search.empty() || path.extension() != ".cand") {
    throw InputError(path, "is not named ROOT_ACCEL_ZMAX.cand, as accelsearch names its .cand");
  }
  std::vector<FourierCandidate> found = read_cand(path);
  if (number > std::ssize(found)) {
    throw InputError(
        path, fmt::format("has {} candidate(s), so there is no number {}", found.size(), number));
  }
  const Path accel = accel_path_of_companion(path);
  SearchedSeries series =
      has_accel_files(accel)
          ? read_accel_files(accel, warn).series
          : searched_series(read_inf(path.parent_path() / (name.root + ".inf"), warn).inf, accel);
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
    if (row.stretch.epoch) {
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
  for (Candidate& row : rows) {
    const Path accel = row.id.file;
    complete_from(Path(path).replace_extension(".json"), true, row);
    for (const Path& file : {path.parent_path() / accel, accel, other_folder / accel.filename()}) {
      complete_from(file, false, row);
    }
  }
  return rows;
}

}  // namespace stretto
