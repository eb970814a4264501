#include "raw/psrfits_subints.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "raw/sample_reader.hpp"

namespace stretto {
namespace {

/// Rows lie megabytes apart, so a scan is bound by the disk's latency unless it asks ahead.
constexpr Index kRowsAhead = 64;

class RowScanner {
 public:
  RowScanner(const InputFile& input, const RowArray& offs_sub, RawFile& file)
      : input_(input), offs_sub_(offs_sub), file_(file), found_(file.info.calibration) {}

  void prefetch(Index row) const {
    const Range bytes = wanted_bytes();
    if (!bytes.empty()) {
      ::posix_fadvise(input_.descriptor(), file_.row_start(row) + bytes.begin, bytes.size(),
                      POSIX_FADV_WILLNEED);
    }
  }

  void visit(Index row, RowScan& scan) {
    const Range bytes = wanted_bytes();
    first_byte_ = bytes.begin;
    bytes_.resize(bytes.size());
    input_.read(file_.row_start(row) + first_byte_, bytes_);
    if (file_.weights.count > 0 && !has_weight()) {
      scan.weightless.push_back(row);
    }
    if (wants(file_.scales, found_.scales)) {
      found_.scales = differs(file_.scales, 1.0F);
    }
    if (wants(file_.offsets, found_.offsets)) {
      found_.offsets = differs(file_.offsets, 0.0F);
    }
    double& centre_s = scan.centres_s.emplace_back(0.0);
    if (offs_sub_.count > 0) {
      decode_array(offs_sub_, bytes_, first_byte_, std::span(&centre_s, 1));
    }
  }

 private:
  static bool wants(const RowArray& array, bool settled) { return array.count > 0 && !settled; }

  Range wanted_bytes() const {
    Range hull;
    const auto add = [&hull](const RowArray& array, bool settled) {
      if (wants(array, settled)) {
        hull = {hull.empty() ? array.offset : std::min(hull.begin, array.offset),
                std::max(hull.end, array.bytes().end)};
      }
    };
    add(offs_sub_, false);
    add(file_.weights, false);
    add(file_.scales, found_.scales);
    add(file_.offsets, found_.offsets);
    return hull;
  }

  /// Whether any value for the polarisations in use is not `trivial`.
  bool differs(const RowArray& array, float trivial) {
    const StoredSamples& samples = file_.info.samples;
    const RowArray used = used_part(array, samples);
    values_.resize(used.count);
    decode_array(used, bytes_, first_byte_, std::span(values_));
    return std::ranges::count(values_, trivial) < used.count;
  }

  /// Whether any of the row's weights is not 0. It also sets the flags for weights.
  bool has_weight() {
    if (!differs(file_.weights, 1.0F)) {
      return true;
    }
    const Index zeros = std::ranges::count(values_, 0.0F);
    found_.weights = true;
    found_.fractional_weights |= zeros + std::ranges::count(values_, 1.0F) < std::ssize(values_);
    return zeros < std::ssize(values_);
  }

