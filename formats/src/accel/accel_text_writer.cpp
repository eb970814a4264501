#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <numbers>

#include "base/table_field.hpp"
#include "stretto/base/significance.hpp"
#include "stretto/formats/accel/accel_text.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

struct Column {
  int width;
  std::string_view upper_title;
  std::string_view lower_title;
  bool is_of_jerk = false;
};

constexpr int kGap = 2;
constexpr Column kNotes = {20, "", "Notes"};
constexpr std::size_t kBytesPerRow = 176;

constexpr std::array<Column, 12> kCandidateColumns = {{{4, "", "Cand"},
                                                       {5, "", "Sigma"},
                                                       {6, "Summed", "Power"},
                                                       {8, "Coherent", "Power"},
                                                       {4, "Num", "Harm"},
                                                       {16, "Period", "(ms)"},
                                                       {15, "Frequency", "(Hz)"},
                                                       {15, "FFT 'r'", "(bin)"},
                                                       {15, "Freq Deriv", "(Hz/s)"},
                                                       {11, "FFT 'z'", "(bins)"},
                                                       {11, "FFT 'w'", "(bins)", true},
                                                       {15, "Accel", "(m/s^2)"}}};

constexpr std::array<Column, 14> kHarmonicColumns = {{{5, "", "Cand"},
                                                      {4, "", "Harm"},
                                                      {5, "", "Sigma"},
                                                      {15, "Power /", "Loc Pow"},
                                                      {11, "Raw", "Power"},
                                                      {18, "FFT 'r'", "(bin)"},
                                                      {13, "Pred 'r'", "(bin)"},
                                                      {12, "FFT 'z'", "(bins)"},
                                                      {9, "Pred 'z'", "(bins)"},
                                                      {12, "FFT 'w'", "(bins)", true},
                                                      {9, "Pred 'w'", "(bins)", true},
                                                      {12, "Phase", "(rad)"},
                                                      {10, "Centroid", "(0-1)"},
                                                      {10, "Purity", "<p> = 1"}}};

void append_centred(std::string& text, std::string_view field, int width) {
  const std::size_t room = std::max(width - static_cast<int>(field.size()), 0);
  const std::size_t start = text.size();
  text.append(field.size() + room + kGap, ' ');
  field.copy(&text[start + room / 2], field.size());
}

void append_titles(std::string& text, std::span<const Column> columns, bool jerk) {
  const std::size_t start = text.size();
  for (const auto title : {&Column::upper_title, &Column::lower_title}) {
    for (const Column& column : columns) {
      if (jerk || !column.is_of_jerk) {
        append_centred(text, column.*title, column.width);
      }
    }
    append_centred(text, kNotes.*title, kNotes.width);
    text.resize(text.size() - kGap);
    text += '\n';
  }
  text.append((text.size() - start) / 2 - 1, '-');
  text += '\n';
}

/// Fills one row of a table, from the left. Without `jerk` it skips the fields for w.
class Row {
 public:
  Row(std::string& text, std::span<const Column> columns, bool jerk)
      : text_(text), column_(columns.begin()), jerk_(jerk) {}

  void add(std::string_view field) {
    if (jerk_ || !column_->is_of_jerk) {
      append_centred(text_, field, column_->width);
    }
    ++column_;
  }
  void add(const Field& field) { add(field.text()); }
  void end(std::string_view note = {}) { text_.append(note).append("  \n"); }

 private:
  std::string& text_;
  std::span<const Column>::iterator column_;
  bool jerk_;
};

/// The error of a harmonic's w, analogous to HarmonicFit::z_error().
double w_error(const HarmonicFit& fit) {
  return 6.0 * std::sqrt(105.0 / fit.power) /
         (std::numbers::pi * fit.purity * fit.purity * fit.purity);
}

void append_candidate(std::string& text, const FourierCandidate& candidate, Index number,
                      double duration_s, bool jerk) {
  const double r = candidate.r;
  const double period_ms = 1000.0 * duration_s / r;
  const double hz_s_per_z = 1.0 / (duration_s * duration_s);
  const double m_s2_per_z = kSpeedOfLight_m_s / (r * duration_s);
  Row row(text, kCandidateColumns, jerk);
  row.add(Field::count(number));
  row.add(Field::fixed(candidate.sigma, 2));
  row.add(Field::fixed(candidate.power, 2));
  row.add(Field::fixed(candidate.coherent_power, 2));
  row.add(Field::fixed(candidate.harmonics, 0));
  row.add(Field::with_error(period_ms, period_ms * candidate.r_error() / r, 1));
  row.add(Field::with_error(r / duration_s, candidate.r_error() / duration_s, 1));
  row.add(Field::with_error(r, candidate.r_error(), 2));
  row.add(Field::with_error(candidate.z * hz_s_per_z, candidate.z_error() * hz_s_per_z, 1));
  row.add(Field::with_error(candidate.z, candidate.z_error(), 2));
  row.add(Field::with_error(candidate.w, candidate.w_error(), 2));
  row.add(Field::with_error(candidate.z * m_s2_per_z, candidate.z_error() * m_s2_per_z, 2));
  row.end(candidate.is_coherent()
              ? fmt::format("S/N {:.2f} duty {:.3g}", candidate.snr, candidate.duty_cycle)
              : "");
}

