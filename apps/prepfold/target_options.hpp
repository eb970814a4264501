// The options that choose what to fold: a period, a frequency, an entry of a .cand, or sift's list.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "common/cli/command_line.hpp"
#include "common/cli/console.hpp"
#include "stretto/formats/fold/fold_outputs.hpp"

namespace stretto {

class TargetOptions : OptionGroup {
 public:
  explicit TargetOptions(CommandLine& command_line);

  /// Reads the files that the options name. The ACCEL files that a list refers to are also looked
  /// for in `data_folder`. With an ephemeris there are no targets here. Throws UsageError and
  /// InputError.
  void load(const Path& data_folder, bool has_ephemeris, Console& console);

  // Call these after load().
  /// The caller fills in each target's output root.
  const std::vector<NamedFoldTarget>& targets() const { return targets_; }
  bool is_list() const { return !list_file_.empty(); }
  /// Whether the list is in a folder of psrsearch, whose searches all start with the data.
  bool is_list_of_whole_beam() const {
    return is_list() && is_present(Path(list_file_).parent_path() / "search.json");
  }
  std::optional<double> dm() const { return dm_; }
  /// The orbit of -bin, timed from the pulse that arrives then.
  std::optional<Orbit> orbit_from(const Mjd& arrival) const;

 private:
  void check(bool has_ephemeris) const;
  void check_orbit() const;
  NamedFoldTarget given_target() const;

  const CommandLine& command_line_;
  std::array<std::optional<double>, 3> period_;  // The value and its first two derivatives.
  std::array<std::optional<double>, 3> frequency_;
  double period_factor_ = 1.0;
  double frequency_factor_ = 1.0;
  std::optional<double> dm_;
  std::optional<Index> accel_number_;
  std::string accel_file_;
  std::string list_file_;
  std::optional<Index> top_;
  Orbit orbit_;  // Without its periastron.
  double periastron_mjd_ = 0.0;
  double periastron_deg_ = 0.0;
  double periastron_deg_per_year_ = 0.0;

  std::vector<NamedFoldTarget> targets_;
};

}  // namespace stretto
