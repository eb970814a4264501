#include "stretto/formats/fold_list.hpp"

#include <limits>

#include "json_reader.hpp"
#include "line_cursor.hpp"
#include "stretto/formats/text.hpp"

namespace stretto {
namespace {

// These two take text that sift's own readers have accepted.

std::vector<double> periods_of_json(std::string_view text, const Path& origin) {
  const JsonDocument document(text, origin, kSiftJsonFormat, std::numeric_limits<int>::max());
  std::vector<double> periods_s;
  for (const JsonObject& candidate : document.root().objects("candidates")) {
    periods_s.push_back(candidate.positive("period_s"));
  }
  return periods_s;
}

std::vector<double> periods_of_list(std::string_view text, const Path& origin) {
  constexpr std::size_t kColumnFromRight = 4;
  LineCursor cursor(text, origin);
  while (!is_sifted_list(cursor.line())) {
    cursor.advance();
  }
  std::vector<double> periods_s;
  for (cursor.advance(); !cursor.at_end(); cursor.advance()) {
    if (!cursor.line().starts_with("  DM=")) {
      periods_s.push_back(1e-3 *
                          cursor.number(cursor.words().size() - kColumnFromRight, "the period"));
    }
  }
  return periods_s;
}

}  // namespace

std::vector<ListedCandidate> parse_fold_list(std::string_view text, const Path& origin) {
  const bool is_json = trim(text).starts_with('{');
  const std::vector<SiftedRow> rows =
      is_json ? parse_sift_json(text, origin) : parse_sifted_list(text, origin);
  const std::vector<double> periods_s =
      is_json ? periods_of_json(text, origin) : periods_of_list(text, origin);
  std::vector<ListedCandidate> candidates;
  candidates.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    candidates.push_back({rows[i], periods_s.at(i) * rows[i].candidate.r});
  }
  return candidates;
}

}  // namespace stretto
