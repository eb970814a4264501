// What the reports on the different formats share.
#pragma once

#include <limits>
#include <span>
#include <string>

#include "stretto/formats/inspect/file_report.hpp"

namespace stretto {

class Facts {
 public:
  explicit Facts(FileReport& report) : facts_(report.facts) {}

  void add(std::string label, std::string key, Fact::Value value) {
    facts_.push_back({std::move(label), std::move(key), std::move(value)});
  }

  /// The telescope, instrument, source and observer.
  void add_names(const Observation& observation);
  /// The start and the position. `start_label` is for the MJD.
  void add_time_and_place(const Observation& observation, const char* start_label);
  void add_sample_time(double sample_time_s);
  void add_band(double low_mhz, double high_mhz, double channel_width_mhz, int channels);

 private:
  std::vector<Fact>& facts_;
};

/// The extremes and the first two moments of some finite values.
class Statistics {
 public:
  void add(std::span<const float> values);
  void report(Facts& facts) const;

 private:
  double count_ = 0.0;
  double origin_ = 0.0;  // The first value. Subtracting it keeps precision if the mean is large.
  double sum_ = 0.0;
  double squares_ = 0.0;
  float least_ = std::numeric_limits<float>::infinity();
  float greatest_ = -std::numeric_limits<float>::infinity();
};

}  // namespace stretto
