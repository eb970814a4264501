#include "lanes.hpp"

#include <thread>
#include <vector>

#include "stretto/schedule.hpp"

namespace stretto {

void run_lanes(const Resources& resources, int lanes,
               const std::function<void(const LaneContext&)>& work) {
  const int threads = threads_per_lane(resources, lanes);
  FirstFailure failure;
  const auto run = [&](int number) {
    failure.guard([&] {
      const std::unique_ptr<Lane> lane = resources.backend.make_lane(threads);
      work({*lane, number, threads, failure});
    });
  };
  {
    std::vector<std::jthread> others;
    for (int number = 1; number < lanes; ++number) {
      others.emplace_back(run, number);
    }
    run(0);
  }
  failure.rethrow();
}

}  // namespace stretto
