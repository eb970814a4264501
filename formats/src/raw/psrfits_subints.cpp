#include "raw/psrfits_subints.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "raw/sample_reader.hpp"

namespace stretto {
namespace {

/// Subints lie megabytes apart, so without prefetching the disk's latency bounds the scan.
constexpr Index kSubintsAhead = 64;

class SubintScanner {
 public:
  SubintScanner(const InputFile& input, const SubintArray& offs_sub, RawFile& file)
      : input_(input), offs_sub_(offs_sub), file_(file), found_(file.info.calibration) {}

  void prefetch(Index subint) const {
    const Range bytes = wanted_bytes();
    if (!bytes.empty()) {
      ::posix_fadvise(input_.descriptor(), file_.subint_start(subint) + bytes.begin, bytes.size(),
                      POSIX_FADV_WILLNEED);
    }
  }

  void visit(Index subint, SubintScan& scan) {
    const Range bytes = wanted_bytes();
    first_byte_ = bytes.begin;
    bytes_.resize(bytes.size());
    input_.read(file_.subint_start(subint) + first_byte_, bytes_);
    if (file_.weights.count > 0 && !has_weight()) {
      scan.zero_weight.push_back(subint);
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
  static bool wants(const SubintArray& array, bool settled) { return array.count > 0 && !settled; }

  Range wanted_bytes() const {
    Range hull;
    const auto add = [&hull](const SubintArray& array, bool settled) {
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
  bool differs(const SubintArray& array, float trivial) {
    const StoredSamples& samples = file_.info.samples;
    const SubintArray used = used_part(array, samples);
    values_.resize(used.count);
    decode_array(used, bytes_, first_byte_, std::span(values_));
    return std::ranges::count(values_, trivial) < used.count;
  }

  /// Whether any of the subint's weights is not 0. It also sets the flags for weights.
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
  SubintArray offs_sub_;
  const RawFile& file_;
  Calibration& found_;
  Index first_byte_ = 0;
  std::vector<std::byte> bytes_;
  std::vector<float> values_;
};

/// Seconds from the header's start time to the start of a subint whose OFFS_SUB is `centre_s`.
double subint_start_s(double centre_s, double subint_s, RawFileInfo& info) {
  constexpr double kRoundingSubints = 0.01;
  const double subints = centre_s / subint_s;
  if (std::abs(subints - std::round(subints)) < kRoundingSubints) {
    info.oddities.push_back(
        fmt::format("OFFS_SUB gives an edge of each row, not its centre; it is taken as the {}",
                    subints < 0.5 ? "start" : "end"));
    return std::max(0.0, std::round(subints) - 1.0) * subint_s;
  }
  const double whole_subints = std::round(subints - 0.5);
  return std::abs(subints - 0.5 - whole_subints) < kRoundingSubints ? whole_subints * subint_s
                                                                    : centre_s - 0.5 * subint_s;
}

/// The largest rounding error between two times, which some writers keep in single precision.
double rounding_s(double a_s, double b_s) {
  const auto is_single = [](double s) { return std::abs(s) < 1e30 && static_cast<float>(s) == s; };
  return is_single(a_s) && is_single(b_s) ? 0x1p-22 * std::max(std::abs(a_s), std::abs(b_s)) : 0.0;
}

/// Starts a new run wherever a subint is late. An early subint follows straight on, and its lead
/// offsets later delays, so that clock jitter does not make a series of gaps.
std::vector<Run> find_runs(const std::vector<double>& centres_s, RawFileInfo& info) {
  const auto subint_spectra = static_cast<double>(info.subint_spectra);
  std::vector<Run> runs = {{0, {0, info.subint_spectra}}};
  bool some_early = false;
  for (Index subint = 1; subint < std::ssize(centres_s); ++subint) {
    const Index expected = runs.back().spectra.end;
    const double late =
        (centres_s[subint] - centres_s[0]) / info.sample_time_s - static_cast<double>(expected);
    if (!(late > -0.5 * subint_spectra - 0.5 &&
          late + static_cast<double>(expected) < kMaxSpectra)) {
      throw InputError(info.path,
                       fmt::format("row {} has OFFS_SUB {:g} s, which cannot follow the "
                                   "{:g} s of the row before",
                                   subint + 1, centres_s[subint], centres_s[subint - 1]));
    }
    const double tolerance = 0.5 + rounding_s(centres_s[0], centres_s[subint]) / info.sample_time_s;
    const double whole_subints = std::round(late / subint_spectra) * subint_spectra;
    const Index missing =
        std::llround(std::abs(late - whole_subints) <= tolerance ? whole_subints : late);
    some_early = some_early || missing < 0;
    if (missing > 0) {
      runs.push_back({subint * info.subint_spectra, {expected + missing, expected + missing}});
    }
    runs.back().spectra.end += info.subint_spectra;
  }
  if (some_early) {
    info.oddities.emplace_back(
        "by OFFS_SUB some rows start before the previous one ends; they are read as following on");
  }
  return runs;
}

void note_dropped_subints(RawFile& file) {
  RawFileInfo& info = file.info;
  if (file.runs.size() > 1) {
    const Index missing = file.runs.back().spectra.end - info.spectra;
    info.oddities.push_back(fmt::format(
        "{} spectra are missing in {} gap{} between rows, the first after row {}; they are filled "
        "with the channels' means",
        missing, file.runs.size() - 1, file.runs.size() == 2 ? "" : "s",
        file.runs[1].first_stored / info.subint_spectra));
  }
}

}  // namespace

std::vector<double> read_subint_array(const InputFile& input, const RawFile& file, Index subint,
                                      const SubintArray& array) {
  std::vector<std::byte> bytes(array.bytes().size());
  input.read(file.subint_start(subint) + array.offset, bytes);
  std::vector<double> values(array.count);
  decode_array(array, bytes, array.offset, std::span(values));
  return values;
}

SubintScan scan_subints(const InputFile& input, Index subints, const SubintArray& offs_sub,
                        RawFile& file) {
  SubintScanner scanner(input, offs_sub, file);
  SubintScan scan;
  scan.centres_s.reserve(subints);
  Index asked = 1;  // The first subint often settles the flags, after which far less is read.
  for (Index subint = 0; subint < subints; ++subint) {
    scanner.visit(subint, scan);
    for (; asked < std::min(subints, subint + kSubintsAhead); ++asked) {
      scanner.prefetch(asked);
    }
  }
  return scan;
}

double place_subints(std::vector<double> centres_s, std::optional<double> first_index,
                     std::optional<double> valid_spectra, RawFile& file) {
  RawFileInfo& info = file.info;
  const double subint_s = static_cast<double>(info.subint_spectra) * info.sample_time_s;
  const auto subints = [&centres_s] { return std::ssize(centres_s); };
  const bool untimed = std::ranges::count(centres_s, 0.0) == subints();
  if (!untimed && centres_s.back() == 0.0) {
    centres_s.erase(
        std::find_if(centres_s.rbegin(), centres_s.rend(), [](double s) { return s != 0.0; })
            .base(),
        centres_s.end());
    info.oddities.push_back(fmt::format(
        "the rows after row {} have no time and were never written; they are not read", subints()));
  }
  // NSTOT matters only if it falls in the last subint. Many writers leave it at 0 or 1, or stale.
  info.spectra = subints() * info.subint_spectra;
  const double unused = static_cast<double>(info.spectra) - valid_spectra.value_or(0.0);
  if (valid_spectra > 1.0 && unused > 0.0 && unused < static_cast<double>(info.subint_spectra)) {
    info.spectra -= static_cast<Index>(unused);
    // A short last subint may give the centre of the part that is filled.
    if (subints() > 1 && centres_s.back() > centres_s[subints() - 2]) {
      centres_s.back() = std::max(centres_s.back(), centres_s[subints() - 2] + subint_s);
    }
  }
  if (untimed) {
    if (subints() > 1) {
      info.oddities.emplace_back("its rows have no OFFS_SUB; they are read as following on");
    }
    file.runs = {{0, {0, info.spectra}}};
    return first_index >= 1.0 ? std::floor(first_index.value_or(1.0) - 1.0) * subint_s : 0.0;
  }
  file.runs = find_runs(centres_s, info);
  file.runs.back().spectra.end -= subints() * info.subint_spectra - info.spectra;
  note_dropped_subints(file);
  return subint_start_s(centres_s.front(), subint_s, info);
}

}  // namespace stretto
