#include "stretto/base/parallel.hpp"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <optional>
#include <thread>
#include <vector>

namespace stretto {
namespace {

/// An affinity mask with room for 8192 processors, the most that Linux supports.
using Affinity = std::array<cpu_set_t, 8192 / CPU_SETSIZE>;

/// The processors of all OpenMP's places, or nothing if it does not bind threads. The places cover
/// the affinity that the process started with, before OpenMP narrowed it to the first place.
const std::optional<Affinity>& all_places() {
  static const std::optional<Affinity> all = []() -> std::optional<Affinity> {
    if (omp_get_proc_bind() == omp_proc_bind_false || omp_get_num_places() == 0) {
      return std::nullopt;
    }
    Affinity mask{};
    for (int place = 0; place < omp_get_num_places(); ++place) {
      std::vector<int> processors(omp_get_place_num_procs(place));
      omp_get_place_proc_ids(place, processors.data());
      for (const int processor : processors) {
        CPU_SET_S(processor, sizeof mask, mask.data());
      }
    }
    return mask;
  }();
  return all;
}

/// Whether OpenMP binds threads, and unbind_thread() has freed the calling thread.
bool is_unbound() {
  const std::optional<Affinity>& all = all_places();
  if (!all) {
    return false;
  }
  Affinity own{};
  return ::sched_getaffinity(0, sizeof own, own.data()) == 0 &&
         CPU_EQUAL_S(sizeof own, own.data(), all->data());
}

}  // namespace

void unbind_thread() {
  if (const std::optional<Affinity>& all = all_places()) {
    // OpenMP binds a thread to the first place on its first OpenMP call, so make that call now.
    omp_get_place_num();
    // If this fails, the thread still runs, on the processors that it had.
    ::sched_setaffinity(0, sizeof *all, all->data());
  }
}

int allowed_threads() {
  const std::optional<Affinity>& all = all_places();
  const int processors = all ? CPU_COUNT_S(sizeof *all, all->data()) : omp_get_num_procs();
  return std::min(processors, omp_get_max_threads());
}

void run_threads(int count, const std::function<void(int, const FirstFailure&)>& body) {
  FirstFailure failure;
  const auto run = [&](int i) { failure.guard([&] { body(i, failure); }); };
  {
    std::vector<std::jthread> others;
    for (int i = 1; i < count; ++i) {
      others.emplace_back([&run, i] {
        unbind_thread();
        run(i);
      });
    }
    run(0);
  }
  failure.rethrow();
}

void parallel_for(Index count, int threads, const std::function<void(Index)>& body) {
  FirstFailure failure;
  // OpenMP pins the teams of all threads to the same places, so unbind the team if its leader is.
  const bool unbind_team = is_unbound();
#pragma omp parallel num_threads(threads) if (count > 1)
  {
    if (unbind_team) {
      unbind_thread();
    }
#pragma omp for schedule(dynamic) nowait
    for (Index i = 0; i < count; ++i) {
      failure.guard([&] { body(i); });
    }
  }
  failure.rethrow();
}

}  // namespace stretto
