// Draws many orbits from the range. Then it takes as a template, again and again, the one that
// covers most of those still left. A second set of orbits, which has no say in the choice, tells
// when the coverage is reached. That choice leaves out the most extreme orbits, which are the most
// valuable, so shortly before the end it adds templates until nearly all are within a looser limit.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <queue>
#include <random>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "orbit/delay_shape.hpp"
#include "stretto/base/error.hpp"
#include "stretto/orbit/orbit_bank.hpp"

namespace stretto {
namespace {

constexpr double kTwoPi = 2.0 * std::numbers::pi;
constexpr int kGridAxes = 3;
constexpr Index kChecks = 20000;
/// With fewer draws for each template, the choice follows their luck and the bank grows.
constexpr Index kDrawsPerTemplate = 30;
constexpr Index kSmallBank = 1000;
/// The looser limit on the variance of the phase over the usual one, and the share of the orbits
/// that must be within it.
constexpr double kLooseVariance = 3.0;
constexpr double kLooseCoverage = 0.99;

double widest_radius_s(const OrbitRange& range, double rate_rad_s) {
  return range.companion_msun *
         std::cbrt(kSolarMass_s /
                   std::pow((OrbitRange::kPulsar_msun + range.companion_msun) * rate_rad_s, 2));
}

class OrbitSampler {
 public:
  OrbitSampler(const OrbitRange& range, double duration_s)
      : range_(range), duration_s_(duration_s) {}

  /// The values are rounded to floats, so that no maths library's last digit changes a bank.
  OrbitTemplate draw() {
    const auto rounded = [](double value) { return double{static_cast<float>(value)}; };
    const double rate_rad_s = rounded(
        std::lerp(kTwoPi / range_.longest_for(duration_s_), kTwoPi / range_.shortest_s, uniform()));
    const double radius_s = rounded(uniform() * widest_radius_s(range_, rate_rad_s));
    return {rate_rad_s, radius_s, rounded(kTwoPi * uniform())};
  }
  DelayShape shape(const OrbitTemplate& one) const { return shape_of(one.orbit(), duration_s_); }

 private:
  double uniform() { return std::ldexp(static_cast<double>(random_() >> 11), -53); }

  OrbitRange range_;
  double duration_s_;
  std::mt19937_64 random_{1};
};

/// The orbits that no template covers yet, in cubes as wide as a template reaches.
class Uncovered {
 public:
  explicit Uncovered(double reach_s) : reach_s_(reach_s) {}

  void add(const DelayShape& shape) {
    cells_[cell_of(shape, reach_s_, kGridAxes)].push_back(shape);
    ++size_;
  }

  Index size() const { return size_; }

  /// The same orbits, for templates that reach this many times as far.
  Uncovered widened(double factor) const {
    Uncovered wide(factor * reach_s_);
    for (const auto& [cell, shapes] : cells_) {
      for (const DelayShape& shape : shapes) {
        wide.add(shape);
      }
    }
    return wide;
  }

  Index count_near(const DelayShape& centre) {
    return sum_over_cells(centre, [](auto& shapes, const auto& is_near) {
      return std::ranges::count_if(shapes, is_near);
    });
  }
  void remove_near(const DelayShape& centre) {
    size_ -= sum_over_cells(centre, [](auto& shapes, const auto& is_near) {
      return static_cast<Index>(std::erase_if(shapes, is_near));
    });
  }

 private:
  template <class Count>
  Index sum_over_cells(const DelayShape& centre, const Count& count) {
    const auto is_near = [&](const DelayShape& shape) {
      return squared_distance(shape, centre) <= reach_s_ * reach_s_;
    };
    Index sum = 0;
    for (int i = 0; i < 27; ++i) {
      const auto found =
          cells_.find(cell_of(centre, reach_s_, kGridAxes, {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1}));
      sum += found != cells_.end() ? count(found->second, is_near) : 0;
    }
    return sum;
  }

  double reach_s_;
  Index size_ = 0;
  std::unordered_map<std::uint64_t, std::vector<DelayShape>> cells_;
};

/// The orbits that choose the templates, and those that check them.
struct Remaining {
  Uncovered voters;
  Uncovered checks;

  void remove_near(const DelayShape& centre) {
    voters.remove_near(centre);
    checks.remove_near(centre);
  }
};

class Cover {
 public:
  Cover(OrbitSampler sampler, double reach_s, Index draws)
      : left_{Uncovered(reach_s), Uncovered(reach_s)}, room_(draws / kDrawsPerTemplate) {
    for (Index i = 0; i < kChecks; ++i) {
      left_.checks.add(sampler.shape(sampler.draw()));
    }
    // Orbits that are much closer than the reach are equally good, so only one is on offer.
    std::unordered_set<std::uint64_t> offered;
    for (Index i = 0; i < draws; ++i) {
      const OrbitTemplate one = sampler.draw();
      const DelayShape shape = sampler.shape(one);
      left_.voters.add(shape);
      if (offered.insert(cell_of(shape, reach_s / 3.0, kGridAxes + 1)).second) {
        offers_.push_back({one, shape});
      }
    }
  }

