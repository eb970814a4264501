#include "single_pulse_search/trials.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <utility>

#include "stretto/formats/base/text.hpp"
#include "stretto/formats/series/series_files.hpp"
#include "stretto/formats/single_pulse/pulse_files.hpp"

namespace stretto {
namespace {

constexpr const char* kListSuffix = ".singlepulse";
constexpr Index kMaxListBytes = kGibibyte;
constexpr double kPrintedDmError = 0.00501;

Path with_suffix(Path path, const char* suffix) {
  return path.replace_extension(suffix);
}

class ListWriter : public PulseSink {
 public:
  ListWriter(Tool& tool, const SeriesFiles& files)
      : tool_(tool), files_(files), trials_(files.items()) {}

  double dm(Index item) const override { return files_.inf(item).inf.dm(); }

  void write(Index item, const PulsePlan& plan, PulseResult result) override {
    const Path& input = files_.path(item);
    const Inf& inf = files_.inf(item).inf;
    for (PulseEvent& event : result.events) {
      // Use the .inf's sample time. The plan derives its own from the duration, so that may differ
      // in the last bit.
      event.time_s = static_cast<double>(event.sample) * inf.sample_time_s;
    }
    write_bytes(with_suffix(input, kListSuffix), FileKind::other_output,
                format_singlepulse(result.events));
    if (result.dropped_events > 0) {
      tool_.console().warn(fmt::format("{}: the weakest {} events are left out; see --max-events",
                                       input.string(), result.dropped_events));
    }
    if (4 * result.bad_blocks > std::ssize(plan.blocks)) {
      tool_.console().warn(
          fmt::format("{}: {} of {} blocks have unusual noise and were not searched; see -b",
                      input.string(), result.bad_blocks, plan.blocks.size()));
    }
    trials_[item] = {input, inf, std::move(result.events)};
  }

  void fail(Index item, const std::exception_ptr& error) override {
    tool_.report(error, files_.path(item));
  }

  std::vector<PulseTrial> finish() && {
    std::erase_if(trials_, [](const PulseTrial& trial) { return !trial.inf; });
    return std::move(trials_);
  }

 private:
  Tool& tool_;
  const SeriesFiles& files_;
  std::vector<PulseTrial> trials_;  // [item]
};

PulseTrial read_list(const Path& path, double threshold, const WarningHandler& warn) {
  const std::string text = read_text(path, kMaxListBytes);
  PulseTrial trial{path, {}, {}};
  const Path inf = with_suffix(path, ".inf");
  if (is_present(inf)) {
    trial.inf = read_inf(inf, warn).inf;
  }
  trial.events = parse_singlepulse(text, path, trial.inf ? trial.inf->sample_time_s : 0.0);
  std::erase_if(trial.events,
                [&](const PulseEvent& event) { return event.snr < static_cast<float>(threshold); });
  for (PulseEvent& event : trial.events) {
    if (trial.inf && std::abs(event.dm - trial.inf->dm()) < kPrintedDmError) {
      event.dm = trial.inf->dm();
    }
  }
  return trial;
}

}  // namespace

PulseInputs sort_inputs(Tool& tool, const std::vector<Path>& paths) {
  PulseInputs inputs;
  std::map<Path, Path> owners;
  for (const Path& path : paths) {
    const auto refuse = [&](const std::string& cause) {
      tool.report(std::make_exception_ptr(InputError(path, cause)));
    };
    const Path suffix = path.extension();
    if (suffix != kListSuffix && suffix != ".dat" && suffix != ".sdat" && suffix != ".tim") {
      refuse(suffix == ".gz" ? "is compressed; unpack it with gunzip"
                             : "the name must end in .dat, .sdat, .tim or .singlepulse");
      continue;
    }
    const auto [owner, is_first] = owners.emplace(entry_name(with_suffix(path, kListSuffix)), path);
    if (is_first) {
      (suffix == kListSuffix ? inputs.lists : inputs.series).push_back(path);
    } else if (owner->second.filename() == path.filename()) {
      tool.console().note(path.string() + ": given twice, and taken once");
    } else {
      refuse("left out: it shares its .singlepulse with " + owner->second.string());
    }
  }
  return inputs;
}

std::vector<PulseTrial> search_series(Tool& tool, const Resources& resources,
                                      const PulseSettings& settings, std::vector<Path> paths) {
  std::erase_if(paths, [&](const Path& path) {
    return !tool.attempt(
        [&] { check_replaceable(with_suffix(path, kListSuffix), FileKind::other_output); });
  });
  const SeriesFiles files(std::move(paths), {.keeps_odd_sample = true},
                          tool.console().warning_handler());
  ListWriter writer(tool, files);
  find_pulses(resources, settings, files, writer);
  return std::move(writer).finish();
}

std::vector<PulseTrial> read_lists(Tool& tool, const std::vector<Path>& paths, double threshold) {
  const WarningHandler warn = tool.console().warning_handler();
  std::vector<PulseTrial> trials;
  for (const Path& path : paths) {
    tool.attempt([&] { trials.push_back(read_list(path, threshold, warn)); }, path);
  }
  return trials;
}

}  // namespace stretto
