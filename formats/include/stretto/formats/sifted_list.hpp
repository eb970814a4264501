// The result of sifting: PRESTO's list, and our JSON, which also says why each candidate went.
// docs/candidates.md describes both.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/formats/file.hpp"
#include "stretto/formats/provenance.hpp"
#include "stretto/sifting.hpp"

namespace stretto {

inline constexpr std::string_view kSiftJsonFormat = "stretto-sift";

/// One sifting, as its files describe it.
struct SiftRecord {
  std::span<const Path> files;  ///< [series]: the ACCEL file of each search.
  std::span<const SearchedSeries> searches;
  const SiftSettings& settings;
  const SiftResult& result;
};

std::string format_sifted_list(const SiftRecord& record);
std::string format_sift_json(const SiftRecord& record, const Provenance& provenance);

/// The word for a verdict in the JSON and in messages.
std::string_view name_of(Verdict verdict);

/// A row of the list, or a kept candidate of the JSON.
struct SiftedRow {
  double dm = 0.0;
  double snr = 0.0;
  Index hits = 0;
  Candidate candidate;  ///< With sifting's sigma and summed power, and no fits.
};

/// Whether `text`, the start of a file, has the list's line of titles.
bool is_sifted_list(std::string_view text);

/// Passes over whatever precedes the titles, such as PRESTO's progress lines. `text` is as
/// read_text() gives it; `origin` names it in errors. Throws InputError.
std::vector<SiftedRow> parse_sifted_list(std::string_view text, const Path& origin);
std::vector<SiftedRow> parse_sift_json(std::string_view text, const Path& origin);

}  // namespace stretto
