#include "single_pulse/pulse_pruning.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

namespace stretto {
namespace {

/// Compares each surviving crossing, in order, with every later survivor within reach, and removes
/// the weaker, or the earlier in a tie. A crossing that loses still finishes its comparisons.
void prune(std::vector<Crossing>& crossings, int widest) {
  std::vector<std::uint8_t> dead(crossings.size());
  std::size_t kept = 0;
  for (std::size_t i = 0; i < crossings.size(); ++i) {
    if (dead[i] != 0) {
      continue;
    }
    const Crossing own = crossings[i];
    const Index last = own.sample + std::max(widest / 2, 1);
    for (std::size_t j = i + 1; j < crossings.size() && crossings[j].sample <= last; ++j) {
      const Crossing& other = crossings[j];
      const int reach = std::max({own.width / 2, other.width / 2, 1});
      if (dead[j] == 0 && other.sample - own.sample <= reach) {
        dead[own.snr > other.snr ? j : i] = 1;
      }
    }
    if (dead[i] == 0) {
      crossings[kept++] = own;
    }
  }
  crossings.resize(kept);
}

void sort_by_sample(std::vector<Crossing>& crossings) {
  std::ranges::sort(crossings, {}, [](const Crossing& c) { return std::pair(c.sample, c.width); });
}

}  // namespace

bool PulsePruner::is_searched(const Crossing& crossing) {
  const Index sample = crossing.sample;
  if (stretch_.empty() || !plan_.blocks[block_].samples.contains(sample)) {
    const Index block = plan_.block_from(sample);
    if (block == std::ssize(plan_.blocks) || !plan_.blocks[block].samples.contains(sample)) {
      return false;
    }
    block_ = block;
    stretch_ = *std::ranges::upper_bound(plan_.recorded, sample, {}, &Range::end);
  }
  const Index first = sample - crossing.width / 2;
  const Range boxcar = intersect({first, first + crossing.width}, {0, plan_.samples});
  return fits_[block_].deviation > 0.0F && intersect(boxcar, stretch_) == boxcar;
}

void PulsePruner::close(std::vector<Crossing>& run) {
  if (run.size() > 1) {
    prune(run, run.front().width);
  }
  survivors_.insert(survivors_.end(), run.begin(), run.end());
  run.clear();
}

void PulsePruner::add(std::span<const Crossing> crossings) {
  for (const Crossing& crossing : crossings) {
    if (crossing.width < plan_.narrowest() || !is_searched(crossing)) {
      continue;
    }
    auto& run = runs_.at(std::ranges::find(kPulseWidths, crossing.width) - kPulseWidths.begin());
    if (!run.empty() && crossing.sample - run.back().sample > crossing.width / 2) {
      close(run);
    }
    run.push_back(crossing);
  }
}

std::vector<Crossing> PulsePruner::finish() && {
  for (std::vector<Crossing>& run : runs_) {
    close(run);
  }
  if (plan_.settings.wide) {
    for (Crossing& crossing : survivors_) {
      const Index first = (crossing.sample - crossing.width / 2) * plan_.run;
      crossing.width *= plan_.run;
      crossing.sample = first + crossing.width / 2;
    }
  } else {
    sort_by_sample(survivors_);
    prune(survivors_, plan_.widest());
  }
  return std::move(survivors_);
}

void drop_overlapping(std::vector<Crossing>& crossings) {
  std::ranges::sort(crossings, {},
                    [](const Crossing& c) { return std::tuple(-c.snr, c.sample, c.width); });
  // [layer]: crossings that do not overlap, by their first samples. Each stands on the layer
  // before.
  std::vector<std::map<Index, Crossing>> layers;
  std::vector<Crossing> kept;
  for (const Crossing& crossing : crossings) {
    const Index first = crossing.sample - crossing.width / 2;
    for (std::size_t layer = 0;; ++layer) {
      std::map<Index, Crossing>& taken =
          layer < layers.size() ? layers[layer] : layers.emplace_back();
      const auto after = taken.lower_bound(first + crossing.width);
      if (after == taken.begin() ||
          std::prev(after)->first + std::prev(after)->second.width <= first) {
        taken.emplace_hint(after, first, crossing);
        kept.push_back(crossing);
        break;
      }
      if (const Crossing& under = std::prev(after)->second;
          !stands_out(crossing.snr, crossing.width, under.snr, under.width)) {
        break;
      }
    }
  }
  crossings = std::move(kept);
  sort_by_sample(crossings);
}

void keep_strongest(std::vector<Crossing>& crossings, Index count) {
  if (std::ssize(crossings) <= count) {
    return;
  }
  std::ranges::nth_element(crossings, crossings.begin() + count, {},
                           [](const Crossing& c) { return std::pair(-c.snr, c.sample); });
  crossings.resize(count);
  sort_by_sample(crossings);
}

}  // namespace stretto
