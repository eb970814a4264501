// The interface of a search: dedispersed series in, candidates out. A beam runs a list of these.
#pragma once

#include <string>
#include <vector>

#include "stretto/backend/processor_speed.hpp"
#include "stretto/backend/resources.hpp"
#include "stretto/base/detail.hpp"
#include "stretto/base/method.hpp"
#include "stretto/dedisp/dedispersed_block.hpp"
#include "stretto/search/candidate.hpp"
#include "stretto/search/false_alarms.hpp"

namespace stretto {

/// What one search found at one trial DM.
struct TrialResult {
  std::vector<Candidate> candidates = {};  ///< From the strongest down.
  /// Threshold crossings, which become candidates only once those of all DMs are clustered.
  std::vector<PulseEvent> events = {};
  Index dropped_events = 0;  ///< The number of weakest events beyond the limit for one series.
};

/// A `range` is a set of trial DMs that share a downsampling. Any thread may call a search.
class Search {
 public:
  virtual ~Search() = default;

  /// Everything that its results depend on. The method's name labels them in a saved pass.
  virtual Method method() const = 0;
  /// One line for the report.
  virtual Detail describe() const = 0;
  /// The label of its time in the table of timings.
  virtual const char* step_name() const = 0;

  /// Estimates the time for one series. Throws InputError if the settings leave nothing to search.
  virtual double trial_time_s(const DedispersionPlan& range, const ProcessorSpeed& speed) const = 0;
  /// The device memory that it needs in addition to the dedispersed block.
  virtual Footprint footprint(const Resources& resources, const DedispersionPlan& range) const = 0;

  /// Returns a result for every series, or throws. A list with a DM missing would look complete.
  virtual std::vector<TrialResult> run(const Resources& resources,
                                       const DedispersedBlock& block) const = 0;
};

/// A search whose candidates are sifted into the beam's list and folded.
class PeriodicSearch : public Search {
 public:
  /// The suffix that names a series' candidate file, such as "_ACCEL_200".
  virtual std::string file_suffix() const = 0;
  /// The false alarms that would pass `cuts`, over all the trials of a range.
  virtual FalseAlarms false_alarms(const DedispersionPlan& range, double sweep_s_per_dm,
                                   const SiftCuts& cuts) const = 0;
};

}  // namespace stretto
