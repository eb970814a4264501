#include "psrdiff/differ.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <system_error>
#include <vector>

#include "psrdiff/wording.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

namespace fs = std::filesystem;

constexpr Index kPieceBytes = kMebibyte;
/// The relative tolerance for the DM and the duration. An .inf gives the DM to 12 significant
/// figures.
constexpr double kHeaderPrecision = 1e-10;

bool is_folder(const Path& path) {
  std::error_code unknown;
  return fs::is_directory(path, unknown);
}

void add_names(const Path& folder, std::set<Path>& names) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (!entry.path().filename().native().starts_with('.')) {
      names.insert(entry.path().filename());
    }
  }
  if (error) {
    throw InputError(folder, "cannot list: " + error.message());
  }
}

/// Two files can be compared if they are in the same family.
enum class Family { none, time_series, spectrum, search, txtcand, sifted };

Family family_of(FileKind kind) {
  switch (kind) {
    case FileKind::time_series:
      return Family::time_series;
    case FileKind::spectrum:
      return Family::spectrum;
    case FileKind::accel_text:
    case FileKind::accel_json:
    case FileKind::cand:
      return Family::search;
    case FileKind::txtcand:
      return Family::txtcand;
    case FileKind::sifted_list:
    case FileKind::sift_json:
      return Family::sifted;
    default:
      return Family::none;
  }
}

/// Throws InputError unless the two can be compared.
void check_kinds(const Path& a, FileKind kind_a, const Path& b, FileKind kind_b,
                 Standard standard) {
  if (family_of(kind_a) == Family::none || family_of(kind_b) == Family::none) {
    throw InputError(family_of(kind_a) == Family::none ? a : b,
                     "is not a .dat, a .fft or a file of candidates");
  }
  if (family_of(kind_a) != family_of(kind_b)) {
    throw InputError(b, fmt::format("holds another kind of result than {}", a.string()));
  }
  if (standard == Standard::identical && kind_a != kind_b) {
    throw InputError(
        b, fmt::format("is in another format than {}, so they cannot be identical", a.string()));
  }
  if (standard == Standard::against_presto && kind_a == FileKind::txtcand) {
    throw InputError(a,
                     "PRESTO's .txtcand depends on the order of its search; compare ACCEL files");
  }
}

std::string compare_values(const char* name, std::optional<double> a, std::optional<double> b) {
  return a && b && std::abs(*a - *b) > kHeaderPrecision * std::abs(*a)
             ? fmt::format("  {} is {} in A and {} in B\n", name, *a, *b)
             : "";
}

std::string title_of(const Path& a, const Path& b) {
  return printable(fmt::format("{} and {}", a.string(), b.string()));
}

}  // namespace

bool Differ::compare(const Path& a, const Path& b) {
  if (is_folder(a) && is_folder(b)) {
    compare_folders(a, b);
    if (compared_ == 0 && same_) {
      throw InputError(title_of(a, b), "hold no results that could be compared");
    }
    tool_.console().note(
        fmt::format("pairs of files compared: {}; passed over: {}", compared_, passed_over_));
  } else {
    compare_files(is_folder(a) ? a / b.filename() : a, is_folder(b) ? b / a.filename() : b);
  }
  compare_pooled_candidates();
  return same_;
}

void Differ::compare_folders(const Path& a, const Path& b) {
  std::set<Path> names;
  add_names(a, names);
  add_names(b, names);
  for (const Path& name : names) {
    try {
      compare_same_name(a / name, b / name);
    } catch (const InputError&) {
      tool_.report(std::current_exception());
    }
  }
}

void Differ::compare_same_name(const Path& a, const Path& b) {
  if (is_folder(a) || is_folder(b)) {
    tool_.console().note(
        fmt::format("{}: passed over, since it is a folder", (is_folder(a) ? a : b).string()));
    return;
  }
  const bool in_a = is_present(a);
  const bool in_b = is_present(b);
  const FileKind kind_a = in_a ? kind_of(a) : FileKind::unknown;
  const FileKind kind_b = in_b ? kind_of(b) : FileKind::unknown;
  const FileKind kind = family_of(kind_a) != Family::none ? kind_a : kind_b;
  const bool presto = settings_.standard == Standard::against_presto;
  const bool presto_lacks_it =
      kind == FileKind::txtcand || kind == FileKind::accel_json || kind == FileKind::sift_json;
  if (family_of(kind) == Family::none || (presto && presto_lacks_it)) {
    ++passed_over_;
  } else if (in_a && in_b) {
    compare_files(a, b);
  } else if (presto && in_b && family_of(kind) == Family::search) {
    // PRESTO writes no file if it finds nothing.
    compare_listings(title_of(a, b), {},
                     read_listing(b, kind, settings_.standard, tool_.console().warning_handler()));
  } else {
    same_ = false;
    const Path& only = in_a ? a : b;
    tool_.console().print(fmt::format("Only in {}: {}\n", printable(only.parent_path().native()),
                                      printable(only.filename().native())));
  }
}