void append_harmonics(std::string& text, const FourierCandidate& candidate, Index number,
                      bool jerk) {
  require(std::ssize(candidate.fits) == candidate.harmonics,
          "an ACCEL file holds refined candidates");
  for (int k = 1; k <= candidate.harmonics; ++k) {
    const HarmonicFit& fit = candidate.fits[k - 1];
    Row row(text, kHarmonicColumns, jerk);
    // One leading space is how readers tell the first row of a candidate.
    row.add(k == 1 ? std::string(" ").append(Field::count(number).text()) : std::string());
    row.add(Field::count(k));
    row.add(Field::fixed(sigma_of_power(fit.power, 1, 1.0), 2));
    row.add(Field::with_error(fit.power, fit.power_error(), 2));
    row.add(Field::three_figures(fit.raw_power));
    row.add(Field::with_error(fit.r, fit.r_error(), 2));
    row.add(Field::fixed(k * candidate.r, 2));
    row.add(Field::with_error(fit.z, fit.z_error(), 2));
    row.add(Field::fixed(k * candidate.z, 2));
    row.add(Field::with_error(fit.w, w_error(fit), 2));
    row.add(Field::fixed(k * candidate.w, 2));
    row.add(Field::with_error(fit.phase_rad, fit.phase_error_rad(), 2));
    row.add(Field::with_error(fit.centroid, fit.centroid_error(), 2));
    row.add(Field::with_error(fit.purity, fit.purity_error(), 2));
    row.end();
  }
}

/// Readers take a line with a digit in its first two columns for a row, so such a note is indented.
void append_inf(std::string& text, std::string_view inf_text) {
  for (const std::string_view line : split_lines(inf_text)) {
    const std::string_view start = line.substr(line.starts_with(' ') ? 1 : 0);
    if (!start.empty() && std::isdigit(static_cast<unsigned char>(start.front())) != 0) {
      text += "    ";
    }
    text += line;
    text += '\n';
  }
}

void append_left(std::string& text, const Field& field, std::size_t width, std::string_view after) {
  text += field.text();
  text.append(width - std::min(width, field.text().size()), ' ');
  text += after;
}

}  // namespace

std::string format_accel_text(std::span<const FourierCandidate> candidates, const InfFile& inf,
                              bool jerk) {
  std::size_t rows = 8;
  for (const FourierCandidate& candidate : candidates) {
    rows += 1 + candidate.fits.size();
  }
  std::string text;
  text.reserve(rows * kBytesPerRow + inf.text.size());
  append_titles(text, kCandidateColumns, jerk);
  for (Index i = 0; i < std::ssize(candidates); ++i) {
    append_candidate(text, candidates[i], i + 1, inf.inf.duration_s(), jerk);
  }
  text += "\n\n";
  append_titles(text, kHarmonicColumns, jerk);
  for (Index i = 0; i < std::ssize(candidates); ++i) {
    append_harmonics(text, candidates[i], i + 1, jerk);
  }
  text += "\n\n";
  append_inf(text, inf.text);
  return text;
}

std::string format_txtcand(std::span<const FourierCandidate> candidates, double duration_s) {
  std::string text;
  for (const FourierCandidate& candidate : candidates) {
    append_left(text, Field::fixed(candidate.power, 2), 7, "  ");
    append_left(text, Field::fixed(candidate.sigma, 4), 7, "  ");
    append_left(text, Field::fixed(candidate.harmonics, 0), 2, "  ");
    append_left(text, Field::fixed(candidate.r, 4), 14, "  ");
    append_left(text, Field::fixed(candidate.r / duration_s, 9), 14, "  ");
    append_left(text, Field::fixed(candidate.z, 4), 10, " ");
    append_left(text, Field::fixed(candidate.w, 4), 10, "\n");
  }
  return text;
}

}  // namespace stretto
