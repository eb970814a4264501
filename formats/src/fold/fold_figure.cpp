// The panels are where PRESTO puts them, since people know where to look.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "stretto/base/detail.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/fold/fold_files.hpp"
#include "stretto/timing/coordinates.hpp"

namespace stretto {
namespace {

constexpr int kPageWidth = 1400;
constexpr int kPageHeight = 1000;
constexpr int kShades = 32;
constexpr double kBottom = 0.065;
constexpr double kTop = 0.715;
constexpr const char* kChiLabel = "Reduced chi-squared";

/// The left and right of each column of panels.
struct Columns {
  std::array<double, 2> phase;
  std::array<double, 2> growth;
  std::array<double, 2> band;
  std::array<double, 2> spin;
};
constexpr Columns kWithBand{{0.058, 0.305}, {0.322, 0.41}, {0.48, 0.7}, {0.775, 0.985}};
constexpr Columns kWithoutBand{{0.058, 0.415}, {0.432, 0.57}, {}, {0.66, 0.985}};

PageArea area_of(const std::array<double, 2>& column, double bottom, double top) {
  return {column[0], column[1], bottom, top};
}

Curve vertical_line(double x, const PlotAxis& y, Colour colour, Stroke stroke) {
  return transposed(level_line(y, x, colour, stroke));
}

// ---- Rasters

std::vector<Colour> palette_through(const std::vector<Colour>& stops) {
  std::vector<Colour> palette;
  palette.reserve(kShades);
  for (int shade = 0; shade < kShades; ++shade) {
    palette.push_back(gradient_colour(stops, shade / (kShades - 1.0)));
  }
  return palette;
}

std::uint8_t shade_of(double value, double low, double high) {
  const double fraction = high > low ? (value - low) / (high - low) : 0.0;
  return static_cast<std::uint8_t>(std::clamp(fraction * kShades, 0.0, kShades - 1.0));
}

double quantile(std::vector<double> values, double fraction) {
  const auto nth =
      values.begin() + static_cast<Index>(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

/// Two turns of each profile in grey, averaged down to fit the panel. All rows share one scale, so
/// that fading and interference show. Quantiles set it, so one burst cannot hide the rest.
Raster turns_raster(const std::vector<double>& profiles, int bins) {
  const Index rows = std::ssize(profiles) / bins;
  const Index shown_rows = std::min<Index>(rows, 128);
  const Index shown_bins = std::min(bins, 128);
  std::vector<double> pixels(shown_rows * shown_bins);
  std::vector<int> counts(pixels.size());
  for (Index i = 0; i < std::ssize(profiles); ++i) {
    const Index pixel = i / bins * shown_rows / rows * shown_bins + i % bins * shown_bins / bins;
    pixels[pixel] += (profiles[i] - pixels[pixel]) / ++counts[pixel];
  }
  const double low = quantile(pixels, 0.1);
  const double high = std::max(quantile(pixels, 0.995), low + 3.5 * (quantile(pixels, 0.5) - low));
  Raster raster{2 * static_cast<int>(shown_bins),
                {},
                palette_through({colours::kWhite, {185, 185, 185}, colours::kBlack})};
  for (Index row = 0; row < shown_rows; ++row) {
    for (Index column = 0; column < 2 * shown_bins; ++column) {
      raster.pixels.push_back(shade_of(pixels[row * shown_bins + column % shown_bins], low, high));
    }
  }
  return raster;
}

/// The chi-squared plane of period and p-dot. Both rise as the trial indices fall, so both axes are
/// reversed. A pixel shows the highest of its trials.
Raster plane_raster(const std::vector<float>& chi, Index side) {
  const Index shown = ceil_div(side, ceil_div(side, 160));
  const auto [low, high] = std::ranges::minmax(chi);
  Raster raster{
      static_cast<int>(shown), std::vector<std::uint8_t>(shown * shown),
      palette_through({{12, 8, 56}, {92, 22, 126}, {188, 55, 84}, {249, 142, 9}, {252, 255, 164}})};
  for (Index i = 0; i < side * side; ++i) {
    std::uint8_t& pixel = raster.pixels[i / side * shown / side * shown + i % side * shown / side];
    pixel = std::max(pixel, shade_of(chi[side * side - 1 - i], low, high));
  }
  return raster;
}

// ---- Panels

/// The shift in bins that moves the peak to the middle of a turn, where no edge cuts it.
Index centring_shift(const std::vector<double>& profile) {
  const Index bins = std::ssize(profile);
  return (std::ranges::max_element(profile) - profile.begin() + bins - bins / 2) % bins;
}

/// Two turns of the fold's own phase, starting at centring_shift().
PlotAxis phase_axis(const FoldRecord& record, const char* label) {
  const double first =
      static_cast<double>(centring_shift(record.summary.profile)) / record.fold.spec.bins;
  return {.label = label, .low = first, .high = first + 2.0, .tick = 0.5};
}

std::vector<double> centred(std::vector<double> rows, const FoldRecord& record) {
  const Index shift = centring_shift(record.summary.profile);
  for (auto row = rows.begin(); row != rows.end(); row += record.fold.spec.bins) {
    std::rotate(row, row + shift, row + record.fold.spec.bins);
  }
  return rows;
}

Panel profile_panel(const FoldRecord& record, const PageArea& area) {
  const double deviation = std::sqrt(record.summary.bin_variance);
  const std::vector<double> profile = centred(record.summary.profile, record);
  const PlotAxis phase = phase_axis(record, "");
  std::vector<double> sigmas;
  sigmas.reserve(2 * profile.size());
  for (std::size_t i = 0; i < 2 * profile.size(); ++i) {
    sigmas.push_back(deviation > 0.0 ? profile[i % profile.size()] / deviation : 0.0);
  }
  const Curve steps = step_curve(phase, sigmas);
  const double low = std::min(std::ranges::min(steps.y), -1.0);
  const double high = std::max(std::ranges::max(steps.y), 1.0);
  const double margin = 0.08 * (high - low);
  const PlotAxis sigma{"Sigma", low - margin, high + margin};
  const Curve mean = level_line(phase, 0.0, colours::kGrey, Stroke::dashed);
  return {area, "Best profile, two turns", phase, sigma, {mean, steps}};
}

PlotAxis chi_axis(const std::vector<double>& values, const char* label) {
  return {label, 0.0, 1.1 * std::max(std::ranges::max(values), 1.5)};
}

Panel growth_panel(const FoldRecord& record, const PageArea& area) {
  Curve growth{{1.0}, {0.0}, colours::kBlue};
  for (const double chi : record.summary.reduced_chi_so_far) {
    growth.y.push_back(static_cast<double>(growth.x.size()) / record.fold.subints *
                       record.geometry.duration_s());
    growth.x.push_back(chi);
  }
  const PlotAxis time{"", 0.0, record.geometry.duration_s()};
  PlotAxis chi = chi_axis(growth.x, "Red. chi-squared");
  chi.tick = tick_for(chi, 3);
  return {area, "", chi, time, {vertical_line(1.0, time, colours::kGrey, Stroke::dotted), growth}};
}

/// Stretches each row over the same range.
std::vector<double> scaled_by_row(std::vector<double> rows, Index bins) {
  for (Index first = 0; first < std::ssize(rows); first += bins) {
    const std::span<double> row = std::span(rows).subspan(first, bins);
    const auto [low, high] = std::ranges::minmax(row);
    for (double& value : row) {
      value = high > low ? (value - low) / (high - low) : 0.0;
    }
  }
  return rows;
}

Panel phase_panel(const FoldRecord& record, const PageArea& area, const PlotAxis& y,
                  const std::vector<double>& rows) {
  const int bins = record.fold.spec.bins;
  const Raster image = turns_raster(
      centred(record.page.scales_parts ? scaled_by_row(rows, bins) : rows, record), bins);
  return {area, "", phase_axis(record, "Phase"), y, {}, image};
}

Panel band_panel(const FoldRecord& record, const PageArea& area) {
  const FoldGeometry& geometry = record.geometry;
  const PlotAxis frequency =
      frequency_axis(geometry.freq_mhz, geometry.channel_width_mhz,
                     geometry.subbands * geometry.subband_channels - geometry.channels());
  return phase_panel(record, area, frequency, record.summary.by_subband);
}

/// Chi-squared along one axis of the search. `best` is marked in red, and `folded` in grey.
Panel cut_panel(const FoldRecord& record, const PageArea& area, const PlotAxis& axis, Curve cut,
                double folded, double best) {
  for (double& chi : cut.y) {
    chi /= record.summary.independence;
  }
  cut.colour = colours::kBlue;
  PlotAxis chi = chi_axis(cut.y, area.top - area.bottom < 0.17 ? "Red. chi-sq." : kChiLabel);
  chi.tick = tick_for(chi, 4);
  const Curve folded_line = vertical_line(folded, chi, colours::kGrey, Stroke::dashed);
  const Curve best_line = vertical_line(best, chi, colours::kRed, Stroke::solid);
  return {area, "", axis, chi, {folded_line, best_line, std::move(cut)}};
}

Panel dm_panel(const FoldRecord& record, const PageArea& area) {
  const std::vector<double>& dms = record.grid.dms;
  const std::vector<float>& chi = record.search.chi_by_dm;
  // DM 0 stands clear of the frame, so that a peak there can be seen.
  PlotAxis axis{"DM (pc/cm3)", dms.front() - 0.02 * (dms.back() - dms.front()), dms.back()};
  axis.tick = tick_for(axis, 5);
  Panel panel = cut_panel(record, area, axis, {dms, {chi.begin(), chi.end()}}, record.fold.spec.dm,
                          record.search.dm);
  // Interference peaks at this mark. If DM 0 is off the axis, it stands at the edge.
  const std::vector<double> at_zero{record.summary.reduced_chi_at_dm_zero};
  panel.markers.push_back({{std::max(0.0, 0.5 * (axis.low + dms.front()))},
                           at_zero,
                           {11.0},
                           colours::kOrange,
                           Symbol::disc});
  panel.x.label += "; the dot is at 0";
  panel.y.high = std::max(panel.y.high, 1.1 * at_zero.front());
  return panel;
}

/// An axis of offsets from the folded value, in a power of ten that keeps its numbers short.
struct OffsetAxis {
  OffsetAxis(std::string_view name, std::string_view unit, double per_trial, int reach) {
    const double magnitude = std::floor(std::log10(std::abs(per_trial) * reach / 2.0));
    const double exponent = std::abs(magnitude) <= 1.0 ? 0.0 : magnitude;
    step = per_trial / std::pow(10.0, exponent);
    const double end = std::abs(step) * (reach + 0.5);
    axis = {exponent == 0.0 ? fmt::format("{} offset ({})", name, unit)
                            : fmt::format("{} offset (1e{:.0f} {})", name, exponent, unit),
            -end, end};
    axis.tick = tick_for(axis, 6);
  }

  PlotAxis axis;
  double step;
};

/// A bar for each segment in which the source was seen.
Panel sighting_panel(const FoldRecord& record, const PageArea& area, const char* label,
                     const std::function<double(const Sighting&)>& value) {
  Curve bars{{}, {}, colours::kSky};
  Markers middles{{}, {}, {6.0}, colours::kBlue, Symbol::disc};
  for (const Sighting& one : record.page.sightings) {
    bars.x.insert(bars.x.end(), {one.start_s, one.end_s, NAN});
    bars.y.insert(bars.y.end(), 3, value(one));
    middles.x.push_back(0.5 * (one.start_s + one.end_s));
    middles.y.push_back(value(one));
  }
  const auto [low, high] = std::ranges::minmax(middles.y);
  const double margin = std::max(0.15 * (high - low), 0.5);
  PlotAxis x{"Time in the observation (s)", 0.0, record.inf.duration_s()};
  PlotAxis y{label, low - margin, high + margin};
  x.tick = tick_for(x, 5);
  y.tick = tick_for(y, 5);
  return {area, "", x, y, {bars}, {}, {middles}};
}

void add_sighting_panels(const FoldRecord& record, const PageArea& upper, const PageArea& lower,
                         Figure& figure) {
  const double freq_hz = record.preferred_frame().spin.freq_hz;
  figure.panels.push_back(sighting_panel(record, upper, "P offset (ppm)", [=](const Sighting& one) {
    return 1e6 * (one.period_s * freq_hz - 1.0);
  }));
  figure.panels.push_back(
      sighting_panel(record, lower, "Accel. (m/s2)", &Sighting::acceleration_m_s2));
}

void add_spin_panels(const FoldRecord& record, const std::array<double, 2>& column,
                     Figure& figure) {
  const FoldGrid& grid = record.grid;
  const FoldTrial& best = record.search.trial;
  const double scale = -1.0 / (grid.centre.freq_hz * grid.centre.freq_hz);
  const OffsetAxis period("Period", "ms", 1e3 * scale * grid.step.freq_hz, grid.reach);
  const OffsetAxis pdot("P-dot", "s/s", scale * grid.step.fdot_hz_s, grid.reach);
  const auto chi_at = [&](Index freq, Index fdot) {
    return record.search.chi_plane[(fdot + grid.reach) * grid.side() + freq + grid.reach];
  };
  Curve by_period;
  Curve by_pdot;
  for (int step = -grid.reach; step <= grid.reach; ++step) {
    by_period.x.push_back(step * period.step);
    by_period.y.push_back(chi_at(step, best.fdot));
    by_pdot.x.push_back(step * pdot.step);
    by_pdot.y.push_back(chi_at(best.freq, step));
  }
  const double x = best.freq * period.step;
  const double y = best.fdot * pdot.step;
  const PageArea upper = area_of(column, 0.595, kTop);
  const PageArea lower = area_of(column, 0.41, 0.53);
  if (record.page.sightings.empty()) {
    figure.panels.push_back(cut_panel(record, upper, pdot.axis, by_pdot, 0.0, y));
    figure.panels.push_back(cut_panel(record, lower, period.axis, by_period, 0.0, x));
  } else {
    add_sighting_panels(record, upper, lower, figure);
  }
  const Raster plane = plane_raster(record.search.chi_plane, grid.side());
  const Markers ring{{x}, {y}, {22.0}, colours::kWhite};
  figure.panels.push_back(
      {area_of(column, kBottom, 0.345), "", period.axis, pdot.axis, {}, plane, {ring}});
}

// ---- The heading

/// Formats "value +/- error", both rounded to the error's second digit.
std::string with_error(double value, double error) {
  if (!std::isfinite(error) || error <= 0.0) {
    return fmt::format("{:.6g}", value);
  }
  const int decimals = std::clamp(1 - static_cast<int>(std::floor(std::log10(error))), 0, 14);
  return fmt::format("{:.{}f} +/- {:.{}f}", value, decimals, error, decimals);
}

std::string with_error_and_power(double value, double error) {
  const double exponent = std::floor(std::log10(std::max(std::abs(value), error)));
  const double unit = std::pow(10.0, exponent);
  return fmt::format("({}) e{:.0f}", with_error(value / unit, error / unit), exponent);
}

std::vector<Detail> observation_details(const FoldRecord& record) {
  const Observation& observation = record.inf.observation;
  const auto epoch = [](const std::optional<FramedSpin>& frame) {
    return frame ? fmt::format("{:.9f}", frame->epoch.days()) : "N/A";
  };
  const auto known = [](const std::string& text) { return text.empty() ? "Unknown" : text; };
  const SkyPosition position{observation.ra_deg, observation.dec_deg};
  const auto [longitude_deg, latitude_deg] = to_galactic(position);
  return {
      {"Source", known(observation.source)},
      {"Telescope", known(observation.telescope)},
      {"J2000",
       format_right_ascension(observation.ra_deg) + " " + format_declination(observation.dec_deg)},
      {"Galactic", position.is_set()
                       ? fmt::format("l = {:.3f}, b = {:.3f}", longitude_deg, latitude_deg)
                       : "N/A"},
      {"Epoch, topo", epoch(record.topocentric)},
      {"Epoch, bary", epoch(record.barycentric)},
      {"Folded", fmt::format("{} x {:.6g} us = {:.5g} s", record.geometry.spectra.size(),
                             1e6 * record.geometry.sample_time_s, record.geometry.duration_s())},
      {"Data", fmt::format("mean {:.5g}, deviation {:.4g}", record.summary.data_mean,
                           std::sqrt(record.summary.data_variance))},
      {"Cut into",
       fmt::format("{} bins, {} parts, {} sub-band{}", record.fold.spec.bins, record.fold.subints,
                   record.fold.subbands, record.fold.subbands > 1 ? "s" : "")}};
}

std::vector<Detail> result_details(const FoldRecord& record) {
  const FoldSummary& summary = record.summary;
  const double duration_s = record.geometry.duration_s();
  const auto period_in = [&](const std::optional<FramedSpin>& frame) {
    return frame ? with_error(1e3 / frame->spin.freq_hz,
                              1e3 * period_errors(frame->spin, summary, duration_s).period_s)
                 : "N/A";
  };
  const Spin& spin = record.preferred_frame().spin;
  const SpinPeriod best = spin.period();
  const SpinPeriod errors = period_errors(spin, summary, duration_s);
  const std::string frame = record.barycentric ? "bary" : "topo";
  const double log10_chance = summary.log_chance / std::log(10.0);
  return {
      {"Red. chi-squared", fmt::format("{:.3f} with {:.1f} d.o.f.", summary.reduced_chi,
                                       (record.fold.spec.bins - 1) * summary.independence)},
      {"Chance of noise", log10_chance > -300.0
                              ? fmt::format("{:.2g} in one trial", std::exp(summary.log_chance))
                              : "under 1e-300"},
      {"P, topo (ms)", period_in(record.topocentric)},
      {"P, bary (ms)", period_in(record.barycentric)},
      {"P', " + frame + " (s/s)", with_error_and_power(best.pdot, errors.pdot)},
      record.orbit
          ? Detail{"Orbit", fmt::format("{:.5g} s, a sin i {:.4g} lt-s", record.orbit->period_s,
                                        record.orbit->radius_s)}
          : Detail{"P'', " + frame + " (s/s2)", with_error_and_power(best.pddot_s, errors.pddot_s)},
      {"Accel. (m/s2)", with_error(kSpeedOfLight_m_s * spin.fdot_hz_s / spin.freq_hz,
                                   kSpeedOfLight_m_s * errors.pdot / best.period_s)},
      {"DM, on grid",
       fmt::format("{:.3f}; folded at {:.3f}", record.search.dm, record.fold.spec.dm)},
      {"DM, refined", std::isfinite(summary.refined_dm.error)
                          ? with_error(summary.refined_dm.dm, summary.refined_dm.error)
                          : "N/A"}};
}

void add_details(const std::vector<Detail>& details, double left, double values_left, double right,
                 Figure& figure) {
  constexpr Colour kDim{105, 105, 105};
  double y = 0.905;
  for (const auto& [name, value] : details) {
    figure.captions.push_back({left, y, name, 0.95, kDim});
    figure.captions.push_back({values_left, y, value, 0.95, colours::kBlack, right});
    y -= 0.0205;
  }
}

void add_heading(const FoldRecord& record, Figure& figure) {
  constexpr double kLeft = 0.44;
  const FoldSummary& summary = record.summary;
  const bool has_error = std::isfinite(summary.refined_dm.error);
  const std::string dm = has_error ? with_error(summary.refined_dm.dm, summary.refined_dm.error)
                                   : fmt::format("{:.2f}", record.search.dm);
  figure.captions.push_back(
      {kLeft, 0.962,
       fmt::format("P = {:.7g} ms     DM = {}     {:.1f} sigma",
                   1e3 / record.preferred_frame().spin.freq_hz, dm, summary.sigma),
       1.45});
  const std::string& known = record.page.known;
  figure.captions.push_back(
      {kLeft, 0.934,
       (known.empty() ? "" : known + ":  ") + record.candidate + "  in  " + record.input_name, 1.05,
       known.empty() ? colours::kBlack : colours::kBlue});
  add_details(observation_details(record), kLeft, kLeft + 0.073, 0.708, figure);
  add_details(result_details(record), 0.715, 0.815, 0.995, figure);
}

}  // namespace

Figure fold_figure(const FoldRecord& record) {
  const bool has_band = record.fold.subbands > 1;
  const Columns& columns = has_band ? kWithBand : kWithoutBand;
  Figure figure{kPageWidth, kPageHeight, {}, {}};
  figure.panels.push_back(profile_panel(record, area_of(columns.phase, kTop + 0.008, 0.945)));
  figure.panels.push_back(phase_panel(record, area_of(columns.phase, kBottom, kTop),
                                      {"Time (s)", 0.0, record.geometry.duration_s()},
                                      record.summary.by_subint));
  figure.panels.push_back(growth_panel(record, area_of(columns.growth, kBottom, kTop)));
  if (has_band) {
    figure.panels.push_back(band_panel(record, area_of(columns.band, 0.33, kTop)));
    figure.panels.push_back(dm_panel(record, area_of(columns.band, kBottom, 0.265)));
  }
  add_spin_panels(record, columns.spin, figure);
  add_heading(record, figure);
  return figure;
}

}  // namespace stretto
