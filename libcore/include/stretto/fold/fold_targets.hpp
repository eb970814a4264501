// Folds a list of targets and searches around each: what prepfold does, without its files.
#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "stretto/fold/fold_summary.hpp"
#include "stretto/search/candidate.hpp"

namespace stretto {

/// The data to fold, and their times.
struct FoldData {
  FoldSource source;
  Mjd start;                 ///< Of the first sample.
  bool barycentric = false;  ///< The data have already been barycentred.
  /// Takes topocentric data to the barycentre, from their first sample on.
  std::optional<BarycentricTrack> track = {};
};

struct FoldTarget {
  Spin spin;
  double dm = 0.0;  ///< The DM to fold at.
  /// The stretch that was searched: `spin` holds at its start, and in its frame. An unknown epoch
  /// is taken as the data's first sample. An unknown frame is taken as barycentric if the data are,
  /// or have a track. If this is not set, `spin` holds at the first folded sample.
  std::optional<Stretch> found_in = {};
  double found_dm = 0.0;         ///< The DM of that search, on which a barycentric epoch depends.
  std::optional<int> bins = {};  ///< In place of the settings'.
  /// If set, `spin` is in the pulsar's own time, and the orbit's time 0 is that of `spin`.
  std::optional<Orbit> orbit = {};
  /// If set, it replaces `spin`: the phase against the seconds since the data's first sample, as
  /// they were recorded. The data must then have no track.
  std::function<double(double)> predicted_turns = {};
  bool keeps_predicted_phase = false;  ///< Otherwise phase counts from the first folded sample.

  /// Drops derivatives that would nearly stop the rotation, as those of red noise can.
  static FoldTarget of(const Candidate& candidate);
};

/// Unset values are chosen to suit the data and each target. The defaults are for candidates of a
/// search, whose periods are known to a fraction of a Fourier bin.
struct FoldSettings {
  static constexpr int kDefaultBins = 64;

  std::optional<int> bins = {};
  bool rounds_bins_up = false;  ///< To a power of two, if `bins` is not set.
  std::optional<int> subints = {};
  int max_subints = 64;              ///< A power of two. It applies if `subints` is not set.
  std::optional<int> subbands = {};  ///< It must divide the channels.
  double start = 0.0;                ///< The fractions of the data between which to fold.
  double end = 1.0;
  double phase_turns = 0.0;
  FoldGridSettings grid = {.period_reach = 1};
  bool calibrate_chi = false;  ///< See calibrate_variances().
};

/// `velocity` is a BarycentricTrack's, or 0. Throws InputError if the settings do not fit.
FoldGeometry choose_geometry(const RawShape& shape, const FoldSettings& settings, double velocity);

/// Returns the seconds from the data's first sample to the start of the target's search, in the
/// target's frame. It returns none if the epoch is unknown, or if the data lie further from the
/// search than its own duration, so that its spin cannot be carried to them.
std::optional<double> search_offset_s(const FoldData& data, const FoldTarget& target);

/// When a pulse in the first folded sample arrives: at the barycentre and at infinite frequency if
/// the data have a track, and otherwise as they were recorded.
Mjd first_folded_time(const FoldData& data, const FoldSettings& settings, double dm);

/// The best spin in one frame of time, at the first folded sample.
struct FramedSpin {
  Mjd epoch;
  Spin spin;
};

/// The results of one fold and its search. It refers to objects that it does not own.
struct SearchedFold {
  double velocity = 0.0;
  std::optional<FramedSpin> topocentric;  ///< At least one of the two frames is known.
  std::optional<FramedSpin> barycentric;

  const FoldGeometry& geometry;
  const FoldCube& fold;
  const FoldGrid& grid;
  const FoldSearch& search;
  const FoldSummary& summary;
  /// If it was taken out. Its time 0 is the epoch of the preferred frame.
  std::optional<Orbit> orbit = {};

  const FramedSpin& preferred_frame() const { return barycentric ? *barycentric : *topocentric; }
  /// The file names in the result are left empty.
  FoldResult result() const;
};

/// Several threads may call write() and fail() at once, for different targets.
class FoldSink {
 public:
  virtual ~FoldSink() = default;

  /// An OutputError from here goes to fail().
  virtual void write(Index target, const SearchedFold& fold) = 0;
  virtual void fail(Index target, const std::exception_ptr& error) = 0;
  /// Called once all the folds of one reading of the data have been written.
  virtual void finish_reading(const RemovedSamples& removed) = 0;
};

/// Reads the data once, unless memory is short, and advances the monitor from 0 to 1. A target that
/// cannot be folded is reported to the sink. An error that affects all targets is thrown: settings
/// that do not suit the data, unreadable data, or a fault of the device.
void fold_targets(const Resources& resources, const FoldData& data,
                  std::span<const FoldTarget> targets, const FoldSettings& settings,
                  FoldSink& sink);

using FoldOutcome = std::variant<FoldCube, std::exception_ptr>;

/// Folds as fold_targets() does, but searches nothing. Returns each target's fold, in the frame of
/// the data, or why it has none.
std::vector<FoldOutcome> fold_cubes(const Resources& resources, const FoldData& data,
                                    std::span<const FoldTarget> targets,
                                    const FoldSettings& settings);

}  // namespace stretto
