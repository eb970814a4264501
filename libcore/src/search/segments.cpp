#include "stretto/search/segments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace stretto {
namespace {

/// An even length of at most `samples`, and nearly as many, that is quick to transform.
Index good_length_within(Index samples) {
  constexpr Index kAlwaysQuick = 4096;
  if (samples < kAlwaysQuick) {
    return samples - samples % 2;
  }
  Index length = samples;
  while (good_length(length) > samples) {
    length -= length / 512;
  }
  return good_length(length);
}

}  // namespace

std::vector<Range> Segmentation::cut(const DedispersionPlan& plan) const {
  constexpr Index kLeastSamples = 64;
  if (is_whole()) {
    return {{0, plan.output_samples()}};
  }
  const auto data = static_cast<double>(plan.recorded().back().end);
  const Range span{std::llround(start * data), std::llround(end * data)};
  const Index length = good_length_within(span.size() / parts);
  if (length < kLeastSamples) {
    throw InputError(fmt::format("a segment would have only {} samples at DM {:g}, and needs {}",
                                 length, plan.dms().front(), kLeastSamples));
  }
  std::vector<Range> pieces;
  for (int i = 0; i < segments(); ++i) {
    const Index first = span.begin + (span.size() - length) * i / std::max(1, segments() - 1);
    pieces.push_back({first, first + length});
  }
  return pieces;
}

SeriesShape Segmentation::shape(const DedispersionPlan& plan) const {
  const Index samples = cut(plan).front().size();
  return {Domain::time, samples, static_cast<double>(samples) * plan.sample_time_s()};
}

Method Segmentation::applied_to(Method method) const {
  if (parts > 1) {
    method.name += fmt::format("_in_{}", parts);
  }
  if (start > 0.0 || end < 1.0) {
    method.settings.insert({{"start", start}, {"end", end}});
  }
  return method;
}

std::string Segmentation::file_infix() const {
  return parts > 1 ? fmt::format("_PARTS{}", parts) : "";
}

std::string Segmentation::describe() const {
  return (start > 0.0 || end < 1.0 ? fmt::format("; from {:g} to {:g} of the data", start, end)
                                   : "") +
         (parts > 1 ? fmt::format("; in {} segments, each 1/{} as long", segments(), parts) : "");
}

FalseAlarms Segmentation::in_all(const FalseAlarms& one) const {
  // Segments that share half their noise seldom share a peak of it.
  FalseAlarms all = one;
  for (int i = 1; i < segments(); ++i) {
    all += one;
  }
  return all;
}

SegmentedBlock::SegmentedBlock(const DedispersedBlock& block, const Segmentation& segmentation)
    : block_(block),
      segments_(segmentation.cut(block.plan())),
      shape_(segmentation.shape(block.plan())) {}

std::optional<DeviceRows<const float>> SegmentedBlock::resident(Index item) const {
  return block_.resident(item / std::ssize(segments_)).value().take_columns(segment_of(item));
}

std::vector<Range> SegmentedBlock::recorded(Index item) const {
  const Range segment = segment_of(item);
  std::vector<Range> own;
  for (const Range& stretch : block_.plan().recorded()) {
    if (const Range common = intersect(stretch, segment); !common.empty()) {
      own.push_back({common.begin - segment.begin, common.end - segment.begin});
    }
  }
  return own;
}

std::vector<TrialResult> SegmentedBlock::join(std::vector<TrialResult> results) const {
  std::vector<TrialResult> joined(block_.items());
  for (Index item = 0; item < items(); ++item) {
    const double start_s =
        static_cast<double>(segment_of(item).begin) * block_.plan().sample_time_s();
    for (Candidate& candidate : results[item].candidates) {
      candidate.stretch = {start_s, start_s + shape_.duration_s};
      joined[item / std::ssize(segments_)].candidates.push_back(std::move(candidate));
    }
  }
  for (TrialResult& result : joined) {
    std::ranges::stable_sort(result.candidates, std::greater<>(),
                             [](const Candidate& one) { return one.scores.search_sigma; });
  }
  return joined;
}

}  // namespace stretto
