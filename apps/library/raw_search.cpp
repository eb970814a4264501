#include <fmt/format.h>

#include <mutex>

#include "library/beam/run_beam.hpp"
#include "library/embedding.hpp"
#include "stretto/dedisp/dm_plan.hpp"
#include "stretto/stretto.hpp"
#include "stretto/version.hpp"

namespace stretto {
namespace {

BeamConfig config_of(const std::vector<std::string>& files, const RawSearchOptions& options) {
  if (files.empty() || options.directory.empty() || options.folds < 0) {
    throw UsageError("a search needs files, a directory, and a number of folds from 0 up");
  }
  for (const double dm :
       {options.low_dm, options.high_dm.value_or(0.0), options.coherent_dm.value_or(0.0)}) {
    if (!(dm >= 0.0 && dm <= kMaxPlannedDm)) {
      throw UsageError("a DM is negative, or far too high");
    }
  }
  BeamConfig config{.inputs = {files.begin(), files.end()}, .directory = options.directory};
  if (!options.mask) {
    config.mask.reset();
  }
  config.barycentre.is_off = !options.barycentre;
  config.dms = {options.low_dm, options.high_dm, options.coherent_dm};
  config.accel->zmax = options.zmax;
  config.accel->wmax = options.wmax;
  config.accel->harmonics = options.harmonics;
  if (options.single_pulses) {
    config.pulses = SinglePulseConfig{};
  }
  config.list.folds = options.folds;
  return config;
}

/// Returns the equivalent psrsearch command, for the report and search.json.
std::vector<std::string> command_of(const std::vector<std::string>& files,
                                    const RawSearchOptions& options) {
  std::vector<std::string> words = {"psrsearch", "-o", options.directory};
  for (const auto& [name, value] :
       std::initializer_list<std::pair<const char*, std::optional<double>>>{
           {"-lodm", options.low_dm},
           {"-hidm", options.high_dm},
           {"-cohdm", options.coherent_dm},
           {"-zmax", options.zmax},
           {"-wmax", options.wmax},
           {"-numharm", options.harmonics},
           {"--fold", options.folds}}) {
    if (value) {
      words.insert(words.end(), {name, fmt::to_string(*value)});
    }
  }
  for (const auto& [flag, is_set] : {std::pair{"-nomask", !options.mask},
                                     {"-nobary", !options.barycentre},
                                     {"--searches=accel,slow", !options.single_pulses}}) {
    if (is_set) {
      words.emplace_back(flag);
    }
  }
  words.emplace_back("--");
  words.insert(words.end(), files.begin(), files.end());
  return words;
}

RawSearchResult result_of(const BeamResult& beam, const Path& directory) {
  RawSearchResult result{{}, {}, beam.report};
  for (const Candidate& candidate : beam.periodic.kept()) {
    PulsarCandidate& row = result.candidates.emplace_back(
        PulsarCandidate{detection_of(candidate),
                        candidate.best_dm(),
                        candidate.scores.expected_noise.value_or(0.0),
                        candidate.near_dm_zero,
                        {}});
    if (const auto& fold = candidate.fold) {
      row.fold = {fold->period.period_s, fold->dm, fold->dm_error, fold->sigma,
                  fold->plot.empty() ? Path() : directory / fold->plot};
    }
  }
  for (const Candidate& pulse : beam.pulses) {
    const PulseEvent& peak = pulse.pulse().peak;
    result.pulses.push_back({peak.time_s, peak.width_s, peak.dm, peak.snr, is_interference(pulse)});
  }
  return result;
}

}  // namespace

RawSearchResult search_raw_data(const std::vector<std::string>& files,
                                const RawSearchOptions& options) {
  std::mutex mutex;
  const auto say = [&](const std::string& line) {
    const std::lock_guard lock(mutex);
    if (options.on_message) {
      options.on_message(line);
    }
  };
  const auto say_failure = [&](const std::exception_ptr& failure, const std::string& origin) {
    try {
      std::rethrow_exception(failure);
    } catch (const Error& error) {
      say(error.names_file() ? error.what() : origin + ": " + error.what());
    }
  };
  return with_standard_errors([&] {
    const BeamConfig config = config_of(files, options);
    const OpenProcessor processor(options.processor, options.device, options.threads,
                                  options.memory_bytes);
    Monitor monitor;
    const Resources resources = processor.resources(monitor);
    const Machine machine{
        resources,
        {&resources, 1},
        {kVersion, command_of(files, options), processor.info().name, processor.info().device}};
    return result_of(*run_beam(config, machine, {say, say, say_failure}), config.directory);
  });
}

}  // namespace stretto
