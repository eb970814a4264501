#include "stretto/formats/dedisp/dm_plan_figure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "stretto/formats/dedisp/dm_plan_files.hpp"

namespace stretto {
namespace {

constexpr PageArea kFrame{0.07, 0.70, 0.09, 0.88};
constexpr int kPointsPerRow = 400;

using Term = std::function<double(const PlannedRange&, double dm)>;

/// Follows a smearing, in milliseconds, through every row.
Curve trace(const DmPlan& plan, const Term& term_s, Curve curve) {
  for (const PlannedRange& row : plan.ranges) {
    for (int point = 0; point <= kPointsPerRow; ++point) {
      const double dm = row.low_dm + (row.end_dm() - row.low_dm) * point / kPointsPerRow;
      curve.x.push_back(dm);
      // A channel's smearing falls to 0, which a logarithmic axis shows as a drop off the page.
      curve.y.push_back(std::max(1000.0 * term_s(row, dm), 1e-12));
    }
  }
  return curve;
}

/// The total comes first, and the least possible second.
std::vector<Curve> smearing_curves(const DmPlan& plan) {
  std::vector<Curve> curves;
  const auto add = [&](const char* name, Colour colour, Stroke stroke, const Term& term_s) {
    curves.push_back(
        trace(plan, term_s, {{}, {}, colour, stroke, curves.empty() ? 3.0 : 2.0, name}));
  };
  const auto part = [&](double Smearing::*term) -> Term {
    return
        [&plan, term](const PlannedRange& row, double dm) { return plan.smearing(row, dm).*term; };
  };
  add("Total", colours::kBlack, Stroke::solid,
      [&](const PlannedRange& row, double dm) { return plan.smearing(row, dm).total_s(); });
  add("Least that any plan gives", colours::kOrange, Stroke::solid,
      [&](const PlannedRange&, double dm) { return plan.least_smearing(dm).total_s(); });
  add("Within a channel", colours::kBlue, Stroke::dashed, part(&Smearing::channel_s));
  add("Sample time", colours::kGreen, Stroke::solid, part(&Smearing::downsampled_s));
  add("DM step", colours::kRed, Stroke::dashed, part(&Smearing::step_s));
  if (plan.settings.subbands > 0) {
    add("Sub-band DM step", colours::kPurple, Stroke::solid, part(&Smearing::subband_s));
  }
  return curves;
}

Panel smearing_panel(const DmPlan& plan) {
  Panel panel{kFrame,
              "",
              {"Dispersion measure (pc/cm3)", plan.settings.low_dm, plan.ranges.back().end_dm()},
              {"Smearing (ms)", 0.0, 0.0, true},
              smearing_curves(plan)};
  panel.y.low = 0.2 * std::ranges::min(panel.curves[1].y);
  // The top quarter is left to the key.
  const double highest = std::ranges::max(panel.curves[0].y);
  panel.y.high = highest * std::cbrt(highest / panel.y.low);
  return panel;
}

void add_row_list(const DmPlan& plan, Figure& figure) {
  constexpr std::array kColumns = {0.715, 0.79, 0.832, 0.888, 0.942};
  double y = kFrame.top - 0.015;
  const auto add_line = [&](const std::array<std::string, kColumns.size()>& fields) {
    for (std::size_t column = 0; column < fields.size(); ++column) {
      figure.captions.push_back({kColumns.at(column), y, fields.at(column)});
    }
    y -= 0.032;
  };
  add_line({"From DM", "Step", "Downs.", "Trials", "Work"});
  Index trials = 0;
  for (const PlannedRange& row : plan.ranges) {
    add_line({fmt::format("{:g}", row.low_dm), fmt::format("{:g}", row.dm_step),
              fmt::format("{}", row.downsample), fmt::format("{}", row.trials),
              fmt::format("{:.1f}%", 100.0 * row.work_fraction)});
    trials += row.trials;
  }
  add_line({"All", "", "", fmt::format("{}", trials), ""});
}

}  // namespace

Figure dm_plan_figure(const DmPlan& plan) {
  const DmPlanSettings& settings = plan.settings;
  std::string subtitle = describe(settings.sampling);
  if (settings.coherent_dm != 0.0) {
    subtitle += fmt::format("; coherent DM {:g}", settings.coherent_dm);
  }
  if (settings.subbands > 0) {
    subtitle += fmt::format("; {} sub-bands", settings.subbands);
  }
  Figure figure;
  figure.panels = {smearing_panel(plan)};
  figure.captions = {
      {kFrame.left, 0.945,
       fmt::format("Dedispersion plan for DM {:g} to {:g}", settings.low_dm, settings.high_dm),
       1.5},
      {kFrame.left, 0.905, subtitle}};
  add_row_list(plan, figure);
  return figure;
}

}  // namespace stretto