  const InputFile& input_;
  RowArray offs_sub_;
  const RawFile& file_;
  Calibration& found_;
  Index first_byte_ = 0;
  std::vector<std::byte> bytes_;
  std::vector<float> values_;
};

/// Seconds from the header's start time to the start of a row whose OFFS_SUB is `centre_s`.
double row_start_s(double centre_s, double row_s, RawFileInfo& info) {
  constexpr double kRoundingRows = 0.01;
  const double rows = centre_s / row_s;
  if (std::abs(rows - std::round(rows)) < kRoundingRows) {
    info.oddities.push_back(
        fmt::format("OFFS_SUB gives an edge of each row, not its centre; it is taken as the {}",
                    rows < 0.5 ? "start" : "end"));
    return std::max(0.0, std::round(rows) - 1.0) * row_s;
  }
  const double whole_rows = std::round(rows - 0.5);
  return std::abs(rows - 0.5 - whole_rows) < kRoundingRows ? whole_rows * row_s
                                                           : centre_s - 0.5 * row_s;
}

/// How far a time can be out from rounding alone. Some writers keep it in single precision.
double rounding_s(double a_s, double b_s) {
  const auto is_single = [](double s) { return std::abs(s) < 1e30 && static_cast<float>(s) == s; };
  return is_single(a_s) && is_single(b_s) ? 0x1p-22 * std::max(std::abs(a_s), std::abs(b_s)) : 0.0;
}

/// Starts a new run wherever a row is late. A row that is early follows straight on, and what it
/// gains is set against later delays, so that jitter in the clock makes no string of gaps.
std::vector<Run> find_runs(const std::vector<double>& centres_s, RawFileInfo& info) {
  const auto row_spectra = static_cast<double>(info.row_spectra);
  std::vector<Run> runs = {{0, {0, info.row_spectra}}};
  bool some_early = false;
  for (Index row = 1; row < std::ssize(centres_s); ++row) {
    const Index expected = runs.back().spectra.end;
    const double late =
        (centres_s[row] - centres_s[0]) / info.sample_time_s - static_cast<double>(expected);
    if (!(late > -0.5 * row_spectra - 0.5 && late + static_cast<double>(expected) < kMaxSpectra)) {
      throw InputError(info.path, fmt::format("row {} has OFFS_SUB {:g} s, which cannot follow the "
                                              "{:g} s of the row before",
                                              row + 1, centres_s[row], centres_s[row - 1]));
    }
    const double tolerance = 0.5 + rounding_s(centres_s[0], centres_s[row]) / info.sample_time_s;
    const double whole_rows = std::round(late / row_spectra) * row_spectra;
    const Index missing =
        std::llround(std::abs(late - whole_rows) <= tolerance ? whole_rows : late);
    some_early = some_early || missing < 0;
    if (missing > 0) {
      runs.push_back({row * info.row_spectra, {expected + missing, expected + missing}});
    }
    runs.back().spectra.end += info.row_spectra;
  }
  if (some_early) {
    info.oddities.emplace_back(
        "by OFFS_SUB some rows start before the previous one ends; they are read as following on");
  }
  return runs;
}

void note_dropped_rows(RawFile& file) {
  RawFileInfo& info = file.info;
  if (file.runs.size() > 1) {
    const Index missing = file.runs.back().spectra.end - info.spectra;
    info.oddities.push_back(fmt::format(
        "{} spectra are missing in {} gap{} between rows, the first after row {}; they are filled "
        "with the channels' means",
        missing, file.runs.size() - 1, file.runs.size() == 2 ? "" : "s",
        file.runs[1].first_stored / info.row_spectra));
  }
}

}  // namespace

std::vector<double> read_row_array(const InputFile& input, const RawFile& file, Index row,
                                   const RowArray& array) {
  std::vector<std::byte> bytes(array.bytes().size());
  input.read(file.row_start(row) + array.offset, bytes);
  std::vector<double> values(array.count);
  decode_array(array, bytes, array.offset, std::span(values));
  return values;
}

RowScan scan_rows(const InputFile& input, Index rows, const RowArray& offs_sub, RawFile& file) {
  RowScanner scanner(input, offs_sub, file);
  RowScan scan;
  scan.centres_s.reserve(rows);
  Index asked = 1;  // The first row often settles the flags, and then far less is wanted.
  for (Index row = 0; row < rows; ++row) {
    scanner.visit(row, scan);
    for (; asked < std::min(rows, row + kRowsAhead); ++asked) {
      scanner.prefetch(asked);
    }
  }
  return scan;
}

double place_rows(std::vector<double> centres_s, std::optional<double> first_index,
                  std::optional<double> valid_spectra, RawFile& file) {
  RawFileInfo& info = file.info;
  const double row_s = static_cast<double>(info.row_spectra) * info.sample_time_s;
  const auto rows = [&centres_s] { return std::ssize(centres_s); };
  const bool untimed = std::ranges::count(centres_s, 0.0) == rows();
  if (!untimed && centres_s.back() == 0.0) {
    centres_s.erase(
        std::find_if(centres_s.rbegin(), centres_s.rend(), [](double s) { return s != 0.0; })
            .base(),
        centres_s.end());
    info.oddities.push_back(fmt::format(
        "the rows after row {} have no time and were never written; they are not read", rows()));
  }
  // NSTOT matters only if it falls in the last row. Many writers leave it at 0 or 1, or stale.
  info.spectra = rows() * info.row_spectra;
  const double unused = static_cast<double>(info.spectra) - valid_spectra.value_or(0.0);
  if (valid_spectra > 1.0 && unused > 0.0 && unused < static_cast<double>(info.row_spectra)) {
    info.spectra -= static_cast<Index>(unused);
    // A short last row may give the centre of the part that is filled.
    if (rows() > 1 && centres_s.back() > centres_s[rows() - 2]) {
      centres_s.back() = std::max(centres_s.back(), centres_s[rows() - 2] + row_s);
    }
  }
  if (untimed) {
    if (rows() > 1) {
      info.oddities.emplace_back("its rows have no OFFS_SUB; they are read as following on");
    }
    file.runs = {{0, {0, info.spectra}}};
    return first_index >= 1.0 ? std::floor(first_index.value_or(1.0) - 1.0) * row_s : 0.0;
  }
  file.runs = find_runs(centres_s, info);
  file.runs.back().spectra.end -= rows() * info.row_spectra - info.spectra;
  note_dropped_rows(file);
  return row_start_s(centres_s.front(), row_s, info);
}

}  // namespace stretto
