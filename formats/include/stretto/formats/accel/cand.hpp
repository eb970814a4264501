// PRESTO's .cand: 88 bytes for each candidate, from which prepfold takes the one to fold.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/formats/base/file.hpp"
#include "stretto/search/fourier_candidate.hpp"

namespace stretto {

/// The candidates must have been refined.
std::string format_cand(std::span<const FourierCandidate> candidates);

/// A record holds r, z, w, the number of harmonics and the fit of the fundamental alone. Sigma and
/// the summed and coherent powers are NaN. `origin` names the bytes in errors. Throws InputError.
std::vector<FourierCandidate> parse_cand(std::string_view bytes, const Path& origin);
std::vector<FourierCandidate> read_cand(const Path& path);

}  // namespace stretto
