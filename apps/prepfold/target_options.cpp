#include "prepfold/target_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "common/options/dm_options.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/candidates/saved_candidates.hpp"

namespace stretto {

TargetOptions::TargetOptions(CommandLine& command_line) : command_line_(command_line) {
  constexpr CommandLine::Limits kPositive{1e-9, 1e9};
  constexpr CommandLine::Limits kSigned{-1e9, 1e9};
  command_line.section("What to fold");
  command_line.option("p", period_[0], kPositive, "The period (s), at the first folded sample");
  command_line.option("pd", period_[1], kSigned, "Its derivative (s/s)");
  command_line.option("pdd", period_[2], kSigned, "Its second derivative (s/s^2)");
  command_line.option("f", frequency_[0], kPositive, "The frequency (Hz), in place of -p");
  command_line.option("fd", frequency_[1], kSigned, "Its derivative (Hz/s)");
  command_line.option("fdd", frequency_[2], kSigned, "Its second derivative (Hz/s^2)");
  command_line.option("accelcand", accel_number_, {1, 1e9}, "A candidate of -accelfile, from 1");
  command_line.file("accelfile", accel_file_, "A .cand file of accelsearch");
  command_line.file("candidates", list_file_, "Sift's list or JSON: fold all in one reading");
  command_line.option("top", top_, {1, 1e9}, "Fold only the first so many of that list");
  command_line.option("dm", dm_, {0.0, kMaxDm}, "The DM (cm^-3 pc), for raw data [0]");
  command_line.option("pfact", period_factor_, kPositive, "Multiply the period by this");
  command_line.option("ffact", frequency_factor_, kPositive, "Multiply the frequency by this");
  command_line.section("An orbit, for -p or -f");
  command_line.flag("bin", "Take the orbit out; it needs -pb, -x and -To");
  command_line.option("pb", orbit_.period_s, {1.0, 1e12}, "Its period (s)");
  command_line.option("x", orbit_.radius_s, {0.0, 1e9}, "Its projected semi-major axis (lt-s)");
  command_line.option("e", orbit_.eccentricity, {0.0, 0.9999}, "Its eccentricity");
  command_line.option("To", periastron_mjd_, {0.0, 1e6}, "The time of periastron (MJD)");
  command_line.option("w", periastron_deg_, {-360.0, 360.0}, "The longitude of periastron (deg)");
  command_line.option("wdot", periastron_deg_per_year_, kSigned, "Its advance (deg/yr)");
}

void TargetOptions::check_orbit() const {
  const auto given = [&](const char* name) { return command_line_.given(name); };
  if (!given("bin")) {
    if (std::ranges::any_of(std::array{"pb", "x", "e", "To", "w", "wdot"}, given)) {
      throw UsageError("-pb, -x, -e, -To, -w and -wdot need -bin");
    }
  } else if (!given("pb") || !given("x") || !given("To") || !(given("p") || given("f"))) {
    throw UsageError("-bin needs -pb, -x and -To, and -p or -f");
  } else if (!orbit_.is_possible()) {
    throw UsageError("that orbit is too fast for a pulsar; -pb is in seconds");
  }
}

std::optional<Orbit> TargetOptions::orbit_from(const Mjd& arrival) const {
  if (!command_line_.given("bin")) {
    return std::nullopt;
  }
  const double since_s = arrival.seconds_since(Mjd::from_days(periastron_mjd_));
  Orbit orbit = orbit_.from(since_s);
  orbit.periastron_rad =
      (periastron_deg_ + periastron_deg_per_year_ * since_s / kYear_s) * kRadiansPerDegree;
  // Time 0 is when that pulse left.
  return orbit.from(orbit.pulsar_time_s(-orbit.delay_s(0.0)));
}

void TargetOptions::check(bool has_ephemeris) const {
  const auto given = [&](const char* name) { return command_line_.given(name); };
  if (given("accelcand") != given("accelfile")) {
    throw UsageError("-accelcand and -accelfile go together");
  }
  if (std::ranges::count_if(std::array{"p", "f", "accelcand", "candidates"}, given) !=
      (has_ephemeris ? 0 : 1)) {
    throw UsageError(
        "give one of -p, -f, -accelcand, --candidates, -par, -timing, -psr and -polycos");
  }
  if (has_ephemeris &&
      std::ranges::any_of(std::array{"pd", "pdd", "fd", "fdd", "pfact", "ffact"}, given)) {
    throw UsageError("an ephemeris has its own spin; derivatives and factors go with -p or -f");
  }
  check_orbit();
  if ((is_list() || accel_number_) &&
      std::ranges::any_of(std::array{"pd", "pdd", "fd", "fdd"}, given)) {
    throw UsageError("a search's candidates have their own derivatives; these go with -p or -f");
  }
  if ((given("pd") && given("fd")) || (given("pdd") && given("fdd"))) {
    throw UsageError("give each derivative for the period or for the frequency, not for both");
  }
  if (is_list() && dm_) {
    throw UsageError("-dm cannot go with --candidates, each of which has its own DM");
  }
  if (top_ && !is_list()) {
    throw UsageError("--top needs --candidates");
  }
}

void TargetOptions::load(const Path& data_folder, bool has_ephemeris, Console& console) {
  check(has_ephemeris);
  if (is_list()) {
    const Index count = top_.value_or(std::numeric_limits<Index>::max());
    for (const Candidate& candidate : read_listed_candidates(list_file_, count, data_folder)) {
      targets_.push_back({FoldTarget::of(candidate), fmt::format("Cand_{}", targets_.size() + 1)});
    }
  } else if (accel_number_) {
    const Candidate candidate =
        read_cand_entry(accel_file_, *accel_number_, console.warning_handler());
    targets_ = {{FoldTarget::of(candidate), AccelName(accel_file_).fold_name(*accel_number_)}};
    targets_.front().dm = dm_.value_or(0.0);
  } else if (!has_ephemeris) {
    targets_ = {given_target()};
  }
  for (FoldTarget& target : targets_) {
    target.spin = target.spin.scaled(frequency_factor_ / period_factor_);
  }
}

NamedFoldTarget TargetOptions::given_target() const {
  const double period_s = period_[0] ? *period_[0] : 1.0 / *frequency_[0];
  const double pdot = period_[1].value_or(-frequency_[1].value_or(0.0) * period_s * period_s);
  const Spin spin = Spin::from_period({period_s, pdot, period_[2].value_or(0.0)});
  const Spin given = {frequency_[0].value_or(spin.freq_hz), frequency_[1].value_or(spin.fdot_hz_s),
                      frequency_[2].value_or(spin.fddot_hz_s2)};
  return {{given, dm_.value_or(0.0)},
          period_[0] ? fmt::format("{:.2f}ms_Cand", 1e3 * period_s)
                     : fmt::format("{:.2f}Hz_Cand", *frequency_[0])};
}

}  // namespace stretto
