// PeakFinders that the workers of a GPU take turns with.
//
// A GPU runs kernels in the order in which they come. If each of many workers could queue a plane,
// every short step of one would wait for the planes of all the others. The workers would then fall
// into step, and leave the GPU half idle while they all score their peaks.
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
