#include "stretto/formats/candidates/accel_json.hpp"

#include <fmt/format.h>

#include <utility>

#include "candidates/candidate_json.hpp"
#include "stretto/accel/resample_plan.hpp"
#include "stretto/base/digest.hpp"
#include "stretto/formats/accel/accel_text.hpp"
#include "stretto/search/false_alarms.hpp"

namespace stretto {
namespace {

constexpr int kFormatVersion = 1;
constexpr Index kBytesPerFit = 300;

using Layout = JsonWriter::Layout;

const char* name_of(Normalisation normalisation) {
  switch (normalisation) {
    case Normalisation::local_power:
      return "local_power";
    case Normalisation::photon:
      return "photon";
    case Normalisation::whitened:
      return "whitened";
    case Normalisation::median:
      break;
  }
  return "median";
}

void write_series(JsonWriter& json, const SearchRecord& record) {
  const Inf& inf = record.inf.inf;
  json.open_object(Layout::block);
  json.key("file").string(record.input.native());
  json.key("source").string(inf.observation.source);
  json.key("ra_deg").number(inf.observation.ra_deg);
  json.key("dec_deg").number(inf.observation.dec_deg);
  json.start_mjd(inf.observation.start);
  json.key("barycentric").boolean(inf.observation.barycentric);
  json.key("dm").number(inf.dm());
  json.key("sweep_s_per_dm").number(inf.sweep_s_per_dm());
  json.key("samples").integer(inf.samples);
  json.key("sample_time_s").number(inf.sample_time_s);
  json.key("duration_s").number(inf.duration_s());
  json.close();
}

void write_settings(JsonWriter& json, const AccelSettings& settings) {
  json.open_object(Layout::block);
  json.key("method").string(settings.orbits     ? "orbits"
                            : settings.resample ? "resample"
                                                : "fourier");
  if (settings.orbits) {
    json.key("templates").integer(settings.orbits->size());
  }
  if (settings.resample) {
    json.key("accel_min_m_s2").number(settings.resample->low_m_s2);
    json.key("accel_max_m_s2").number(settings.resample->high_m_s2);
  }
  json.key("zmax").integer(2 * settings.max_z_index());
  json.key("wmax").integer(kWStep * settings.max_w_index());
  json.key("harmonics").integer(settings.harmonics);
  json.key("sigma").number(settings.sigma);
  json.key(settings.low_bin ? "low_bin" : "low_hz")
      .number(settings.low_bin.value_or(settings.low_hz));
  json.key(settings.high_bin ? "high_bin" : "high_hz")
      .number(settings.high_bin.value_or(settings.high_hz));
  json.key("normalisation").string(name_of(settings.normalisation));
  json.key("remove_harmonics").boolean(settings.remove_harmonics);
  json.key("polish_together").boolean(settings.polish_together);
  json.key("coherent").boolean(settings.coherent);
  if (settings.coherent) {
    json.key("peaks").integer(settings.screened_peaks);
  }
  json.close();
}

void write_plan(JsonWriter& json, const AccelPlan& plan) {
  json.open_object(Layout::block);
  json.key("first_bin").integer(plan.spectrum.bins.begin);
  json.key("lowest_r").number(0.5 * static_cast<double>(plan.half_bins.begin));
  json.key("highest_r").number(0.5 * static_cast<double>(plan.half_bins.end - 1));
  if (plan.settings.resample) {
    json.key("accel_step_m_s2").number(ResamplePlan{plan}.step_m_s2());
    json.key("accel_trials").integer(plan.resample_trials.size());
  }
  json.key("stages").open_array(Layout::block);
  for (int level = 0; level < plan.levels(); ++level) {
    json.open_object(Layout::line);
    json.key("harmonics").integer(Index{1} << level);
    json.key("trials").number(plan.trials[level]);
    json.key("power_threshold").number(plan.thresholds[level]);
    json.close();
  }
  json.close();
  json.close();
}

void write_settings(JsonWriter& json, const FfaSettings& settings) {
  json.open_object(Layout::block);
  json.key("method").string("ffa");
  json.key("sigma").number(settings.sigma);
  json.key("min_period_s").number(settings.min_period_s);
  json.key("max_period_s").number(settings.max_period_s);
  json.key("drift_step").integer(settings.drift_step);
  json.key("coherent").boolean(true);
  json.close();
}

void write_plan(JsonWriter& json, const FfaPlan& plan) {
  json.open_object(Layout::block);
  json.key("screen_snr").number(plan.screen_snr);
  json.key("bands").objects(plan.bands, [](JsonWriter& out, const FfaBand& band) {
    out.key("low_period_s").number(band.low_period_s);
    out.key("high_period_s").number(band.high_period_s);
    out.key("bins").integer(band.grid.bins);
    out.key("trials").integer(band.coarse.size() * band.grid.segments);
  });
  json.close();
}

void write_fit(JsonWriter& json, const HarmonicFit& fit) {
  json.key("r").number(fit.r);
  json.key("z").number(fit.z);
  json.key("w").number(fit.w);
  json.key("power").number(fit.power);
  json.key("raw_power").number(fit.raw_power);
  json.key("local_power").number(fit.local_power);
  json.key("phase_rad").number(fit.phase_rad);
  json.key("centroid").number(fit.centroid);
  json.key("purity").number(fit.purity);
}

void write_candidate(JsonWriter& json, const FourierCandidate& candidate, Index number,
                     const SearchRecord& record) {
  const double duration_s = record.inf.inf.duration_s();
  json.key("number").integer(number);
  json.key("sigma").number(candidate.sigma);
  if (const auto& false_alarms =
          std::visit([](const auto* plan) { return plan->false_alarms; }, record.plan)) {
    json.key("expected_noise").number(false_alarms->expected(candidate.sigma));
  }
  if (candidate.is_coherent()) {
    json.key("snr").number(candidate.snr);
    json.key("duty_cycle").number(candidate.duty_cycle);
  }
  json.key("period_s").number(duration_s / candidate.r);
  json.key("frequency_hz").number(candidate.r / duration_s);
  json.key("fdot_hz_s").number(fdot_hz_s(candidate, duration_s));
  json.key("fddot_hz_s2").number(candidate.w / (duration_s * duration_s * duration_s));
  json.key("acceleration_m_s2").number(acceleration_m_s2(candidate, duration_s));
  json.key("r").number(candidate.r);
  json.key("z").number(candidate.z);
  json.key("w").number(candidate.w);
  json.key("harmonics").integer(candidate.harmonics);
  json.key("power").number(candidate.power);
  json.key("coherent_power").number(candidate.coherent_power);
  write_orbit(json, candidate.orbit);
  json.key("fits").objects(candidate.fits, write_fit);
}

HarmonicFit read_fit(const JsonObject& json) {
  return {.r = json.number("r"),
          .z = json.number("z"),
          .w = json.number("w"),
          .raw_power = json.number("raw_power"),
          .local_power = json.number("local_power"),
          .power = json.finite("power"),
          .phase_rad = json.number("phase_rad"),
          .centroid = json.number("centroid"),
          .purity = json.number("purity")};
}

FourierCandidate read_candidate(const JsonObject& json, const Path& origin) {
  FourierCandidate candidate = read_fourier_candidate(json);
  candidate.power = json.finite("power");
  candidate.sigma = json.finite("sigma");
  if (json.has("duty_cycle")) {
    candidate.snr = json.positive("snr");
    candidate.duty_cycle = json.positive("duty_cycle");
  }
  for (const JsonObject& fit : json.objects("fits")) {
    const double power = candidate.fits.emplace_back(read_fit(fit)).power;
    if (power < 0.0 || power > kMaxHarmonicPower) {
      throw InputError(origin, fmt::format("the candidate at r = {} has a harmonic of power {}",
                                           candidate.r, power));
    }
  }
  if (std::ssize(candidate.fits) != candidate.harmonics) {
    throw InputError(origin, fmt::format("the candidate at r = {} has {} harmonics but {} fits",
                                         candidate.r, candidate.harmonics, candidate.fits.size()));
  }
  return candidate;
}

}  // namespace

std::string accel_text_digest(std::string_view text) {
  return Digest().add(text).text();
}

std::string format_accel_json(const SearchRecord& record, std::string_view text_digest) {
  Index rows = 16;
  for (const FourierCandidate& candidate : record.result.candidates) {
    rows += 1 + candidate.harmonics;
  }
  JsonWriter json(kAccelJsonFormat, kFormatVersion, rows * kBytesPerFit);
  json.key("provenance").provenance(record.provenance);
  json.key("text_fnv1a").string(text_digest);
  write_series(json.key("series"), record);
  std::visit(
      [&](const auto* plan) {
        write_settings(json.key("settings"), plan->settings);
        write_plan(json.key("plan"), *plan);
      },
      record.plan);
  Index number = 0;
  json.key("candidates").objects(record.result.candidates, [&](JsonWriter& out, const auto& one) {
    write_candidate(out, one, ++number, record);
  });
  return std::move(json).finish();
}

AccelJson parse_accel_json(std::string_view text, const Path& origin) {
  const JsonDocument document(text, origin, kAccelJsonFormat, kFormatVersion);
  const JsonObject root = document.root();
  const JsonObject series = root.object("series");
  AccelJson result;
  result.series = {.dm = series.finite("dm"),
                   .stretch = {0.0, series.positive("duration_s"), series.start_mjd(),
                               series.boolean("barycentric")},
                   .sweep_s_per_dm = series.finite("sweep_s_per_dm"),
                   .sample_time_s = series.positive("sample_time_s"),
                   .source = series.string("source"),
                   .position = SkyPosition{series.finite("ra_deg"), series.finite("dec_deg")}};
  result.sigma_threshold = root.object("settings").finite("sigma");
  result.text_digest = root.string("text_fnv1a");
  for (const JsonObject& candidate : root.objects("candidates")) {
    result.candidates.push_back(read_candidate(candidate, origin));
  }
  return result;
}

}  // namespace stretto
