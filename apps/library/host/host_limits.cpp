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

/// Reads one word of a one-line kernel file as a positive number. Returns nothing for "max" and -1,
/// which mean no limit.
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

/// Applies the limits in one cgroup's folder. The cgroup v2 files are read first and then the v1
/// files; a folder holds only one kind.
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

}  // namespace

std::optional<Index> read_proc_bytes(const Path& path, std::string_view label) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (const auto words = split_words(line); words.size() == 3 && words[0] == label) {
      return parse_integer(words[1]).value_or(0) * 1024;
    }
  }
  return std::nullopt;
}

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
  const Index physical_bytes = Index{::sysconf(_SC_PHYS_PAGES)} * ::sysconf(_SC_PAGESIZE);
  Index bytes = read_proc_bytes("/proc/meminfo", "MemAvailable:").value_or(physical_bytes);
  bytes = std::min(bytes, own_cgroup_limits().memory_bytes.value_or(bytes));
  if (rlimit limit{}; ::getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < rlim_t(bytes)) {
    bytes = static_cast<Index>(limit.rlim_cur);
  }
  return bytes;
}

Index memory_budget(const BackendInfo& info, Index allowed_bytes) {
  // The remainder is left for transfer buffers, results, the page cache and the CUDA libraries.
  constexpr double kHostShare = 0.6;
  constexpr double kDeviceShare = 0.9;
  if (info.is_host) {
    return allowed_bytes > 0
               ? allowed_bytes
               : static_cast<Index>(kHostShare * static_cast<double>(available_memory_bytes()));
  }
  const auto max_bytes = static_cast<Index>(kDeviceShare * static_cast<double>(info.memory_bytes));
  return allowed_bytes > 0 ? std::min(max_bytes, allowed_bytes) : max_bytes;
}

}  // namespace stretto