  /// Returns nothing if the draws are too few.
  std::vector<OrbitTemplate> choose(double coverage) && {
    constexpr double kLeftForLast = 0.04;
    if (!extend(left_, coverage - kLeftForLast)) {
      return {};
    }
    const double factor = std::sqrt(kLooseVariance);
    Remaining far{left_.voters.widened(factor), left_.checks.widened(factor)};
    if (!extend(far, kLooseCoverage) || !extend(left_, coverage)) {
      return {};
    }
    std::vector<OrbitTemplate> bank(chosen_.size());
    std::ranges::transform(chosen_, bank.begin(), &Offer::orbit);
    return bank;
  }

 private:
  struct Offer {
    OrbitTemplate orbit;
    DelayShape shape;
  };

  bool extend(Remaining& left, double coverage) {
    for (const Offer& one : chosen_) {
      left.remove_near(one.shape);
    }
    // An offer's gain can only fall, so it is counted again only when it comes to the top.
    std::priority_queue<std::pair<Index, std::size_t>> gains;
    for (std::size_t i = 0; i < offers_.size(); ++i) {
      gains.emplace(left.voters.count_near(offers_[i].shape), i);
    }
    const double margin = 3.0 * std::sqrt(coverage * (1.0 - coverage) / kChecks);
    while (static_cast<double>(left.checks.size()) > (1.0 - coverage - margin) * kChecks) {
      if (gains.empty() || std::ssize(chosen_) == room_) {
        return false;
      }
      const std::size_t best = gains.top().second;
      gains.pop();
      const Offer& offer = offers_[best];
      if (const Index gain = left.voters.count_near(offer.shape);
          !gains.empty() && gain < gains.top().first) {
        gains.emplace(gain, best);
      } else if (gain > 0) {
        left.remove_near(offer.shape);
        chosen_.push_back(offer);
      }
    }
    return true;
  }

  Remaining left_;
  Index room_;
  std::vector<Offer> offers_;
  std::vector<Offer> chosen_;
};

/// Begins with draws enough for `expected` templates. Returns nothing if it needs over `most`.
std::vector<OrbitTemplate> cover_within(const OrbitSampler& sampler, double reach_s,
                                        double coverage, Index expected, Index most) {
  for (Index room = std::clamp(2 * expected, kSmallBank, most);; room = std::min(2 * room, most)) {
    std::vector<OrbitTemplate> bank =
        Cover(sampler, reach_s, room * kDrawsPerTemplate).choose(coverage);
    if (!bank.empty() || room == most) {
      return bank;
    }
  }
}

void check(const OrbitRange& range, double duration_s) {
  if (range.shortest_s < 0.5 * duration_s) {
    throw UsageError(fmt::format(
        "an orbit of {:g} s is under half of the {:.0f} s searched; search a shorter stretch",
        range.shortest_s, duration_s));
  }
  if (range.longest_for(duration_s) < range.shortest_s) {
    throw UsageError("the longest orbit is shorter than the shortest");
  }
  const double rate_rad_s = kTwoPi / range.shortest_s;
  if (rate_rad_s * widest_radius_s(range, rate_rad_s) > kMaxTemplateSpeed) {
    throw UsageError(
        fmt::format("such orbits reach over {:g} of the speed of light; choose a "
                    "longer orbit or a lighter companion",
                    kMaxTemplateSpeed));
  }
}

}  // namespace

double OrbitRange::longest_for(double duration_s) const {
  return longest_s.value_or(std::max(10.0 * duration_s, 2.0 * shortest_s));
}

std::vector<OrbitTemplate> design_bank(const OrbitRange& range, double duration_s) {
  check(range, duration_s);
  // A phase error of variance v leaves exp(-v) of the power.
  const double reach_s = std::sqrt(-std::log1p(-range.mismatch)) * range.spin_s / kTwoPi;
  const OrbitSampler sampler(range, duration_s);
  const auto design = [&](int doublings, double expected, Index most) {
    return cover_within(sampler, std::ldexp(reach_s, doublings), range.coverage,
                        std::llround(expected), most);
  };
  // A large bank is slow to design. Coarser ones come first, and their growth foretells its size.
  int doublings = 0;
  std::vector<OrbitTemplate> bank;
  while ((bank = design(doublings, 0.0, kSmallBank)).empty()) {
    ++doublings;
  }
  std::size_t coarser = doublings > 0 ? design(doublings + 1, 0.0, kSmallBank).size() : 0;
  while (doublings > 0 && !bank.empty()) {
    const auto size = static_cast<double>(bank.size());
    const double growth = size / static_cast<double>(std::exchange(coarser, bank.size()));
    if (size * std::pow(growth, doublings) > kMaxDesignedTemplates) {
      break;
    }
    bank = design(--doublings, size * growth, kMaxDesignedTemplates);
  }
  if (doublings == 0 && !bank.empty()) {
    return bank;
  }
  throw UsageError(
      fmt::format("these orbits need over {} templates; choose a longer orbit, a "
                  "lighter companion, a slower spin or a shorter stretch",
                  kMaxDesignedTemplates));
}

}  // namespace stretto
