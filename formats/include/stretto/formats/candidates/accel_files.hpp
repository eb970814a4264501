// The files of one search: ROOT_ACCEL_ZMAX, and that name with .cand, .txtcand and .json added.
// accel_file_suffix() gives the names of the other methods.
#pragma once

#include <optional>

#include "stretto/formats/candidates/accel_json.hpp"

namespace stretto {

inline constexpr Index kMaxCandidateFileBytes = kGibibyte;

/// The path of the ACCEL file for an input, in the same folder.
Path accel_path(const Path& input, const AccelSettings& settings);

/// The same for the searches for slow pulsars and of orbits, whose files have the same formats.
Path ffa_path(const Path& input);
Path orbit_path(const Path& input);

/// The path of the ACCEL file to which a .cand, .txtcand or .json belongs. Others are unchanged.
Path accel_path_of_companion(const Path& path);

/// The name of an ACCEL file or of a companion, without its folder, in two parts.
struct AccelName {
  explicit AccelName(const Path& accel);

  /// The name for the fold of a candidate, counted from 1: ACCEL_Cand_3, JERK_Cand_3,
  /// ORBIT_Cand_3 or FFA_Cand_3.
  std::string fold_name(Index number) const;
  /// Whether it is from a search of orbits, which only the JSON holds.
  bool has_orbits() const;

  std::string root;    ///< As "beam_DM12.50".
  std::string search;  ///< As "_ACCEL_200". Empty if the name is of another form.
};

/// Writes all four files, even with no candidates. None appears unless all could be written, and
/// the ACCEL text appears last. Throws OutputError.
void write_accel_files(const Path& accel, const SearchRecord& record);

/// Throws OutputError if one of those files would replace a file of another kind.
void check_accel_files_replaceable(const Path& accel);

/// The series that an .inf describes, whose candidates are listed in `file`.
SearchedSeries searched_series(const Inf& inf, const Path& file);

struct AccelResult {
  SearchedSeries series;
  std::vector<FourierCandidate> candidates;
  /// The search's -sigma, which only the JSON has. If it is absent, the candidates came from the
  /// text, and their values are rounded.
  std::optional<double> sigma_threshold;
};

/// Reads the JSON if its digest matches the text, or if the text is missing. Otherwise it reads the
/// text, and warns if it ignored a JSON. Throws InputError.
AccelResult read_accel_files(const Path& accel, const WarningHandler& warn);

}  // namespace stretto