void Differ::compare_files(const Path& a, const Path& b) {
  const FileKind kind_a = kind_of(a);
  const FileKind kind_b = kind_of(b);
  check_kinds(a, kind_a, b, kind_b, settings_.standard);
  if (kind_a == FileKind::time_series || kind_a == FileKind::spectrum) {
    compare_samples(a, b, kind_a == FileKind::spectrum ? Domain::frequency : Domain::time);
    return;
  }
  const WarningHandler warn = tool_.console().warning_handler();
  const Listing listing_a = read_listing(a, kind_a, settings_.standard, warn);
  const Agreement agreement = compare_listings(title_of(a, b), listing_a,
                                               read_listing(b, kind_b, settings_.standard, warn));
  if (kind_a == FileKind::accel_text) {
    searches_ += agreement;
    ++search_count_;
  }
}

void Differ::compare_samples(const Path& a, const Path& b, Domain domain) {
  const InputFile file_a(a);
  const InputFile file_b(b);
  const Index unit = domain == Domain::time ? kBytes<float> : kBytes<Complex>;
  for (const InputFile* file : {&file_a, &file_b}) {
    if (file->size() % unit != 0) {
      throw InputError(file->path(),
                       fmt::format("has {} bytes, so it ends inside a value", file->size()));
    }
  }
  const Index shared_bytes = std::min(file_a.size(), file_b.size());
  SampleComparison comparison(domain);
  std::vector<float> piece_a;
  std::vector<float> piece_b;
  for (Index offset = 0; offset < shared_bytes; offset += kPieceBytes) {
    piece_a.resize(std::min(kPieceBytes, shared_bytes - offset) / kBytes<float>);
    piece_b.resize(piece_a.size());
    file_a.read(offset, std::as_writable_bytes(std::span(piece_a)));
    file_b.read(offset, std::as_writable_bytes(std::span(piece_b)));
    comparison.add(piece_a, piece_b);
  }
  std::string details;
  if (file_a.size() != file_b.size()) {
    details = fmt::format("  A has {} {} and B has {}; over those that both have:\n",
                          file_a.size() / unit, domain == Domain::time ? "samples" : "bins",
                          file_b.size() / unit);
  }
  conclude(title_of(a, b), details.empty() && comparison.meets(settings_.standard),
           details + describe(comparison, domain, settings_.standard));
}

Agreement Differ::compare_listings(const std::string& title, const Listing& a, const Listing& b) {
  const double assumed = a.threshold.value_or(b.threshold.value_or(AccelSettings{}.sigma));
  const double threshold = settings_.threshold.value_or(std::max(assumed, b.threshold.value_or(0)));
  if (!settings_.threshold && a.threshold && b.threshold && a.threshold != b.threshold) {
    tool_.console().warn(fmt::format("{}: searched down to sigma {} and {}, so compared above {}",
                                     title, *a.threshold, *b.threshold, threshold));
  }
  const ListComparison comparison =
      compare_lists(a.entries, b.entries, settings_.standard, threshold);
  const std::string header = compare_values("the DM", a.dm, b.dm) +
                             compare_values("the duration in seconds", a.duration_s, b.duration_s);
  conclude(title, header.empty() && comparison.meets(settings_.standard),
           header + describe(comparison, a.entries, b.entries, settings_.verbose) +
               describe(comparison.agreement, settings_.standard));
  return comparison.agreement;
}

void Differ::compare_pooled_candidates() {
  if (search_count_ > 1) {
    conclude(fmt::format("All {} pairs of ACCEL files together", search_count_),
             searches_.meets(settings_.standard), describe(searches_, settings_.standard));
  }
}

void Differ::conclude(const std::string& title, bool same, const std::string& details) {
  ++compared_;
  same_ = same_ && same;
  if (!same || settings_.verbose) {
    tool_.console().print(fmt::format("{} {}\n{}", title, same ? "agree" : "differ", details));
  }
}

}  // namespace stretto
