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
  Index dropped_events = 0;  ///< The weakest, beyond the limit for one series.
};

/// A `range` is a set of trial DMs that share a downsampling. Any thread may call a search.
class Search {
 public:
  virtual ~Search() = default;

  /// Everything that its results depend on. The name tags them in a saved pass.
  virtual Method method() const = 0;
  /// One line for the report.
  virtual Detail describe() const = 0;
  /// What its time is listed under.
  virtual const char* step_name() const = 0;

  /// The rough time for one series. Throws InputError if the settings leave nothing of it to
  /// search.
  virtual double trial_time_s(const DedispersionPlan& range, const ProcessorSpeed& speed) const = 0;
  /// The device memory that it takes beside the block.
  virtual Footprint footprint(const Resources& resources, const DedispersionPlan& range) const = 0;

  /// Returns a result for each series, or throws: a list with one DM missing would pass for whole.
  virtual std::vector<TrialResult> run(const Resources& resources,
                                       const DedispersedBlock& block) const = 0;
};

/// A search whose candidates are sifted into the beam's list and folded.
class PeriodicSearch : public Search {
 public:
  /// What its own tool adds to the name of a series for the list of candidates, as "_ACCEL_200".
  virtual std::string file_suffix() const = 0;
  /// The noise that would pass `cuts`, in all the trials of a range together.
  virtual FalseAlarms false_alarms(const DedispersionPlan& range, double sweep_s_per_dm,
                                   const SiftCuts& cuts) const = 0;
};

}  // namespace stretto
