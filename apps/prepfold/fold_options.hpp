// The options that say how to fold, search and plot.
#pragma once

#include <optional>
#include <string>

#include "common/cli/command_line.hpp"
#include "stretto/formats/fold/fold_outputs.hpp"

namespace stretto {

class FoldOptions {
 public:
  /// Declares the options, which stay bound to this object, and refuses the rest of PRESTO's.
  explicit FoldOptions(CommandLine& command_line);
  FoldOptions(const FoldOptions&) = delete;
  FoldOptions& operator=(const FoldOptions&) = delete;

  /// After parsing. A list has FoldSettings' defaults, and one candidate has PRESTO's. Throws
  /// UsageError if the options contradict each other.
  FoldSettings settings(bool is_list) const;
  FoldPlots plots(bool is_list) const;

 private:
  void declare_search(CommandLine& command_line);
  FoldGridSettings grid(FoldGridSettings usual) const;

  FoldSettings settings_;
  std::string plots_;
  std::optional<int> period_step_;
  std::optional<int> pdot_step_;
  std::optional<int> period_reach_;
  std::optional<int> dm_step_;
  std::optional<int> dm_reach_;
  bool fine_ = false;
  bool coarse_ = false;
  bool slow_ = false;
  bool no_search_ = false;
  bool no_period_search_ = false;
  bool no_pdot_search_ = false;
  bool no_dm_search_ = false;
  bool search_pddot_ = false;
  bool search_fddot_ = false;
  bool no_window_ = false;
};

/// PRESTO's number of sub-bands, for the channel counts for which it has one.
std::optional<int> presto_subbands(int channels);

}  // namespace stretto
