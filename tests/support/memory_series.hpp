// Series, spectra and candidates that are held in memory, at both ends of a pipeline.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "stretto/accel/search.hpp"
#include "stretto/spectrum/transform.hpp"

namespace stretto::test {

class MemorySeries : public SeriesSource {
 public:
  /// Returns the new item's index. The size in its shape is taken from `values`.
  Index add(SeriesShape shape, std::vector<float> values);
  /// Adds a copy of every item of another source.
  void add_all(const SeriesSource& source);

  Index items() const override { return std::ssize(items_); }
  SeriesShape shape(Index item) const override { return items_.at(item).first; }
  void read(Index item, Index first, std::span<float> values) const override;

 private:
  std::vector<std::pair<SeriesShape, std::vector<float>>> items_;
};

/// Collects the output of a transform or search pipeline. It throws std::logic_error if an item
/// ends twice, or if its values arrive out of order.
class Collector : public TransformSink, public CandidateSink {
 public:
  void write(Index item, Index first, std::span<const float> values) override;
  void finish(Index item) override;
  void write(Index item, const AccelPlan& plan, const SearchResult& result) override;
  void fail(Index item, const std::exception_ptr& error) override;

  /// The values of the items that finished.
  const std::map<Index, std::vector<float>>& values() const { return values_; }
  const std::map<Index, std::vector<FourierCandidate>>& candidates() const { return candidates_; }
  /// The kind of error for each item that failed: "input", "output" or "device".
  const std::map<Index, std::string>& failures() const { return failures_; }

 private:
  void require_open(Index item) const;

  std::mutex mutex_;
  std::map<Index, std::vector<float>> unfinished_;
  std::map<Index, std::vector<float>> values_;
  std::map<Index, std::vector<FourierCandidate>> candidates_;
  std::map<Index, std::string> failures_;
};

/// Flattens candidates into a list of numbers, so that two results can be compared exactly.
std::vector<double> numbers_of(const std::vector<FourierCandidate>& candidates);

}  // namespace stretto::test
