// The beams of a survey, and the signals that their searches listed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stretto/base/observation.hpp"

namespace stretto {

enum class BeamState { finished, failed, missing };

/// One folder of psrsearch. Of a beam that never began, only the folder and the state are known.
struct SurveyBeam {
  Index id = 0;
  std::string folder = {};
  BeamState state = BeamState::missing;
  std::string problem = {};  ///< Why it is not finished.

  std::string name = {};
  std::string source = {};
  std::string telescope = {};
  SkyPosition position = {};
  double start_mjd = 0.0;  ///< As the data were recorded.
  double duration_s = 0.0;
  double low_mhz = 0.0;
  double high_mhz = 0.0;
  double width_deg = 0.0;  ///< At half power; 0 if it is not known.
  double velocity = 0.0;   ///< What barycentring took out, as in BarycentricTrack.
  double low_dm = 0.0;
  double high_dm = 0.0;
  std::optional<double> masked_fraction = {};
};

/// What comparing beams needs to know of one row of a beam's list.
struct SurveySignal {
  Index id = 0;
  int beam = 0;  ///< Its place among the beams.
  int rank = 0;  ///< In its own beam's list.
  bool is_burst = false;
  bool is_rejected = false;   ///< Its own beam took it for interference.
  bool is_dispersed = false;  ///< Its DM is clearly not 0.
  double freq_hz = 0.0;       ///< In the frame of its search; 0 for a burst.
  double freq_error_hz = 0.0;
  double mjd = 0.0;         ///< The start of its stretch, or a burst's arrival.
  double duration_s = 0.0;  ///< Of that stretch, or a burst's width.
  double duty_cycle = 0.0;
  double dm = 0.0;
  double dm_error = 0.0;  ///< 0 if it was not measured.
  double snr = 0.0;
  std::string known = {};  ///< The pulsar that its search took it for.
};

/// A person's judgement of a signal. It is tied to what was seen, and not to a rank or a file, so
/// it outlasts another search of the beam.
struct SurveyLabel {
  bool is_burst = false;
  double start_mjd = 0.0;  ///< Of the beam.
  SkyPosition position = {};
  double value = 0.0;  ///< The frequency in Hz, or the seconds from the start to a burst.
  double dm = 0.0;
  std::string label = {};  ///< One of CandyJar's classes, or CLEARED.
};

struct Survey {
  std::vector<SurveyBeam> beams;
  std::vector<SurveySignal> signals;
  std::vector<SurveyLabel> labels;  ///< Oldest first.
};

}  // namespace stretto
