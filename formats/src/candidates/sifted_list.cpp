#include "stretto/formats/candidates/sifted_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/line_cursor.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/base/error.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr std::string_view kTitles =
    "#                           file:candnum                               DM   "
    "  SNR    sigma   numharm    ipow     cpow      P(ms)          r         z     numhits \n";
constexpr std::string_view kFirstTitle = "file:candnum";
constexpr std::string_view kKnownPrefix = "  Known: ";
constexpr std::size_t kNumbersPerRow = 10;
constexpr double kMaxStars = 1000.0;
constexpr Range kHarmonicCounts = {1, kMaxHarmonics + 1};

void append_row(std::string& text, const Candidate& candidate) {
  const FourierCandidate fourier = at_best_phase(candidate);
  const Scores& scores = candidate.scores;
  const auto out = std::back_inserter(text);
  fmt::format_to(out,
                 "{:<65}   {:7.2f}  {:6.2f}  {:6.2f}    {:2}     {:7.1f}  {:7.1f}  {:12.6f}  "
                 "{:10.2f}  {:8.2f}  ({})\n",
                 name_of(candidate.id), candidate.best_dm(), scores.snr, scores.single_trial_sigma,
                 fourier.harmonics, scores.power, fourier.coherent_power,
                 1000.0 / candidate.best_phase().mean.freq_hz, fourier.r, fourier.z, scores.hits);
  if (scores.hits == 1) {
    return;
  }
  for (const Hit& hit : candidate.hits) {
    fmt::format_to(out, "  DM={:6.2f} SNR={:5.2f} Sigma={:5.2f}   ", hit.dm, hit.snr,
                   hit.single_trial_sigma);
    text.append(static_cast<std::size_t>(std::min(hit.single_trial_sigma / 3.0, kMaxStars)), '*');
    text += '\n';
  }
}

/// The name is all that stands before `numbers`, which points into `line`.
CandidateId read_id(std::string_view line, std::string_view numbers) {
  const std::string_view name = trim(line.substr(0, numbers.data() - line.data()));
  const std::size_t colon = name.rfind(':');
  return {std::string(name.substr(0, colon)), parse_integer(name.substr(colon + 1)).value_or(0)};
}

/// The name may hold spaces, so the numbers are counted from the right.
Candidate read_row(const LineCursor& cursor) {
  if (cursor.words().size() <= kNumbersPerRow) {
    cursor.fail("the row has too few columns");
  }
  const std::size_t first = cursor.words().size() - kNumbersPerRow;
  FourierCandidate fourier;
  fourier.harmonics =
      static_cast<int>(cursor.integer(first + 3, "the number of harmonics", kHarmonicCounts));
  fourier.coherent_power = cursor.number(first + 5, "the coherent power");
  fourier.r = cursor.number(first + 7, "r");
  fourier.z = cursor.number(first + 8, "z");
  const double period_s = 1e-3 * cursor.number(first + 6, "the period");
  Candidate row = to_candidate(fourier, period_s * fourier.r);
  row.id = read_id(cursor.line(), cursor.words()[first]);
  row.dm = cursor.number(first, "the DM");
  row.scores.snr = cursor.number(first + 1, "the SNR");
  row.scores.single_trial_sigma = cursor.number(first + 2, "sigma");
  row.scores.power = cursor.number(first + 4, "the summed power");
  const std::string_view hits = cursor.words().back();
  const bool in_brackets = hits.size() > 2 && hits.front() == '(' && hits.back() == ')';
  row.scores.hits = in_brackets ? parse_integer(hits.substr(1, hits.size() - 2)).value_or(0) : 0;
  if (row.scores.hits < 1) {
    cursor.fail("the row does not end in its number of hits");
  }
  return row;
}

}  // namespace

std::string describe(const KnownMatch& match) {
  if (match.denominator > 1) {
    return fmt::format("{} (frequency x {}/{})", match.name, match.numerator, match.denominator);
  }
  return match.numerator > 1 ? fmt::format("{} (frequency x {})", match.name, match.numerator)
                             : match.name;
}

std::string name_of(const CandidateId& id) {
  return fmt::format("{}:{}", printable(Path(id.file).filename().native()), id.number);
}

std::string_view name_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::long_period:
      return "long_period";
    case Verdict::short_period:
      return "short_period";
    case Verdict::known_birdie:
      return "known_birdie";
    case Verdict::low_sigma:
      return "low_sigma";
    case Verdict::weak_harmonics:
      return "weak_harmonics";
    case Verdict::rogue_harmonic:
      return "rogue_harmonic";
    case Verdict::duplicate:
      return "duplicate";
    case Verdict::noise:
      return "noise";
    case Verdict::few_dms:
      return "few_dms";
    case Verdict::low_dm:
      return "low_dm";
    case Verdict::dm_gaps:
      return "dm_gaps";
    case Verdict::harmonic:
      return "harmonic";
    case Verdict::interference:
      return "interference";
    case Verdict::unconfirmed:
      return "unconfirmed";
    case Verdict::kept:
      break;
  }
  return "kept";
}

std::string format_sifted_list(const CandidateList& list) {
  std::string text(kTitles);
  for (const Candidate& candidate : list.kept()) {
    append_row(text, candidate);
    if (candidate.known) {
      text += fmt::format("{}{}\n", kKnownPrefix, describe(*candidate.known));
    }
  }
  return text;
}

std::string summarise(const CandidateList& list) {
  const std::size_t dms = list.trial_dms().size();
  std::string text = fmt::format("kept {} of {} from {} DM{}", list.ranking.size(), list.all.size(),
                                 dms, dms == 1 ? "" : "s");
  const char* separator = "; rejected:";
  for (const auto& [verdict, count] : list.rejection_counts()) {
    text += fmt::format("{} {} {}", std::exchange(separator, ","), name_of(verdict), count);
  }
  return text;
}

bool is_sifted_list(std::string_view text) {
  return text.find(kFirstTitle) != std::string_view::npos;
}

std::vector<Candidate> parse_sifted_list(std::string_view text, const Path& origin) {
  LineCursor cursor(text, origin);
  for (; !is_sifted_list(cursor.line()); cursor.advance()) {
    if (cursor.at_end()) {
      throw InputError(origin, "is not a sifted list: it lacks the line of titles");
    }
  }
  std::vector<Candidate> rows;
  for (cursor.advance(); !cursor.at_end(); cursor.advance()) {
    if (!cursor.line().starts_with("  DM=") && !cursor.line().starts_with(kKnownPrefix)) {
      rows.push_back(read_row(cursor));
    }
  }
  return rows;
}

FourierCandidate at_best_phase(const Candidate& candidate) {
  FourierCandidate fourier = candidate.fourier();
  if (candidate.evidence) {
    const Spin& mean = candidate.evidence->phase.mean;
    const double duration_s = candidate.stretch.duration_s();
    fourier.r = mean.freq_hz * duration_s;
    fourier.z = mean.fdot_hz_s * duration_s * duration_s;
    fourier.w = mean.fddot_hz_s2 * duration_s * duration_s * duration_s;
  }
  return fourier;
}

FourierCandidate as_listed(const Candidate& candidate) {
  FourierCandidate listed = candidate.fourier();
  listed.sigma = candidate.scores.single_trial_sigma;
  listed.power = candidate.scores.power;
  return listed;
}

}  // namespace stretto
