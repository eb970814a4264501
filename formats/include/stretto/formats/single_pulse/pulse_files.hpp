// PRESTO's .singlepulse list of one series' events, and our lists of clustered candidates.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/base/observation.hpp"
#include "stretto/formats/base/file.hpp"
#include "stretto/formats/base/provenance.hpp"
#include "stretto/single_pulse/burst_sources.hpp"
#include "stretto/single_pulse/pulse_clusters.hpp"
#include "stretto/single_pulse/pulse_plan.hpp"

namespace stretto {

inline constexpr std::string_view kPulseJsonFormat = "stretto-pulses";
inline constexpr int kPulseJsonVersion = 2;

/// The header line is written even if there are no events.
std::string format_singlepulse(std::span<const PulseEvent> events);

/// `text` is as read_text() gives it, and may be empty; `origin` names it in errors. The files hold
/// no sample time, so width_s comes from an event's time and sample, or at sample 0 from
/// `sample_time_s`. Throws InputError.
std::vector<PulseEvent> parse_singlepulse(std::string_view text, const Path& origin,
                                          double sample_time_s);

/// What only a search of raw data knows.
struct BurstRecord {
  Mjd start;  ///< Of the raw data.
  bool barycentric;
  double top_mhz;  ///< The centre of their highest channel.
  double time_share;
  double band_share;
  std::span<const BurstSource> sources;
};

/// The arrival time as an MJD, to 9 microseconds.
std::string format_arrival(const BurstRecord& record, const Candidate& pulse);
/// "topocentric UTC" or "barycentric TDB".
const char* frame_of(const BurstRecord& record);
/// Why a pulse is interference, or what is unsure about it. It may be empty.
std::string explain_pulse(const Candidate& pulse);

/// Everything that the lists and the plot of a search show. What it refers to must outlive it.
struct PulseRecord {
  std::string name;  ///< The plot's title.
  const Observation& observation;
  double duration_s;
  std::span<const double> trial_dms;
  std::span<const PulseEvent> events;
  const PulseClusters& clusters;
  double threshold;
  const PulseSettings* search;  ///< Null if the events were read from files.
  const ClusterSettings& clustering;
  const BurstRecord* bursts = nullptr;
};

/// A header line and a row for each candidate.
std::string format_pulse_candidates(std::span<const Candidate> candidates,
                                    const BurstRecord* bursts = nullptr);

std::string format_pulse_json(const PulseRecord& record, const Provenance& provenance);

}  // namespace stretto
