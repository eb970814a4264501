#include "sift/searches.hpp"

#include <fmt/format.h>

#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <system_error>
#include <tuple>
#include <utility>

#include "stretto/base/parallel.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/inspect/file_kind.hpp"

namespace stretto {
namespace {

namespace fs = std::filesystem;

bool is_file(const Path& path) {
  std::error_code unknown;
  return fs::is_regular_file(path, unknown);
}

/// Maps each file's resolved path to the path as the user first typed it.
using PathSet = std::map<Path, Path>;

void insert(PathSet& paths, const Path& path) {
  paths.emplace(entry_name(path), path);
}

struct Inputs {
  PathSet accel_files;
  PathSet infs;
  std::size_t already_sifted = 0;
};

void classify(const Path& input, Inputs& inputs, Console& console) {
  const Path accel = accel_path_of_companion(input);
  const Path suffix = input.extension();
  if (suffix == ".inf") {
    insert(inputs.infs, input);
  } else if (accel != input && is_file(accel) && kind_of(accel) == FileKind::accel_text) {
    insert(inputs.accel_files, accel);
  } else if (suffix == ".txtcand" && !is_file(accel) && !is_file(Path(accel) += ".json") &&
             InputFile(input).size() == 0) {
    // An empty .txtcand is all that PRESTO writes for a search that found nothing.
    insert(inputs.infs, accel.parent_path() / (AccelName(accel).root + ".inf"));
  } else if (suffix == ".json" && kind_of(input) == FileKind::sift_json) {
    console.note(input.string() + ": passed over, since it is already sifted");
    ++inputs.already_sifted;
  } else {
    insert(inputs.accel_files, suffix == ".json" && !is_file(input) ? input : accel);
  }
}

/// Adds the .inf files that share a name up to "DM" with one of `accel_files`, but have no ACCEL
/// file from the same search.
void add_infs_without_results(const std::vector<Path>& accel_files, PathSet& infs) {
  std::set<std::tuple<Path, std::string, std::string>> families;
  for (const Path& accel : accel_files) {
    const AccelName name(accel);
    if (const std::size_t dm = name.root.rfind("DM");
        dm != std::string::npos && !name.search.empty()) {
      families.emplace(accel.parent_path(), name.root.substr(0, dm + 2), name.search);
    }
  }
  for (const auto& [folder, before_dm, search] : families) {
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator("." / folder, unreadable)) {
      const Path name = entry.path().filename();
      if (name.extension() == ".inf" && name.native().starts_with(before_dm) &&
          !is_file(folder / (name.stem() += search))) {
        insert(infs, folder / name);
      }
    }
  }
}

/// Reads the ACCEL files into `list`. Returns those that have no JSON beside them, and so may be
/// PRESTO's.
std::vector<Path> read_accel(Tool& tool, const PathSet& paths, int threads, CandidateList& list) {
  std::vector<Path> files;
  for (const auto& [resolved, path] : paths) {
    files.push_back(path);
  }
  std::vector<std::optional<AccelResult>> results(files.size());
  std::vector<std::vector<Candidate>> candidates(files.size());
  parallel_for(std::ssize(files), threads, [&](Index i) {
    const auto read = [&] {
      AccelResult& result =
          results[i].emplace(read_accel_files(files[i], tool.console().warning_handler()));
      candidates[i] =
          to_candidates(std::move(result.candidates), result.series.stretch.duration_s());
    };
    tool.attempt(read, files[i]);
  });

  std::vector<Path> without_json;
  list.all.reserve(std::transform_reduce(candidates.begin(), candidates.end(), std::size_t{0},
                                         std::plus(), std::ranges::size));
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (std::optional<AccelResult>& result = results[i]) {
      list.add(result->series, std::move(candidates[i]));
      if (!result->sigma_threshold) {
        without_json.push_back(files[i]);
      }
    }
  }
  return without_json;
}

/// Adds a search with no candidates for each .inf whose DM is new. Returns the number of DMs added.
Index read_infs(Tool& tool, const PathSet& paths, CandidateList& list) {
  std::set<double> dms;
  for (const SearchedSeries& series : list.searches) {
    dms.insert(series.dm);
  }
  const std::size_t dms_before = dms.size();
  for (const auto& [resolved, path] : paths) {
    try {
      const Inf inf = read_inf(path, tool.console().warning_handler()).inf;
      if (dms.insert(inf.dm()).second) {
        list.add(searched_series(inf, path));
      }
    } catch (const InputError&) {
      tool.report(std::current_exception(), path);
    }
  }
  return static_cast<Index>(dms.size() - dms_before);
}

}  // namespace

CandidateList read_searches(Tool& tool, bool add_unlisted_dms, int threads) {
  Inputs inputs;
  for (const Path& input : tool.inputs()) {
    tool.attempt([&] { classify(input, inputs, tool.console()); }, input);
  }
  if (inputs.already_sifted == tool.inputs().size()) {
    throw InputError("nothing to sift: give ACCEL files, not sift's own JSON");
  }
  CandidateList list;
  const std::vector<Path> without_json = read_accel(tool, inputs.accel_files, threads, list);
  if (add_unlisted_dms) {
    add_infs_without_results(without_json, inputs.infs);
  }
  if (const Index added = read_infs(tool, inputs.infs, list); added > 0) {
    tool.console().note(fmt::format(
        "DMs with an .inf and no ACCEL file, taken as searched without result: {}", added));
  }
  check_one_observation(list.searches);
  return list;
}

}  // namespace stretto
