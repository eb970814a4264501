// A candidate as a row of candidates.csv, which a survey's database and the viewer share.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/candidates/candidate_list.hpp"
#include "stretto/formats/base/csv.hpp"

namespace stretto {

/// The beam that a row belongs to.
struct RowOrigin {
  std::string beam;
  SkyPosition position;
};

struct CandidateRow {
  static std::span<const std::string_view> columns();

  /// Every cell is blank.
  CandidateRow() : cells(columns().size()) {}
  /// Only the beam's cells are filled.
  explicit CandidateRow(const RowOrigin& origin);
  CandidateRow(const Candidate& candidate, Index rank, const RowOrigin& origin);

  TableCell& operator[](std::string_view column);
  const TableCell& operator[](std::string_view column) const;
  /// These give NaN and "" for a blank.
  double number(std::string_view column) const;
  std::string text(std::string_view column) const;

  std::vector<TableCell> cells;
};

/// The kept candidates, a row for each.
std::string format_sifted_csv(const CandidateList& list, const RowOrigin& origin);

}  // namespace stretto
