#include "library/beam/run_beam.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <mutex>
#include <utility>

#include "library/beam/beam_mask.hpp"
#include "library/beam/identity.hpp"
#include "library/beam/results.hpp"
#include "library/beam/search_directory.hpp"
#include "stretto/beam/beam_schedule.hpp"

namespace stretto {
namespace {

class BeamRun {
 public:
  BeamRun(const BeamConfig& config, const Machine& machine, const Messages& messages)
      : config_(config),
        machine_(machine),
        messages_(messages),
        beam_(timer_.time("plan", [&] { return Beam(config, machine.main.threads, messages); })) {}

  std::optional<BeamResult> run() {
    // A search that does not fit in memory is refused before anything is written.
    timer_.time("plan", [&] {
      schedule_beam(machine_.devices, beam_.plan(), std::array{beam_.own_trials()});
    });
    const std::vector<Method> steps = identify_search(beam_, config_.overrides);
    SearchDirectory directory(config_.directory, steps, machine_.provenance, config_.merges);
    std::vector<PassResult> passes;
    if (directory.has_other_methods() && !load_finished(directory, passes)) {
      messages_.note(
          fmt::format("{}: was begun with the methods of another release, so it is searched again "
                      "in {}; its passes are kept",
                      directory.path().string(), directory.path_for_own_methods().string()));
      directory = SearchDirectory(directory.path_for_own_methods(), steps, machine_.provenance,
                                  config_.merges);
    }
    if (!directory.has_other_methods()) {
      passes = search(directory);
    }
    if (config_.shard) {
      return std::nullopt;
    }
    check_none_missing(passes);
    PassResult found = join_passes(std::move(passes));
    beam_.keep_searches_of(found);
    const Path mask_plot = beam_.mask_recipe() ? beam_mask_path(directory.path(), ".png") : Path();
    return write_results({config_, machine_, messages_, beam_}, std::move(found), mask_plot,
                         timer_);
  }

 private:
  Range all_trials() const { return {0, beam_.plan().trials()}; }

  /// Takes another release's passes and mask as they are, if it finished the search.
  bool load_finished(const SearchDirectory& directory, std::vector<PassResult>& passes) {
    const Path mask = beam_mask_path(directory.path(), ".mask");
    if (is_present(directory.path_for_own_methods()) ||
        (beam_.mask_recipe() && !is_present(mask))) {
      return false;
    }
    if (beam_.mask_recipe()) {
      beam_.use_mask(mask, messages_.warn);
    }
    passes =
        directory.load(beam_.plan(), all_trials(), mask_digest(beam_.cleaning()), messages_.warn);
    if (!missing_trials(all_trials(), passes).empty()) {
      beam_.forget_own_mask();
      return false;
    }
    messages_.note(
        fmt::format("{}: was searched with the methods of another release, and is listed from what "
                    "that found; to search again, choose another -o",
                    directory.path().string()));
    return true;
  }

  void apply_own_mask(const SearchDirectory& directory) {
    if (config_.merges && !is_present(directory.path() / kMaskFolder)) {
      throw InputError(directory.path(), "cannot be merged: no shard has even made the mask");
    }
    ensure_mask(beam_, directory.path(), machine_.main, messages_);
    beam_.use_mask(beam_mask_path(directory.path(), ".mask"), messages_.warn);
  }

  /// Searches those of this run's trials that the directory lacks, and saves each new pass. Unless
  /// this is a shard, it returns all the passes, old and new.
  std::vector<PassResult> search(const SearchDirectory& directory) {
    if (beam_.mask_recipe()) {
      timer_.time("mask", [&] { apply_own_mask(directory); });
    }
    const std::string mask = mask_digest(beam_.cleaning());
    const Range own = beam_.own_trials();
    std::vector<PassResult> passes =
        directory.load(beam_.plan(), config_.shard ? own : all_trials(), mask, messages_.warn);
    const std::vector<Range> missing = missing_trials(own, passes);
    Index done = own.size();
    for (const Range& trials : missing) {
      done -= trials.size();
    }
    if (done > 0) {
      messages_.note(fmt::format("resuming: {} of {} DMs are searched already", done, own.size()));
    }
    if (missing.empty()) {
      return passes;
    }
    std::once_flag first;  // Every pass is cleaned alike.
    std::mutex mutex;
    search_beam(machine_.devices, beam_.plan(), missing, beam_.raw(), [&](PassResult pass) {
      directory.save(pass, mask);
      std::call_once(first, [&] { report_removed(pass.removed, messages_); });
      if (!config_.shard) {
        const std::lock_guard lock(mutex);
        passes.push_back(std::move(pass));
      }
    });
    beam_.raw().report_replacements(messages_.warn);
    return passes;
  }

  void check_none_missing(std::span<const PassResult> passes) const {
    std::vector<std::string> stretches;
    for (const Range& trials : missing_trials(all_trials(), passes)) {
      stretches.push_back(fmt::format("{:g} to {:g}", beam_.plan().dm(trials.begin),
                                      beam_.plan().dm(trials.end - 1)));
    }
    if (!stretches.empty()) {
      throw InputError(
          config_.directory,
          fmt::format("a shard is missing or unfinished: DMs {} have not been searched",
                      fmt::join(stretches, ", ")));
    }
  }

  const BeamConfig& config_;
  const Machine& machine_;
  const Messages& messages_;
  Monitor timer_;  // The steps of this run, for the report.
  Beam beam_;
};

}  // namespace

std::optional<BeamResult> run_beam(const BeamConfig& config, const Machine& machine,
                                   const Messages& messages) {
  return BeamRun(config, machine, messages).run();
}

}  // namespace stretto
