#include "psrdiff/wording.hpp"

#include <fmt/format.h>

#include <cmath>

namespace stretto {
namespace {

using Kind = Discrepancy::Kind;

constexpr Index kMaxLines = 10;

std::string describe(const SampleComparison::Difference& difference, Domain domain) {
  const Index position = difference.position;
  const std::string where =
      domain == Domain::time ? fmt::format("sample {}", position)
                             : fmt::format("the {} part of bin {}",
                                           position % 2 == 0 ? "real" : "imaginary", position / 2);
  return fmt::format("{}: {} in A, {} in B", where, difference.a, difference.b);
}

std::string describe(char side, std::span<const ListEntry> entries, Index index) {
  const ListEntry& entry = entries[index];
  const FourierCandidate& candidate = entry.candidate;
  std::string text =
      fmt::format("{}:{} (r {:.3f}, z {:.2f}", side, index + 1, candidate.r, candidate.z);
  if (candidate.w != 0.0) {
    text += fmt::format(", w {:.1f}", candidate.w);
  }
  text += fmt::format(", numharm {}", candidate.harmonics);
  if (!std::isnan(candidate.sigma)) {
    text += fmt::format(", sigma {:.2f}", candidate.sigma);
  }
  if (entry.hits > 0) {
    text += fmt::format(", DM {:.2f}, hits {}", entry.dm, entry.hits);
  }
  return text + ")";
}

const char* label_of(Kind kind) {
  switch (kind) {
    case Kind::sigma:
      return "sigma differs";
    case Kind::inexact:
      return "not identical";
    case Kind::at_threshold:
      return "allowed, at the threshold";
    case Kind::tie:
      return "allowed, a tie";
    case Kind::displaced:
      return "allowed, a harmonic of one that moved";
    case Kind::unmatched:
      break;
  }
  return "only in one";
}

}  // namespace

std::string describe(const SampleComparison& comparison, Domain domain, Standard standard) {
  if (comparison.differing() == 0) {
    return fmt::format("  all {} values are identical\n", comparison.values());
  }
  std::string limit = fmt::format("the limit is {:g}", comparison.tolerance());
  if (standard == Standard::identical || comparison.integers_differ()) {
    limit = standard == Standard::identical ? "none is allowed" : "integer samples must be equal";
  }
  return fmt::format(
      "  {} of {} values differ; the relative L2 error is {:.3g}, and {}\n"
      "  first at {}\n"
      "  most at {}\n",
      comparison.differing(), comparison.values(), comparison.relative_error(standard), limit,
      describe(comparison.first(), domain), describe(comparison.largest(), domain));
}

std::string describe(const ListComparison& comparison, std::span<const ListEntry> a,
                     std::span<const ListEntry> b, bool verbose) {
  std::string text;
  Index breaking = 0;
  for (const Discrepancy& discrepancy : comparison.discrepancies) {
    breaking += discrepancy.breaks_standard() ? 1 : 0;
    if (verbose || (discrepancy.breaks_standard() && breaking <= kMaxLines)) {
      text += fmt::format("  {}: {}{}{}\n", label_of(discrepancy.kind),
                          discrepancy.a ? describe('A', a, *discrepancy.a) : "",
                          discrepancy.a && discrepancy.b ? " and " : "",
                          discrepancy.b ? describe('B', b, *discrepancy.b) : "");
    }
  }
  if (!verbose && breaking > kMaxLines) {
    text += fmt::format("  and {} more, which --verbose lists\n", breaking - kMaxLines);
  }
  return text;
}

std::string describe(const Agreement& agreement, Standard standard) {
  std::string text = fmt::format("  candidates paired: {}", agreement.pairs);
  if (agreement.pairs > 0) {
    text += fmt::format("; they differ by at most {:.3g} in r, {:.3g} in z",
                        agreement.largest_r_difference, agreement.largest_z_difference);
  }
  if (agreement.gains > 0) {
    text += fmt::format(", {:.3g} or {:.2f}% in sigma; B's sigma is {:+.2f}% on average",
                        agreement.largest_sigma_difference, 100.0 * agreement.largest_gain,
                        100.0 * agreement.mean_gain());
  }
  text += '\n';
  if (agreement.has_too_many_ties()) {
    text += fmt::format("  {} have moved by a grid step, too many for ties\n", agreement.ties);
  }
  if (standard == Standard::against_presto && agreement.is_lower_on_average()) {
    text += "  B's sigma is lower on average, by over 0.1%\n";
  }
  return text;
}

}  // namespace stretto
