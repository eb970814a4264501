#include "candidates/grouping.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "candidates/source_lines.hpp"
#include "stretto/candidates/sifting.hpp"

namespace stretto {
namespace {

/// The weaker sources of a longer list are noise, which explains nothing.
constexpr std::size_t kMaxExplaining = 256;

/// If the sources together explain a signal, returns the one that explains most.
std::optional<std::size_t> find_owner(std::span<const SourceLines> sources, const Candidate& signal,
                                      const std::vector<SpectralLine>& lines) {
  std::vector<double> total(lines.size());
  std::optional<std::size_t> owner;
  double most = 0.0;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (sources[i].keeps_step_with(signal)) {
      return i;
    }
    const std::vector<double> reach = sources[i].reach(signal, lines);
    std::ranges::transform(total, reach, total.begin(),
                           [](double a, double b) { return std::max(a, b); });
    if (const double power = explained_power(lines, reach); power > most) {
      owner = i;
      most = power;
    }
  }
  return is_explained(lines, total, least_share_of(signal)) ? owner : std::nullopt;
}

/// Folds of several candidates can settle on one source. Its row belongs to the one that the search
/// found strongest.
bool stands_better(const Candidate& member, const Candidate& first) {
  constexpr double kSameFold = 0.9;
  return member.evidence && first.evidence && member.verdict == first.verdict &&
         member.evidence->snr > kSameFold * first.evidence->snr &&
         std::abs(member.best_phase().mean.freq_hz - first.best_phase().mean.freq_hz) *
                 first.stretch.duration_s() <
             0.5 &&
         is_stronger(&member, &first);
}

}  // namespace

std::vector<std::vector<Candidate*>> group_by_source(std::span<Candidate* const> signals) {
  std::vector<SourceLines> sources;
  std::vector<std::vector<Candidate*>> groups;  // [source]
  for (Candidate* signal : signals) {
    const std::vector<SpectralLine> lines = lines_of(*signal);
    if (const std::optional<std::size_t> owner = find_owner(sources, *signal, lines)) {
      sources[*owner].learn_from(*signal, lines);
      std::vector<Candidate*>& group = groups[*owner];
      group.push_back(signal);
      if (stands_better(*signal, *group.front())) {
        std::swap(group.front(), group.back());
      }
    } else if (sources.size() < kMaxExplaining && signal->verdict != Verdict::unconfirmed) {
      sources.emplace_back(*signal);
      groups.push_back({signal});
    }
  }
  return groups;
}

}  // namespace stretto
