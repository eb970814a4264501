#include "library/host/host_limits.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

#include "stretto/base/parallel.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

/// A word of a one-line kernel file, if it is a positive number. "max" and -1 mean no limit.
std::optional<double> read_limit(const Path& path, std::size_t word = 0) {
  std::string line;
  std::ifstream file(path);
  std::getline(file, line);
  const std::vector<std::string_view> words = split_words(line);
  const std::optional<double> value = word < words.size() ? parse_real(words[word]) : std::nullopt;
  return value && *value > 0.0 && *value < 0x1p62 ? value : std::nullopt;
}

template <class Number>
void tighten(std::optional<Number>& limit, std::optional<double> value, double divisor = 1.0) {
  if (value) {
    const auto number = static_cast<Number>(*value / divisor);
    limit = std::min(limit.value_or(number), number);
  }
}

/// Version 2's files come first, then version 1's; a folder has one kind.
void apply_group(const Path& folder, CgroupLimits& limits) {
  tighten(limits.memory_bytes, read_limit(folder / "memory.max"));
  tighten(limits.processors, read_limit(folder / "cpu.max"),
          read_limit(folder / "cpu.max", 1).value_or(1.0));
  tighten(limits.memory_bytes, read_limit(folder / "memory.limit_in_bytes"));
  tighten(limits.processors, read_limit(folder / "cpu.cfs_quota_us"),
          read_limit(folder / "cpu.cfs_period_us").value_or(1.0));
}

CgroupLimits own_cgroup_limits() {
  return read_cgroup_limits("/proc/self/cgroup", "/sys/fs/cgroup");
}

Index kernel_available_bytes() {
  std::ifstream file("/proc/meminfo");
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string_view> words = split_words(line);
    if (words.size() == 3 && words[0] == "MemAvailable:") {
      return parse_integer(words[1]).value_or(0) * 1024;
    }
  }
  return Index{::sysconf(_SC_PHYS_PAGES)} * ::sysconf(_SC_PAGESIZE);
}

}  // namespace

CgroupLimits read_cgroup_limits(const Path& membership, const Path& root) {
  CgroupLimits limits;
  std::ifstream file(membership);
  for (std::string line; std::getline(file, line);) {  // id:controllers:group
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string::npos) {
      continue;
    }
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && controllers != "memory" && !controllers.starts_with("cpu")) {
      continue;
    }
    Path folder = root / controllers;
    apply_group(folder, limits);
    for (const Path& part : Path(line.substr(second + 1)).relative_path()) {
      apply_group(folder /= part, limits);
    }
  }
  return limits;
}

int available_threads() {
  const int allowed = allowed_threads();
  const double quota = std::ceil(own_cgroup_limits().processors.value_or(allowed));
  return static_cast<int>(std::clamp<double>(quota, 1.0, allowed));
}

Index available_memory_bytes() {
  Index bytes = kernel_available_bytes();
  bytes = std::min(bytes, own_cgroup_limits().memory_bytes.value_or(bytes));
  if (rlimit limit{}; ::getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < rlim_t(bytes)) {
    bytes = static_cast<Index>(limit.rlim_cur);
  }
  return bytes;
}

Index memory_budget(const BackendInfo& info, Index allowed_bytes) {
  // The rest is for staging, results, the page cache and the CUDA libraries.
  constexpr double kHostShare = 0.6;
  constexpr double kDeviceShare = 0.9;
  if (info.is_host) {
    return allowed_bytes > 0
               ? allowed_bytes
               : static_cast<Index>(kHostShare * static_cast<double>(available_memory_bytes()));
  }
  const auto most = static_cast<Index>(kDeviceShare * static_cast<double>(info.memory_bytes));
  return allowed_bytes > 0 ? std::min(most, allowed_bytes) : most;
}

}  // namespace stretto
