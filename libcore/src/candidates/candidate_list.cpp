#include "stretto/candidates/candidate_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "stretto/base/error.hpp"

namespace stretto {
namespace {

/// More than the rounding of any file's coordinates, and less than the spacing of any beams.
constexpr double kSamePosition_deg = 0.5 / 3600.0;
/// Segments of one observation lie closer than this, and scans on successive days further apart.
constexpr double kMaxObservationGap_s = 0.5 * kSecondsPerDay;

/// A source's name in lower case, with only its visible ASCII characters. Empty if it is unknown.
std::string plain_name(const std::string& source) {
  std::string name;
  for (const unsigned char c : source) {
    if (c < 0x80 && std::isgraph(c) != 0) {
      name += static_cast<char>(std::tolower(c));
    }
  }
  return name == "unknown" || name == "unset" ? "" : name;
}

[[noreturn]] void refuse(const SearchedSeries& a, const SearchedSeries& b,
                         const std::string& cause) {
  throw InputError(fmt::format("{} and {} are not of one observation: {}; sift each on its own",
                               a.file, b.file, cause));
}

void check_sources(std::span<const SearchedSeries> searches) {
  const SearchedSeries* named = nullptr;
  const SearchedSeries* placed = nullptr;
  for (const SearchedSeries& series : searches) {
    if (const std::string name = plain_name(series.source); !name.empty()) {
      named = named != nullptr ? named : &series;
      if (name != plain_name(named->source)) {
        refuse(*named, series,
               fmt::format("their sources are '{}' and '{}'", named->source, series.source));
      }
    }
    if (series.position && series.position->is_set()) {
      placed = placed != nullptr ? placed : &series;
      if (const double apart_deg = separation_deg(*placed->position, *series.position);
          apart_deg > kSamePosition_deg) {
        refuse(*placed, series, fmt::format("they point {:.3g} degrees apart", apart_deg));
      }
    }
  }
}

void check_times(std::span<const SearchedSeries> searches) {
  std::vector<const SearchedSeries*> dated;
  for (const SearchedSeries& series : searches) {
    if (series.stretch.epoch) {
      dated.push_back(&series);
    }
  }
  std::ranges::sort(dated, {},
                    [](const SearchedSeries* one) { return one->stretch.epoch->days(); });
  // `latest` is the series that ends last so far.
  const SearchedSeries* latest = dated.empty() ? nullptr : dated.front();
  for (const SearchedSeries* series : dated) {
    const double gap_s =
        series->stretch.epoch->seconds_since(*latest->stretch.epoch) - latest->stretch.end_s;
    if (gap_s > kMaxObservationGap_s) {
      refuse(*latest, *series, fmt::format("they lie {:.1f} days apart", gap_s / kSecondsPerDay));
    }
    if (gap_s + series->stretch.end_s > 0.0) {
      latest = series;
    }
  }
}

}  // namespace

void CandidateList::add(SearchedSeries series, std::vector<Candidate> found) {
  Index number = 0;
  for (Candidate& candidate : found) {
    candidate.id = {series.file, ++number};
    candidate.dm = series.dm;
    candidate.sweep_s_per_dm = series.sweep_s_per_dm;
    candidate.sample_time_s = series.sample_time_s;
    candidate.stretch.epoch = series.stretch.epoch;
    candidate.stretch.barycentric = series.stretch.barycentric;
    all.push_back(std::move(candidate));
  }
  series.candidates = number;
  searches.push_back(std::move(series));
}

std::vector<std::reference_wrapper<const Candidate>> CandidateList::kept() const {
  std::vector<std::reference_wrapper<const Candidate>> ranked;
  ranked.reserve(ranking.size());
  for (const Index index : ranking) {
    ranked.emplace_back(all[index]);
  }
  return ranked;
}

std::vector<std::reference_wrapper<const Candidate>> CandidateList::set_aside() const {
  std::vector<std::reference_wrapper<const Candidate>> signals;
  for (const Candidate& candidate : all) {
    if (const Verdict verdict = candidate.verdict;
        verdict == Verdict::harmonic || verdict == Verdict::low_dm ||
        verdict == Verdict::interference || verdict == Verdict::unconfirmed) {
      signals.emplace_back(candidate);
    }
  }
  std::ranges::sort(signals, is_stronger, [](const Candidate& one) { return &one; });
  return signals;
}

std::map<Verdict, Index> CandidateList::rejection_counts() const {
  std::map<Verdict, Index> counts;
  for (const Candidate& candidate : all) {
    ++counts[candidate.verdict];
  }
  counts.erase(Verdict::kept);
  return counts;
}

std::vector<double> CandidateList::trial_dms() const {
  std::vector<double> dms(searches.size());
  std::ranges::transform(searches, dms.begin(), &SearchedSeries::dm);
  std::ranges::sort(dms);
  dms.erase(std::unique(dms.begin(), dms.end()), dms.end());
  return dms;
}

void check_one_observation(std::span<const SearchedSeries> searches) {
  check_sources(searches);
  check_times(searches);
}

}  // namespace stretto
