// PeakFinders that the workers of a GPU take turns with. A finder's plane is most of the memory
// that a worker needs, and a few planes keep the GPU busy while the other workers score their
// peaks.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "stretto/accel/peak_finder.hpp"
#include "stretto/backend/backend.hpp"

namespace stretto {

class FinderPool final : public PeakFinder {
 public:
  FinderPool(Backend& backend, const Spec& spec, int finders);

  /// Any thread may call it. It waits until a finder is free.
  std::vector<Peak> run(DeviceRows<const Complex> spectrum) override;

 private:
  struct Member {
    std::unique_ptr<Worker> worker;
    std::unique_ptr<PeakFinder> finder;
  };

  PeakFinder* take();
  void give_back(PeakFinder* finder);

  std::vector<Member> members_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::vector<PeakFinder*> free_;
};

}  // namespace stretto
