// Cuts dedispersed series into the stretches that a periodicity search takes one at a time.
#pragma once

#include <string>
#include <vector>

#include "stretto/search/search.hpp"

namespace stretto {

struct Segmentation {
  static constexpr int kMaxParts = 64;

  double start = 0.0;  ///< The fractions of the data between which to search.
  double end = 1.0;
  /// Each segment is this many times shorter than that. They overlap by half.
  int parts = 1;

  bool is_whole() const { return start == 0.0 && end == 1.0 && parts == 1; }
  int segments() const { return 2 * parts - 1; }
  /// The samples of each segment. They are equally many. Throws InputError if they are too few.
  std::vector<Range> cut(const DedispersionPlan& plan) const;
  SeriesShape shape(const DedispersionPlan& plan) const;

  /// Returns a search's method, as it is for these segments. Each number of parts has its own name.
  Method applied_to(Method method) const;
  /// What the name of a candidate file gains: "" or, for quarters, "_PARTS4".
  std::string file_infix() const;
  /// A phrase for the end of a search's description. It is empty for the whole.
  std::string describe() const;
  /// The false alarms of all the segments, from those of one.
  FalseAlarms in_all(const FalseAlarms& one) const;
};

/// Offers each segment of each series of a block as an item.
class SegmentedBlock final : public SeriesSource {
 public:
  SegmentedBlock(const DedispersedBlock& block, const Segmentation& segmentation);

  Index items() const override { return block_.items() * std::ssize(segments_); }
  SeriesShape shape(Index /*item*/) const override { return shape_; }
  void read(Index /*item*/, Index /*first*/, std::span<float> /*values*/) const override {
    require(false, "a resident series is not read");
  }
  std::optional<DeviceRows<const float>> resident(Index item) const override;
  std::vector<Range> recorded(Index item) const override;

  /// From a result for each item, makes one for each series, whose candidates have their stretches.
  std::vector<TrialResult> join(std::vector<TrialResult> results) const;

 private:
  Range segment_of(Index item) const { return segments_[item % std::ssize(segments_)]; }

  const DedispersedBlock& block_;
  std::vector<Range> segments_;
  SeriesShape shape_;
};

}  // namespace stretto
