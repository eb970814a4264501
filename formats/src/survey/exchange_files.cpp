#include "stretto/formats/survey/exchange_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "stretto/formats/base/text.hpp"
#include "stretto/timing/coordinates.hpp"

namespace stretto {
namespace {

/// CandyJar splits at every comma and has no quoting, and a spreadsheet may open its file too.
std::string plain(std::string_view text) {
  std::string field = printable(text);
  std::ranges::replace_if(
      field, [](char c) { return c == ',' || c == ';' || c == '"'; }, '_');
  return field.empty() || field.find_first_of("=+-@") == 0 ? "_" + field : field;
}

/// It takes no blank number.
double first_known(const CandidateRow& row, std::initializer_list<std::string_view> columns) {
  for (const std::string_view column : columns) {
    if (const double value = row.number(column); !std::isnan(value)) {
      return value;
    }
  }
  return 0.0;
}

/// Both programs work in the telescope's frame, at the middle of the data, and count a falling
/// frequency as a positive acceleration.
struct SeenMotion {
  explicit SeenMotion(const ShownSignal& signal)
      : freq_hz(signal.record.row.number("frequency_hz") * (1.0 - signal.beam->velocity)),
        acceleration_m_s2(0.0 - signal.record.row.number("acceleration_m_s2")) {}

  double freq_hz;
  double acceleration_m_s2;
};

double middle_mjd(const SurveyBeam& beam) {
  return beam.start_mjd + 0.5 * beam.duration_s / kSecondsPerDay;
}

}  // namespace

std::string format_candyjar(std::span<const ShownSignal* const> signals) {
  std::string text =
      "pointing_id,beam_id,beam_name,source_name,ra,dec,gl,gb,mjd_start,utc_start,f0_user,f0_opt,"
      "f0_opt_err,f1_user,f1_opt,f1_opt_err,acc_user,acc_opt,acc_opt_err,dm_user,dm_opt,dm_opt_err,"
      "sn_fft,sn_fold,pepoch,png_path,metafile_path,filterbank_path,candidate_tarball_path,tobs\n";
  std::map<std::string, std::size_t> pointings;
  for (const ShownSignal* signal : signals) {
    const SurveyBeam& beam = *signal->beam;
    const CandidateRow& row = signal->record.row;
    const std::string utc = format_date(Mjd::from_days(beam.start_mjd));
    const auto [longitude_deg, latitude_deg] = to_galactic(beam.position);
    const SeenMotion motion(*signal);
    const double fdot_hz_s = row.number("fdot_hz_s");
    text += fmt::format("{},{},{},{},{},{},{:.4f},{:.4f},{},{},",
                        pointings.try_emplace(utc, pointings.size() + 1).first->second, beam.id,
                        plain(beam.name), plain(beam.source),
                        format_right_ascension(beam.position.ra_deg),
                        format_declination(beam.position.dec_deg), longitude_deg, latitude_deg,
                        beam.start_mjd, utc);
    text += fmt::format("{0},{0},{1},{2},{2},0,{3},{3},0,{4},{5},{6},", motion.freq_hz,
                        first_known(row, {"period_error_s"}) * motion.freq_hz * motion.freq_hz,
                        fdot_hz_s, motion.acceleration_m_s2, row.number("dm"),
                        first_known(row, {"fold_dm", "dm"}),
                        first_known(row, {"dm_error", "fold_dm_error"}));
    text += fmt::format("{},{},{},{},none,none,none,{}\n", row.number("sigma"),
                        first_known(row, {"fold_snr", "fold_sigma"}), middle_mjd(beam),
                        signal->image, beam.duration_s);
  }
  return text;
}

std::string format_pulsarx(std::span<const ShownSignal* const> signals) {
  const SurveyBeam& beam = *signals.front()->beam;
  std::string text = fmt::format("# {}: topocentric, for --pepoch {}\n#id dm acc F0 F1 S/N\n",
                                 printable(beam.name), middle_mjd(beam));
  for (const ShownSignal* signal : signals) {
    const CandidateRow& row = signal->record.row;
    const SeenMotion motion(*signal);
    const bool is_part = row.number("duration_s") < 0.9 * beam.duration_s;
    if (is_part || !std::isnan(row.number("orbit_period_s"))) {
      text += fmt::format("# The next needs {}; prepfold --candidates folds it with that.\n",
                          is_part ? "its own segment of the data" : "its orbit");
    }
    text += fmt::format("{} {} {} {} 0 {:.2f}\n", row.number("rank"), row.number("dm"),
                        motion.acceleration_m_s2, motion.freq_hz,
                        first_known(row, {"fold_snr", "sigma"}));
  }
  return text;
}

}  // namespace stretto
