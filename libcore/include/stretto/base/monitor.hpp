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
  double seconds = 0.0;  ///< Summed over workers, so the stages can add up to more than the run.
};

/// Adds each time to the total of its stage.
void add_times(std::vector<StepTime>& totals, const std::vector<StepTime>& times);

/// Collects the time that each stage takes, and the progress of a run. Any thread may call it.
class Monitor {
 public:
  using ProgressHandler = std::function<void(double fraction_done)>;

  Monitor() = default;
  explicit Monitor(ProgressHandler on_progress) : on_progress_(std::move(on_progress)) {}

  /// Calls `work`, charges its time to `stage`, and returns what it returns.
  template <class Work>
  decltype(auto) time(const char* step, Work&& work) {
    const Stopwatch stopwatch{*this, step};
    return std::forward<Work>(work)();
  }

  /// In the order in which the stages first finished.
  std::vector<StepTime> times() const;
  void clear_times();

  /// Starts the progress afresh, for a run that calls this many pipelines. There is one otherwise.
  void expect_pipelines(double count);
  /// Adds a fraction of one pipeline's work to what is done.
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
