#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace stretto {

struct StepTime {
  std::string step;
  double seconds = 0.0;  ///< Summed over workers, so the steps can add up to more than the run.
};

/// Adds each time to the total of its step.
void add_times(std::vector<StepTime>& totals, const std::vector<StepTime>& times);

/// Collects the time that each step takes, and the progress of a run. Any thread may call it.
class Monitor {
 public:
  using ProgressHandler = std::function<void(double fraction_done)>;

  Monitor() = default;
  explicit Monitor(ProgressHandler on_progress) : on_progress_(std::move(on_progress)) {}

  /// Calls `work`, adds its time to `step`, and returns its result.
  template <class Work>
  decltype(auto) time(const char* step, Work&& work) {
    const Stopwatch stopwatch{*this, step};
    return std::forward<Work>(work)();
  }

  /// Lists the steps in the order in which they first finished.
  std::vector<StepTime> times() const;
  void clear_times();

  /// Resets the progress, for a run that calls this many pipelines. The default is one.
  void expect_pipelines(double count);
  /// Advances the progress by a fraction of one pipeline's work.
  void advance(double fraction);

 private:
  struct Stopwatch {
    Monitor& monitor;
    const char* step;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    ~Stopwatch();
  };

  mutable std::mutex mutex_;
  std::vector<StepTime> times_;
  ProgressHandler on_progress_;
  double pipelines_ = 1.0;
  double done_ = 0.0;
};

}  // namespace stretto
