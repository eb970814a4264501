// What a batch system, a container or the machine itself leaves to this process.
#pragma once

#include <optional>

#include "stretto/backend/backend.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

/// The tightest limits of a process's control groups and their ancestors, version 1 or 2.
struct CgroupLimits {
  std::optional<double> processors;
  std::optional<Index> memory_bytes;
};

/// `membership` is laid out as /proc/self/cgroup, and `root` as /sys/fs/cgroup.
CgroupLimits read_cgroup_limits(const Path& membership, const Path& root);

/// The least of the CPU affinity, the cgroup's quota and OMP_NUM_THREADS.
int available_threads();

/// The least of the memory that the kernel calls available, the cgroup's limit and `ulimit -v`.
Index available_memory_bytes();

/// The working memory on a backend: what the user allows or, if that is 0, most of what is free.
Index memory_budget(const BackendInfo& info, Index allowed_bytes);

}  // namespace stretto
