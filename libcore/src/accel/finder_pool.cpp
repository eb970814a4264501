#include "accel/finder_pool.hpp"

#include <functional>

namespace stretto {

FinderPool::FinderPool(Backend& backend, const Spec& spec, int finders) : members_(finders) {
  for (auto& [worker, finder] : members_) {
    worker = backend.make_worker(1);
    finder = worker->make<PeakFinder>(spec);
    free_.push_back(finder.get());
  }
}

std::vector<Peak> FinderPool::run(DeviceRows<const Complex> spectrum) {
  const auto release = std::bind_front(&FinderPool::give_back, this);
  const std::unique_ptr<PeakFinder, decltype(release)> finder(take(), release);
  return finder->run(spectrum);
}

PeakFinder* FinderPool::take() {
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [this] { return !free_.empty(); });
  PeakFinder* finder = free_.back();
  free_.pop_back();
  return finder;
}

void FinderPool::give_back(PeakFinder* finder) {
  const std::lock_guard lock(mutex_);
  free_.push_back(finder);
  freed_.notify_one();
}

}  // namespace stretto
