// The options that fold a known pulsar: from an ephemeris, a catalogue or polycos.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/cli/tool.hpp"
#include "library/preparation/barycentring.hpp"
#include "stretto/formats/fold/fold_outputs.hpp"
#include "stretto/timing/polycos.hpp"

namespace stretto {

/// Every tool has a flag --timing, and PRESTO's prepfold has -timing FILE. Where an ephemeris
/// follows it, this replaces the word by the name that EphemerisOptions declares.
void rename_timing_option(std::span<char*> arguments);

/// The data for which to predict.
struct PredictedData {
  const FoldInput& input;
  const Path& path;
  const RawOverrides& overrides;
  bool is_series;
};

class EphemerisOptions : OptionGroup {
 public:
  explicit EphemerisOptions(Tool& tool);

  bool are_given() const { return !par_file_.empty() || !name_.empty() || !polyco_file_.empty(); }
  bool is_for_timing() const { return tool_.command_line().given(kTimingOption); }

  /// Reads the files that the options name. Throws UsageError and InputError.
  void load(const BarycentreConfig& barycentre);

  /// `dm` replaces the pulsar's. Throws InputError.
  NamedFoldTarget target(const PredictedData& data, std::optional<double> dm) const;

  static constexpr const char* kTimingOption = "timing-par";

 private:
  void check() const;
  void read_polycos();
  void predict_from_polycos(const PredictedData& data, NamedFoldTarget& target) const;
  void predict_from_ephemeris(const PredictedData& data, NamedFoldTarget& target) const;
  Receiver receiver_of(const PredictedData& data, Ephemeris& ephemeris) const;
  void check_series_dm(const PredictedData& data, const NamedFoldTarget& target) const;
  void check_omitted_terms(const Ephemeris& ephemeris, double fold_s) const;

  Tool& tool_;
  std::string par_file_;
  std::string polyco_file_;
  std::string catalogue_file_;
  std::string name_;
  bool keeps_phase_ = false;

  BarycentreConfig barycentre_;
  std::optional<Ephemeris> ephemeris_;
  std::vector<Polyco> polycos_;
};

}  // namespace stretto
