// The files of one search: ROOT_ACCEL_ZMAX, and that name with .cand, .txtcand and .json added.
// accel_file_suffix() gives the names of the other methods.
#pragma once

#include <optional>

#include "stretto/formats/accel/accel_json.hpp"

namespace stretto {

inline constexpr Index kMaxCandidateFileBytes = kGibibyte;

/// The name of the ACCEL text for an input, beside it.
Path accel_path(const Path& input, const AccelSettings& settings);

/// The name of the ACCEL text to which a .cand, .txtcand or .json belongs. Any other path is its
/// own.
Path accel_path_of_companion(const Path& path);

/// The name of an ACCEL file or of a companion, without its folder, in two parts.
struct AccelName {
  explicit AccelName(const Path& accel);

  /// What a fold of a candidate, counted from 1, is called: ACCEL_Cand_3 or JERK_Cand_3.
  std::string fold_name(Index number) const;

  std::string root;    ///< As "beam_DM12.50".
  std::string search;  ///< As "_ACCEL_200". Empty if the name is of another form.
};

/// Writes all four, even with no candidates. None appears unless all could be written, and the text
/// appears last. Throws OutputError.
void write_accel_files(const Path& accel, const SearchRecord& record);

/// Throws OutputError if one of those files would replace a file of another kind.
void check_accel_files_replaceable(const Path& accel);

/// The series that an .inf describes, whose candidates are listed in `file`.
SearchedSeries searched_series(const Inf& inf, const Path& file);

struct AccelResult {
  SearchedSeries series;
  std::vector<FourierCandidate> candidates;
  /// The search's -sigma. Only the JSON has it, so without it the values are rounded as in the
  /// text.
  std::optional<double> sigma_threshold;
};

/// Reads the JSON if it was written with this very text, or if the text is gone. Otherwise it reads
/// the text, and warns of any JSON that it passed over. Throws InputError.
AccelResult read_accel_files(const Path& accel, const WarningHandler& warn);

}  // namespace stretto
