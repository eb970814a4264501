// The options that control folding, the search around each fold, and the plots.
#pragma once

#include <optional>
#include <string>

#include "common/cli/command_line.hpp"
#include "stretto/formats/fold/fold_outputs.hpp"

namespace stretto {

class FoldOptions : OptionGroup {
 public:
  /// Declares the options, and refuses the PRESTO options that are not supported.
  explicit FoldOptions(CommandLine& command_line);

  /// A list of candidates uses the defaults of FoldSettings, and a single candidate uses PRESTO's.
  /// Throws UsageError if the options contradict each other.
  FoldSettings settings(bool is_list, bool is_for_timing) const;
  FoldPlots plots(bool is_list) const;
  bool subtracts_mean() const { return subtracts_mean_; }
  bool scales_parts() const { return scales_parts_; }

 private:
  void declare_search(CommandLine& command_line);
  FoldGridSettings grid(FoldGridSettings defaults) const;

  FoldSettings settings_;
  std::string plots_;
  std::optional<int> period_step_;
  std::optional<int> pdot_step_;
  std::optional<int> period_reach_;
  std::optional<int> dm_step_;
  std::optional<int> dm_reach_;
  bool subtracts_mean_ = false;
  bool scales_parts_ = false;
  bool fine_ = false;
  bool coarse_ = false;
  bool slow_ = false;
  bool no_search_ = false;
  bool no_period_search_ = false;
  bool no_pdot_search_ = false;
  bool no_dm_search_ = false;
  bool search_pddot_ = false;
};

/// Returns PRESTO's default number of sub-bands, or nothing if it has none for this channel count.
std::optional<int> presto_subbands(int channels);

}  // namespace stretto
