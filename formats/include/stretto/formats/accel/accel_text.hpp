// PRESTO's two text forms of a search's candidates: the ACCEL file and the .txtcand.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/formats/series/inf.hpp"
#include "stretto/search/fourier_candidate.hpp"

namespace stretto {

/// Readers refuse a harmonic with more power than this, so that any sum of powers is finite.
inline constexpr double kMaxHarmonicPower = 1e300;

/// Formats the table of candidates, the table of their harmonics, and the .inf. The candidates must
/// have been refined. An overlong field widens its row, where PRESTO would truncate it. A `jerk`
/// search has columns for w.
std::string format_accel_text(std::span<const FourierCandidate> candidates, const InfFile& inf,
                              bool jerk = false);

struct AccelText {
  Inf inf;
  /// The values are rounded as printed. A harmonic's z, w, phase, centroid or purity is NaN if
  /// PRESTO truncated it too far to be read.
  std::vector<FourierCandidate> candidates;
};

/// Whether `text`, the start of a file, opens as an ACCEL file does.
bool is_accel_text(std::string_view text);

/// Reads Stretto's or PRESTO's file, with or without the columns of a jerk search. `text` is as
/// read_text() gives it; `origin` names it in errors and warnings. Throws InputError.
AccelText parse_accel_text(std::string_view text, const Path& origin, const WarningHandler& warn);

/// One line for each candidate: power, sigma, harmonics, r, frequency, z and w.
std::string format_txtcand(std::span<const FourierCandidate> candidates, double duration_s);
std::vector<FourierCandidate> parse_txtcand(std::string_view text, const Path& origin);

}  // namespace stretto
