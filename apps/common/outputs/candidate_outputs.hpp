// The files that accelsearch and ffasearch write beside each of their inputs.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "common/cli/tool.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/series/series_files.hpp"

namespace stretto {

class CandidateOutputs {
 public:
  /// Returns the ACCEL file for an input, or throws InputError to refuse the input.
  using Namer = std::function<Path(const Path&)>;

  CandidateOutputs(Tool& tool, Namer name) : tool_(tool), name_(std::move(name)) {}

  /// An input is reported and dropped if it is refused, or if its output would replace an earlier
  /// input's or a file of another kind.
  std::vector<Path> usable_inputs() const;

  /// Writes the files, and prints a line on them. Several threads may call it at once.
  void write(const SeriesFiles& files, Index item, decltype(SearchRecord::plan) plan,
             const SearchResult& result) const;

  /// Call it before write().
  void set_provenance(Provenance provenance);

 private:
  Tool& tool_;
  Namer name_;
  Provenance provenance_;
};

}  // namespace stretto
