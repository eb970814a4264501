// Finds the CPU and memory limits that a batch system, a container or the machine puts on this
// process.
#pragma once

#include <optional>
#include <string_view>

#include "stretto/backend/backend.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

/// The tightest limits among a process's control groups (v1 or v2) and their ancestors.
struct CgroupLimits {
  std::optional<double> processors;
  std::optional<Index> memory_bytes;
};

/// `membership` has the format of /proc/self/cgroup, and `root` has the layout of /sys/fs/cgroup.
CgroupLimits read_cgroup_limits(const Path& membership, const Path& root);

/// Reads a size from a line such as "MemAvailable: 1234 kB" in a file of /proc.
std::optional<Index> read_proc_bytes(const Path& path, std::string_view label);

/// Returns the minimum of the CPU affinity count, the cgroup's CPU quota and OMP_NUM_THREADS.
int available_threads();

/// Returns the minimum of the kernel's MemAvailable, the cgroup's memory limit and `ulimit -v`.
Index available_memory_bytes();

/// Returns a backend's working memory in bytes. That is `allowed_bytes` or, if it is 0, 60% of the
/// available host memory. On a GPU, the default and the upper limit are 90% of info.memory_bytes.
Index memory_budget(const BackendInfo& info, Index allowed_bytes);

}  // namespace stretto
