#include "prepfold/fold_options.hpp"

#include <vector>

namespace stretto {
namespace {

constexpr int kSlowBins = 100;
constexpr int kTimingSubints = 60;
constexpr FoldGridSettings kFineGrid{
    .period_step = 1, .pdot_step = 2, .period_reach = 1, .dm_step = 1, .dm_reach = 1};

void refuse_unsupported(CommandLine& command_line) {
  command_line.refuse({"events", "days", "mjds", "double", "offset"},
                      "lists of events are not folded");
  command_line.refuse({"rzwcand", "rzwfile"}, "use -accelcand and -accelfile");
  command_line.refuse({"samples"}, "each sample is taken as an integral over its time");
  command_line.refuse({"normalize"}, "the data are folded as they are");
  command_line.refuse({"allgrey", "justprofs"}, "the page has one form; show_pfd draws others");
  command_line.refuse({"debug"}, "--timing gives the time by stage");
}

}  // namespace

FoldOptions::FoldOptions(CommandLine& command_line) {
  command_line.section("How to fold");
  command_line.option("n", settings_.bins, {2, kMaxFoldBins},
                      "Bins in the profile [the samples in a period, 64 at most]");
  command_line.option("npart", settings_.subints, {1, kMaxFoldSubints},
                      "Sub-integrations [64, or fewer so that each holds a turn]");
  command_line.option("nsub", settings_.subbands, {1, kMaxChannels},
                      "Sub-bands, which must divide the channels");
  command_line.option("start", settings_.start, {0.0, 1.0}, "The fraction of the data to start at");
  command_line.option("end", settings_.end, {0.0, 1.0}, "The fraction of the data to end at");
  command_line.option("phs", settings_.phase_turns, {0.0, 1.0}, "The phase of the first sample");
  command_line.flag("runavg", subtracts_mean_,
                    "Subtract a running mean from a series or from sub-bands");
  declare_search(command_line);
  command_line.section("Results");
  command_line.flag("fixchi", settings_.calibrate_chi,
                    "Scale chi-squared so that it is 1 away from the signal");
  command_line.choice("plots", plots_, {"both", "png", "none"},
                      "Draw PNG and PostScript, or less [both; png for a list]");
  command_line.flag("scaleparts", scales_parts_, "Give each row of the grey panels its own scale");
  command_line.flag("noxwin", "Open no window; none is ever opened");
  command_line.ignore("window");
  refuse_unsupported(command_line);
}

void FoldOptions::declare_search(CommandLine& command_line) {
  constexpr CommandLine::Limits kSteps{1, 1000};
  command_line.section("The search");
  command_line.flag("nosearch", no_search_, "Keep the given period, derivative and DM");
  command_line.flag("nopsearch", no_period_search_, "Keep the given period");
  command_line.flag("nopdsearch", no_pdot_search_, "Keep the given derivative");
  command_line.flag("nodmsearch", no_dm_search_, "Keep the given DM");
  command_line.flag("searchpdd", search_pddot_, "Search the second derivative too");
  command_line.flag("searchfdd", search_pddot_, "The same");
  command_line.flag("fine", fine_, "Take small steps over a narrow range");
  command_line.flag("coarse", coarse_, "Take large steps over a wide range");
  command_line.flag("slow", slow_, "-fine, with 100 bins");
  command_line.option("pstep", period_step_, kSteps, "Bins of drift in a step of period [2]");
  command_line.option("pdstep", pdot_step_, kSteps, "Bins of drift in a step of p-dot [4]");
  command_line.option("npfact", period_reach_, kSteps,
                      "Take 2 * this * bins + 1 of each [2; 1 for a list]");
  command_line.option("dmstep", dm_step_, kSteps, "Bins of delay in a step of DM [2]");
  command_line.option("ndmfact", dm_reach_, kSteps, "Take 2 * this * bins + 1 DMs [3]");
}

FoldGridSettings FoldOptions::grid(FoldGridSettings defaults) const {
  if (coarse_ && (fine_ || slow_)) {
    throw UsageError("-coarse cannot go with -fine or -slow");
  }
  if (no_search_ && search_pddot_) {
    throw UsageError("-nosearch cannot go with -searchpdd or -searchfdd");
  }
  if (fine_ || slow_) {
    defaults = kFineGrid;
  } else if (coarse_) {
    defaults = {.period_step = 3, .pdot_step = 6, .period_reach = 4};
  }
  return {.period_step = period_step_.value_or(defaults.period_step),
          .pdot_step = pdot_step_.value_or(defaults.pdot_step),
          .period_reach = period_reach_.value_or(defaults.period_reach),
          .dm_step = dm_step_.value_or(defaults.dm_step),
          .dm_reach = dm_reach_.value_or(defaults.dm_reach),
          .search_period = !no_search_ && !no_period_search_,
          .search_pdot = !no_search_ && !no_pdot_search_,
          .search_pddot = search_pddot_,
          .search_dm = !no_search_ && !no_dm_search_};
}

FoldPlots FoldOptions::plots(bool is_list) const {
  return {.png = plots_ != "none", .postscript = plots_ == "both" || (plots_.empty() && !is_list)};
}

FoldSettings FoldOptions::settings(bool is_list, bool is_for_timing) const {
  if (settings_.start >= settings_.end) {
    throw UsageError("-start must be less than -end");
  }
  FoldSettings settings = settings_;
  settings.grid = grid(is_list ? settings_.grid : FoldGridSettings{});
  if (slow_ && !settings.bins) {
    settings.bins = kSlowBins;
  }
  if (is_for_timing) {
    if (search_pddot_ || coarse_) {
      throw UsageError("-timing searches nothing; use -par");
    }
    settings.grid = kFineGrid;
    settings.grid.search_period = settings.grid.search_pdot = settings.grid.search_dm = false;
    settings.subints = settings.subints.value_or(kTimingSubints);
    settings.rounds_bins_up = true;
  }
  return settings;
}

std::optional<int> presto_subbands(int channels) {
  if (channels > 256 && channels <= 1024) {
    for (const int width : {8, 10}) {
      if (channels % width == 0) {
        return channels / width;
      }
    }
    return std::nullopt;
  }
  for (const int subbands : channels <= 256 ? std::vector{32, 30, 25, 20} : std::vector{128, 100}) {
    if (channels % subbands == 0) {
      return subbands;
    }
  }
  return std::nullopt;
}

}  // namespace stretto
