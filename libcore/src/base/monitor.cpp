#include "stretto/base/monitor.hpp"

#include <algorithm>

namespace stretto {

void add_times(std::vector<StepTime>& totals, const std::vector<StepTime>& times) {
  for (const StepTime& time : times) {
    const auto known = std::ranges::find(totals, time.step, &StepTime::step);
    if (known == totals.end()) {
      totals.push_back(time);
    } else {
      known->seconds += time.seconds;
    }
  }
}

Monitor::Stopwatch::~Stopwatch() {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  const std::lock_guard lock(monitor.mutex_);
  add_times(monitor.times_, {{step, elapsed.count()}});
}

std::vector<StepTime> Monitor::times() const {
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
