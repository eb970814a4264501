#include "psrsurvey/selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <system_error>
#include <utility>

#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

/// Parses a list with commas into `chosen`, in lower case.
CommandLine::Parser any_of(std::vector<std::string> allowed, std::set<std::string>& chosen) {
  return [allowed = std::move(allowed), &chosen](const std::string& text) {
    for (const std::string_view word : split_at(text, ',')) {
      if (std::ranges::count(allowed, lower_case(word), lower_case) == 0) {
        throw UsageError(fmt::format("'{}' is not one of {}", word, fmt::join(allowed, ", ")));
      }
      chosen.insert(lower_case(word));
    }
  };
}

}  // namespace

const char* name_of(SourceClass source_class) {
  constexpr std::array kClassNames = {"new", "known", "interference"};
  return kClassNames.at(static_cast<std::size_t>(source_class));
}

std::string explain(const SurveySource& source) {
  switch (source.sign) {
    case InterferenceSign::many_beams:
      return "interference: it is in beams far apart, or in most beams, at one time";
    case InterferenceSign::many_places:
      return "interference: it recurs over the sky at one topocentric frequency";
    case InterferenceSign::rejected:
      return "interference: the beam in which it is strongest rejected it";
    case InterferenceSign::none:
      break;
  }
  if (source.epochs > 1) {
    return fmt::format("confirmed: seen at {} epochs", source.epochs);
  }
  return source.beams > 1 ? fmt::format("it fades over {} beams", source.beams) : "";
}

std::string short_path(const Path& path) {
  std::error_code unknown;
  static const Path current = std::filesystem::current_path(unknown);
  const Path relative = path.lexically_relative(current);
  return !relative.empty() && relative.native().size() < path.native().size() ? relative : path;
}

SelectionOptions::SelectionOptions(Tool& tool) : tool_(tool), catalogue_(tool) {
  constexpr CommandLine::Limits kAny{0.0, 1e12};
  CommandLine& line = tool.command_line();
  line.section("Comparing beams");
  catalogue_.declare();
  line.option("known-radius", known_.radius_deg, {0.0, 180.0},
              "How far from a beam a known pulsar can be seen (deg)");
  line.option("beam-width", beam_width_arcmin_, {1e-4, 1e4},
              "At half power (arcmin) [each header's, or a 64 m dish's]");
  line.section("Selection");
  line.choice("kind", kind_, {"periodic", "burst"}, "Only sources of this kind");
  line.custom("class", "LIST", any_of({"new", "known", "interference"}, classes_),
              "Any of new, known and interference, with commas");
  line.custom(
      "label", "LIST",
      any_of({"T1_CAND", "T2_CAND", "KNOWN_PSR", "NB_PSR", "RFI", "NOISE", "UNCAT"}, labels_),
      "Any of CandyJar's classes, with commas; UNCAT for no label");
  line.option("min-snr", min_snr_, kAny, "The least S/N in the best beam");
  line.option("min-dm", min_dm_, kAny, "The lowest DM");
  line.option("max-dm", max_dm_, kAny, "The highest DM");
  line.option("min-period", min_period_s_, kAny, "The shortest period (s)");
  line.option("max-period", max_period_s_, kAny, "The longest period (s)");
  line.option("min-epochs", min_epochs_, {1, 1e6}, "The fewest epochs at which it is seen");
  line.option("top", top_, {1, 1e12}, "Only the first so many [all for list, and otherwise 1000]");
}

bool SelectionOptions::accepts(const SurveySource& source, const SurveySignal& best) const {
  const bool has_period = best.is_burst
                              ? !min_period_s_ && !max_period_s_
                              : 1.0 / best.freq_hz >= min_period_s_.value_or(0.0) &&
                                    1.0 / best.freq_hz <= max_period_s_.value_or(HUGE_VAL);
  return has_period && (kind_.empty() || best.is_burst == (kind_ == "burst")) &&
         (classes_.empty() || classes_.contains(name_of(source.source_class))) &&
         (labels_.empty() ||
          labels_.contains(source.label.empty() ? "uncat" : lower_case(source.label))) &&
         best.snr >= min_snr_ && std::max(best.dm, 0.0) >= min_dm_ &&
         best.dm <= max_dm_.value_or(HUGE_VAL) && source.epochs >= min_epochs_;
}

Selection SelectionOptions::select(const SurveyDatabase& database,
                                   std::optional<Index> default_top) {
  Monitor& monitor = tool_.monitor();
  known_.pulsars = catalogue_.get().pulsars;
  Selection selection{monitor.time("read", [&] { return database.load(); }), {}, {}, {}};
  for (SurveyBeam& beam : selection.survey.beams) {
    beam.width_deg = beam_width_arcmin_ ? *beam_width_arcmin_ / 60.0 : beam.width_deg;
  }
  SurveyList list = monitor.time("compare", [&] { return list_sources(selection.survey, known_); });
  selection.all = std::move(list.sources);
  selection.missed = std::move(list.missed);
  for (Index place = 0; place < std::ssize(selection.all); ++place) {
    if (accepts(selection.all[place], selection.best_of(selection.all[place]))) {
      selection.chosen.push_back(place);
    }
  }
  const Index count = std::ssize(selection.chosen);
  selection.chosen.resize(std::min(count, top_.value_or(default_top.value_or(count))));
  if (!top_ && std::ssize(selection.chosen) < count) {
    tool_.console().note(fmt::format("taking the first {} of {} sources; --top takes more",
                                     selection.chosen.size(), count));
  }
  return selection;
}

}  // namespace stretto
