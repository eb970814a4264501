#include "stretto/monitor.hpp"

#include <algorithm>

namespace stretto {

Monitor::Stopwatch::~Stopwatch() {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  const std::lock_guard lock(monitor.mutex_);
  std::vector<StageTime>& times = monitor.times_;
  const auto known = std::find_if(times.begin(), times.end(),
                                  [this](const StageTime& time) { return time.stage == stage; });
  if (known == times.end()) {
    times.push_back({stage, elapsed.count()});
  } else {
    known->seconds += elapsed.count();
  }
}

std::vector<StageTime> Monitor::times() const {
  const std::lock_guard lock(mutex_);
  return times_;
}

void Monitor::clear_times() {
  const std::lock_guard lock(mutex_);
  times_.clear();
}

void Monitor::expect_pipelines(double count) {
  const std::lock_guard lock(mutex_);
  pipelines_ = count;
  done_ = 0.0;
}

void Monitor::advance(double fraction) {
  const std::lock_guard lock(mutex_);
  done_ += fraction / pipelines_;
  if (on_progress_) {
    on_progress_(done_);
  }
}

}  // namespace stretto
