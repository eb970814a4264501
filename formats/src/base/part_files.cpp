#include "base/part_files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <fstream>
#include <limits>
#include <map>
#include <random>

#include "stretto/base/digest.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = ".stretto-";
constexpr std::string_view kSuffix = ".part";
constexpr std::chrono::days kMaxIdleTime{7};

std::uint64_t random_number() {
  static std::mt19937_64 generator = [] {
    std::random_device device;
    std::seed_seq seeds{device(), device()};
    return std::mt19937_64(seeds);
  }();
  return generator();
}

std::string first_line(const Path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

/// The name prefix common to all processes in this PID namespace, on this boot of this machine.
/// Without /proc it is random, so every other process counts as being on another node.
const std::string& node_prefix() {
  static const std::string prefix = [] {
    std::error_code error;
    const std::string boot = first_line("/proc/sys/kernel/random/boot_id");
    const Path container = fs::read_symlink("/proc/self/ns/pid", error);
    const std::uint64_t node = error || boot.empty()
                                   ? std::random_device{}()
                                   : Digest().add(boot).add(container.native()).value();
    return fmt::format("{}{:016x}-", kPrefix, node);
  }();
  return prefix;
}

bool has_ended(std::string_view process_id) {
  const Index id = parse_integer(process_id).value_or(0);
  return id > 0 && id <= std::numeric_limits<pid_t>::max() &&
         ::kill(static_cast<pid_t>(id), 0) != 0 && errno == ESRCH;
}

bool is_idle(const Path& part) {
  std::error_code error;
  const fs::file_time_type written = fs::last_write_time(part, error);
  return !error && fs::file_time_type::clock::now() - written > kMaxIdleTime;
}

}  // namespace

std::string new_part_name() {
  return fmt::format("{}{}-{:016x}{}", node_prefix(), ::getpid(), random_number(), kSuffix);
}

void remove_abandoned_parts(const Path& folder) {
  std::map<std::string, std::vector<Path>> parts_by_owner;
  std::error_code ignored;  // Tidying must never stop a run.
  for (fs::directory_iterator entry(folder, ignored); entry != fs::directory_iterator();
       entry.increment(ignored)) {
    const std::string name = entry->path().filename();
    if (name.starts_with(kPrefix) && name.ends_with(kSuffix)) {
      parts_by_owner[name.substr(0, name.rfind('-'))].push_back(entry->path());
    }
  }
  for (const auto& [owner, parts] : parts_by_owner) {
    if (owner.starts_with(node_prefix()) ? has_ended(owner.substr(node_prefix().size()))
                                         : std::ranges::all_of(parts, is_idle)) {
      for (const Path& part : parts) {
        ::unlink(part.c_str());
      }
    }
  }
}

}  // namespace stretto
