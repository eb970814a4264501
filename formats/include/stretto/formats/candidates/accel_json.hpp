// The JSON beside an ACCEL file: the same candidates at full precision, and how they were found.
// docs/candidates.md lists its keys.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "stretto/accel/accel_plan.hpp"
#include "stretto/accel/peak.hpp"
#include "stretto/ffa/ffa_plan.hpp"
#include "stretto/formats/base/provenance.hpp"
#include "stretto/formats/series/inf.hpp"
#include "stretto/search/searched_series.hpp"

namespace stretto {

inline constexpr std::string_view kAccelJsonFormat = "stretto-accel";

/// One search, as its files describe it.
struct SearchRecord {
  const Path& input;
  const InfFile& inf;
  std::variant<const AccelPlan*, const FfaPlan*> plan;
  const SearchResult& result;
  const Provenance& provenance;

  bool has_jerk() const {
    const auto* accel = std::get_if<const AccelPlan*>(&plan);
    return accel != nullptr && (*accel)->settings.wmax > 0;
  }
};

/// The 64-bit FNV-1a hash of an ACCEL text, in hexadecimal. It ties the JSON to that text.
std::string accel_text_digest(std::string_view text);

std::string format_accel_json(const SearchRecord& record, std::string_view text_digest);

struct AccelJson {
  SearchedSeries series;
  std::vector<FourierCandidate> candidates;
  double sigma_threshold = 0.0;
  std::string text_digest;
};

/// `origin` names the text in errors. Throws InputError.
AccelJson parse_accel_json(std::string_view text, const Path& origin);

}  // namespace stretto
