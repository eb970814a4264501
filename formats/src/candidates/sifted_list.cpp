#include "stretto/formats/candidates/sifted_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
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

void append_row(std::string& text, const SiftRecord& record, const SiftedCandidate& sifted) {
  const Candidate& candidate = record.original(sifted);
  const auto out = std::back_inserter(text);
  fmt::format_to(out,
                 "{:<65}   {:7.2f}  {:6.2f}  {:6.2f}    {:2}     {:7.1f}  {:7.1f}  {:12.6f}  "
                 "{:10.2f}  {:8.2f}  ({})\n",
                 record.name_of(sifted), sifted.dm, sifted.snr, sifted.sigma, candidate.harmonics,
                 sifted.power, candidate.coherent_power, 1000.0 / sifted.frequency_hz, candidate.r,
                 candidate.z, sifted.hits.size());
  if (sifted.hits.size() == 1) {
    return;
  }
  for (const Index place : record.result.hits_of(sifted)) {
    const SiftedCandidate& hit = record.result.all[place];
    fmt::format_to(out, "  DM={:6.2f} SNR={:5.2f} Sigma={:5.2f}   ", hit.dm, hit.snr, hit.sigma);
    text.append(static_cast<std::size_t>(std::min(hit.sigma / 3.0, kMaxStars)), '*');
    text += '\n';
  }
}

/// The name may hold spaces, so the numbers are counted from the right.
SiftedRow read_row(const LineCursor& cursor) {
  if (cursor.words().size() <= kNumbersPerRow) {
    cursor.fail("the row has too few columns");
  }
  const std::size_t first = cursor.words().size() - kNumbersPerRow;
  SiftedRow row;
  row.dm = cursor.number(first, "the DM");
  row.snr = cursor.number(first + 1, "the SNR");
  row.candidate.sigma = cursor.number(first + 2, "sigma");
  row.candidate.harmonics =
      static_cast<int>(cursor.integer(first + 3, "the number of harmonics", kHarmonicCounts));
  row.candidate.power = cursor.number(first + 4, "the summed power");
  row.candidate.coherent_power = cursor.number(first + 5, "the coherent power");
  row.period_s = 1e-3 * cursor.number(first + 6, "the period");
  row.candidate.r = cursor.number(first + 7, "r");
  row.candidate.z = cursor.number(first + 8, "z");
  const std::string_view hits = cursor.words().back();
  const bool in_brackets = hits.size() > 2 && hits.front() == '(' && hits.back() == ')';
  row.hits = in_brackets ? parse_integer(hits.substr(1, hits.size() - 2)).value_or(0) : 0;
  if (row.hits < 1) {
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

const CandidateNotes& SiftRecord::notes_at(std::size_t position) const {
  static const CandidateNotes none;
  return notes.empty() ? none : notes[position];
}

std::string SiftRecord::name_of(const SiftedCandidate& sifted) const {
  return fmt::format("{}:{}", printable(files[sifted.series].filename().native()), sifted.rank + 1);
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
    case Verdict::kept:
      break;
  }
  return "kept";
}

std::string format_sifted_list(const SiftRecord& record) {
  std::string text(kTitles);
  for (std::size_t i = 0; i < record.result.kept.size(); ++i) {
    append_row(text, record, record.result.all[record.result.kept[i]]);
    if (const auto& known = record.notes_at(i).known) {
      text += fmt::format("{}{}\n", kKnownPrefix, describe(*known));
    }
  }
  return text;
}

std::string summarise(const SiftResult& result) {
  std::map<Verdict, Index> counts;
  for (const SiftedCandidate& sifted : result.all) {
    ++counts[sifted.verdict];
  }
  counts.erase(Verdict::kept);
  std::string text =
      fmt::format("kept {} of {} from {} DM{}", result.kept.size(), result.all.size(),
                  result.trial_dms.size(), result.trial_dms.size() == 1 ? "" : "s");
  const char* separator = "; rejected:";
  for (const auto& [verdict, count] : counts) {
    text += fmt::format("{} {} {}", std::exchange(separator, ","), name_of(verdict), count);
  }
  return text;
}

bool is_sifted_list(std::string_view text) {
  return text.find(kFirstTitle) != std::string_view::npos;
}

std::vector<SiftedRow> parse_sifted_list(std::string_view text, const Path& origin) {
  LineCursor cursor(text, origin);
  for (; !is_sifted_list(cursor.line()); cursor.advance()) {
    if (cursor.at_end()) {
      throw InputError(origin, "is not a sifted list: it lacks the line of titles");
    }
  }
  std::vector<SiftedRow> rows;
  for (cursor.advance(); !cursor.at_end(); cursor.advance()) {
    if (!cursor.line().starts_with("  DM=") && !cursor.line().starts_with(kKnownPrefix)) {
      rows.push_back(read_row(cursor));
    }
  }
  return rows;
}

}  // namespace stretto
