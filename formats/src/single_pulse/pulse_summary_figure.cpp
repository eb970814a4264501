#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "stretto/formats/base/text.hpp"
#include "stretto/formats/single_pulse/pulse_figures.hpp"

namespace stretto {
namespace {

constexpr PageArea kSnrCountArea{0.075, 0.315, 0.60, 0.85};
constexpr PageArea kDmCountArea{0.40, 0.64, 0.60, 0.85};
constexpr PageArea kSnrArea{0.725, 0.965, 0.60, 0.85};
constexpr PageArea kTimeArea{0.075, 0.965, 0.075, 0.495};
constexpr int kSnrBins = 40;
constexpr int kMaxDmBins = 100;
constexpr Index kNumbered = 5;
constexpr double kMaxRingPixels = 22.0;
constexpr double kMaxLinearSnrRatio = 8.0;  // Times the threshold.
constexpr const char* kDmLabel = "DM (pc/cm3)";

struct PlottedEvent {
  double dm;
  double time_s;
  double snr;
  bool is_interference;
};

/// The events on the page, and its ranges.
struct Page {
  std::vector<PlottedEvent> events;
  PlotAxis time;
  PlotAxis dm;
  PlotAxis snr;

  bool shows(const PulseEvent& event) const {
    return time.low <= event.time_s && event.time_s <= time.high;
  }
};

PlotAxis with_margin(PlotAxis axis, double fraction) {
  const double margin = axis.high > axis.low ? fraction * (axis.high - axis.low) : 1.0;
  axis.low -= margin;
  axis.high += margin;
  return axis;
}

double value_along(const PlotAxis& axis, double fraction) {
  return axis.logarithmic ? axis.low * std::pow(axis.high / axis.low, fraction)
                          : std::lerp(axis.low, axis.high, fraction);
}

int bin_of(const PlotAxis& axis, double value, int bins) {
  const double place = fraction_along(axis, value) * bins;
  return place > 0.0 ? static_cast<int>(std::min(place, bins - 1.0)) : 0;
}

Page lay_out(const PulseRecord& record, double start_s, double end_s) {
  double last_s = record.duration_s;
  for (const PulseEvent& event : record.events) {
    last_s = std::max(last_s, event.time_s);
  }
  Page page{{},
            {"Time (s)", start_s, std::max(start_s, std::min(end_s, last_s))},
            {kDmLabel, HUGE_VAL, -HUGE_VAL},
            {"S/N", record.threshold, record.threshold + 2.0}};
  const auto include_dm = [&](double dm) {
    page.dm = {kDmLabel, std::min(page.dm.low, dm), std::max(page.dm.high, dm)};
  };
  std::ranges::for_each(record.trial_dms, include_dm);
  for (std::size_t i = 0; i < record.events.size(); ++i) {
    if (const PulseEvent& event = record.events[i]; page.shows(event)) {
      const Candidate& owner = record.clusters.candidates[record.clusters.candidate_of[i]];
      page.events.push_back({event.dm, event.time_s, event.snr, is_interference(owner)});
      page.snr.high = std::max<double>(page.snr.high, event.snr);
      include_dm(event.dm);
    }
  }
  if (page.dm.low > page.dm.high) {
    include_dm(0.0);
  }
  page.snr.logarithmic = page.snr.high > kMaxLinearSnrRatio * page.snr.low;
  page.snr.high = value_along(page.snr, 1.06);
  return page;
}

/// The outline of a histogram. Empty bins are drawn at the height `floor`.
Curve outline(const std::vector<double>& counts, const PlotAxis& axis, double floor,
              Colour colour) {
  Curve curve{{axis.low}, {floor}, colour};
  const auto bins = static_cast<double>(counts.size());
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    curve.x.insert(curve.x.end(),
                   {curve.x.back(), value_along(axis, static_cast<double>(bin + 1) / bins)});
    curve.y.insert(curve.y.end(), 2, std::max(counts[bin], floor));
  }
  curve.x.push_back(axis.high);
  curve.y.push_back(floor);
  return curve;
}

Panel histogram(const Page& page, Panel panel, const PlotAxis& range, int bins,
                double PlottedEvent::*field) {
  std::array<std::vector<double>, 2> counts;
  counts.fill(std::vector<double>(bins));
  for (const PlottedEvent& event : page.events) {
    ++counts.at(event.is_interference ? 0 : 1)[bin_of(range, event.*field, bins)];
  }
  const double most = std::max(std::ranges::max(counts[0]), std::ranges::max(counts[1]));
  panel.y.high = panel.y.logarithmic ? std::max(2.0 * most, 20.0) : std::max(1.1 * most, 5.0);
  if (std::ranges::max(counts[0]) > 0.0) {
    panel.curves.push_back(outline(counts[0], range, panel.y.low, colours::kOrange));
  }
  panel.curves.push_back(outline(counts[1], range, panel.y.low, colours::kBlue));
  return panel;
}

/// Each bin spans a whole number of evenly spaced DM trials, which avoids aliasing.
Panel dm_histogram(const Page& page, Index trials) {
  const Index per_bin = ceil_div(std::max<Index>(trials, 1), kMaxDmBins);
  const auto bins = static_cast<int>(ceil_div(std::max<Index>(trials, 1), per_bin));
  PlotAxis range = with_margin(page.dm, 0.5 / static_cast<double>(std::max<Index>(trials - 1, 1)));
  if (trials > 1) {
    range.high = range.low + (range.high - range.low) * static_cast<double>(bins * per_bin) /
                                 static_cast<double>(trials);
  }
  return histogram(page, {kDmCountArea, "", with_margin(range, 0.02), {"Events", 0.0}}, range, bins,
                   &PlottedEvent::dm);
}

/// Where events of one kind fall within a few pixels of each other, only the strongest is drawn.
void scatter(const Page& page, double PlottedEvent::*x, double PlottedEvent::*y, Symbol symbol,
             const std::function<double(double snr)>& diameter_pixels, Panel& panel) {
  constexpr double kThinningPixels = 4.0;
  const Figure usual;
  const PageArea& area = panel.area;
  const int columns =
      static_cast<int>((area.right - area.left) * usual.width_pixels / kThinningPixels);
  const int rows = static_cast<int>((area.top - area.bottom) * usual.height_pixels / 2.0);
  for (const bool is_interference : {true, false}) {
    std::vector<const PlottedEvent*> strongest(Index{columns} * rows);
    for (const PlottedEvent& event : page.events) {
      const PlottedEvent*& best =
          strongest[bin_of(panel.y, event.*y, rows) * columns + bin_of(panel.x, event.*x, columns)];
      if (event.is_interference == is_interference && (best == nullptr || event.snr > best->snr)) {
        best = &event;
      }
    }
    std::erase(strongest, nullptr);
    Markers markers{{}, {}, {}, is_interference ? colours::kOrange : colours::kBlue, symbol};
    for (const PlottedEvent* event : strongest) {
      markers.x.push_back(event->*x);
      markers.y.push_back(event->*y);
      markers.diameter_pixels.push_back(diameter_pixels(event->snr));
    }
    if (!strongest.empty()) {
      panel.markers.push_back(std::move(markers));
    }
  }
}

Panel snr_panel(const Page& page) {
  Panel panel{kSnrArea, "", with_margin(page.dm, 0.03), page.snr};
  scatter(
      page, &PlottedEvent::dm, &PlottedEvent::snr, Symbol::disc, [](double) { return 3.5; }, panel);
  return panel;
}

Panel time_panel(const Page& page) {
  Panel panel{kTimeArea, "", with_margin(page.time, 0.01), with_margin(page.dm, 0.05)};
  const auto diameter_pixels = [&](double snr) {
    return std::min(3.0 + 2.5 * std::sqrt(std::max(snr - page.snr.low, 0.0)), kMaxRingPixels);
  };
  scatter(page, &PlottedEvent::time_s, &PlottedEvent::dm, Symbol::ring, diameter_pixels, panel);
  return panel;
}

/// Numbers the first candidates in the panel of DM against time.
void number_candidates(const PulseRecord& record, const Page& page, Figure& figure) {
  const Panel& panel = figure.panels.back();
  const auto& candidates = record.clusters.candidates;
  for (Index i = 0; i < std::min(kNumbered, std::ssize(candidates)); ++i) {
    const PulseEvent& peak = candidates[i].pulse().peak;
    if (is_interference(candidates[i]) || !page.shows(peak)) {
      continue;
    }
    const double along = fraction_along(panel.x, peak.time_s);
    const double up = fraction_along(panel.y, peak.dm);
    figure.captions.push_back(
        {std::lerp(kTimeArea.left, kTimeArea.right, along) + (along < 0.95 ? 0.008 : -0.017),
         std::lerp(kTimeArea.bottom, kTimeArea.top, up) + (up < 0.9 ? 0.011 : -0.026),
         std::to_string(i + 1), 1.1});
  }
}

std::string describe(const Observation& observation) {
  std::string text;
  for (const std::string& part :
       {observation.source, observation.telescope, observation.instrument}) {
    text += part.empty() || part == "Unknown" ? "" : part + ";  ";
  }
  if (observation.start.day == 0) {
    return text;
  }
  return text + fmt::format("RA {}, Dec {};  MJD {:.6f} ({})",
                            format_right_ascension(observation.ra_deg),
                            format_declination(observation.dec_deg), observation.start.days(),
                            observation.barycentric ? "barycentric" : "topocentric");
}

void add_heading(const PulseRecord& record, Figure& figure) {
  const auto& candidates = record.clusters.candidates;
  const Index interference = std::ranges::count_if(candidates, is_interference);
  const double left = kTimeArea.left;
  figure.captions.push_back({left, 0.955, "Single pulses in " + record.name, 1.5});
  figure.captions.push_back({left, 0.918, describe(record.observation)});
  figure.captions.push_back(
      {left, 0.886,
       fmt::format("DM trials: {};  events above S/N {:g}: {};  candidates: {}",
                   record.trial_dms.size(), record.threshold, record.events.size(),
                   std::ssize(candidates) - interference)});
  if (interference > 0) {
    figure.captions.push_back({kSnrArea.left, kTimeArea.top + 0.012,
                               fmt::format("Interference, near DM 0: {}", interference), 1.0,
                               colours::kOrange});
  }
  if (interference < std::ssize(candidates)) {
    const PulseEvent& best = candidates.front().pulse().peak;
    figure.captions.push_back(
        {left, kTimeArea.top + 0.012,
         fmt::format("1: S/N {:.1f} at DM {:.2f} and {:.4f} s, {:.3g} ms wide", best.snr, best.dm,
                     best.time_s, 1000.0 * best.width_s)});
  }
}

}  // namespace

Figure pulse_summary_figure(const PulseRecord& record, double start_s, double end_s) {
  const Page page = lay_out(record, start_s, end_s);
  Figure figure;
  figure.panels = {histogram(page, {kSnrCountArea, "", page.snr, {"Events", 0.5, 0.0, true}},
                             page.snr, kSnrBins, &PlottedEvent::snr),
                   dm_histogram(page, std::ssize(record.trial_dms)), snr_panel(page),
                   time_panel(page)};
  number_candidates(record, page, figure);
  add_heading(record, figure);
  return figure;
}

}  // namespace stretto
