#include "psrdiff/listing.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "stretto/formats/accel/accel_text.hpp"
#include "stretto/formats/accel/cand.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"

namespace stretto {
namespace {

Listing listing_of(std::vector<FourierCandidate> candidates) {
  Listing listing;
  for (FourierCandidate& candidate : candidates) {
    listing.entries.push_back({std::move(candidate)});
  }
  return listing;
}

Listing listing_of(const std::vector<Candidate>& candidates) {
  Listing listing;
  for (const Candidate& candidate : candidates) {
    listing.entries.push_back({as_listed(candidate), candidate.dm, candidate.scores.hits});
  }
  return listing;
}

Listing read_one_file(const Path& path, FileKind kind, const WarningHandler& warn) {
  if (kind == FileKind::cand) {
    return listing_of(read_cand(path));
  }
  const std::string text = read_text(path, kMaxCandidateFileBytes);
  if (kind == FileKind::accel_text) {
    AccelText accel = parse_accel_text(text, path, warn);
    Listing listing = listing_of(std::move(accel.candidates));
    listing.dm = accel.inf.dm();
    listing.duration_s = accel.inf.duration_s();
    return listing;
  }
  if (kind == FileKind::accel_json) {
    AccelJson accel = parse_accel_json(text, path);
    Listing listing = listing_of(std::move(accel.candidates));
    listing.dm = accel.series.dm;
    listing.duration_s = accel.series.stretch.duration_s();
    listing.threshold = accel.sigma_threshold;
    return listing;
  }
  if (kind == FileKind::txtcand) {
    return listing_of(parse_txtcand(text, path));
  }
  return listing_of(kind == FileKind::sift_json ? parse_sift_json(text, path)
                                                : parse_sifted_list(text, path));
}

std::optional<AccelResult> read_companions(const Path& path) {
  try {
    return read_accel_files(accel_path_of_companion(path), [](const std::string&) {});
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void copy_sigmas(const std::vector<FourierCandidate>& candidates, std::vector<ListEntry>& entries) {
  const auto is_same = [](const FourierCandidate& candidate, const ListEntry& entry) {
    constexpr double kTextRounding = 0.01;  // The text may round r and z to two decimals.
    return std::abs(candidate.r - entry.candidate.r) < kTextRounding &&
           std::abs(candidate.z - entry.candidate.z) < kTextRounding;
  };
  if (std::equal(candidates.begin(), candidates.end(), entries.begin(), entries.end(), is_same)) {
    for (std::size_t i = 0; i < entries.size(); ++i) {
      entries[i].candidate.sigma = candidates[i].sigma;
    }
  }
}

}  // namespace

Listing read_listing(const Path& path, FileKind kind, Standard standard,
                     const WarningHandler& warn) {
  Listing listing = read_one_file(path, kind, warn);
  const bool has_companions =
      kind == FileKind::accel_text || kind == FileKind::cand || kind == FileKind::txtcand;
  if (!has_companions || standard == Standard::identical) {
    return listing;
  }
  if (const std::optional<AccelResult> search = read_companions(path)) {
    listing.threshold = search->sigma_threshold;
    if (kind == FileKind::cand) {
      copy_sigmas(search->candidates, listing.entries);
    }
  }
  return listing;
}

}  // namespace stretto
