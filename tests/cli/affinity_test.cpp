#include <doctest/doctest.h>
#include <fmt/format.h>
#include <sched.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <iterator>
#include <string>
#include <thread>

#include "support/process.hpp"

namespace stretto::test {

TEST_CASE("a tool keeps all its job's processors when OpenMP is told to bind") {
  const ScratchFolder folder;
  for (const std::string setting : {"OMP_PROC_BIND=true", "OMP_PLACES=threads"}) {
    INFO(setting);
    Process tool(folder.path(), {"/usr/bin/env", setting, tool_path("fakepsr"), "-ncpus", "1",
                                 "-nsamp", "1048576", "-nchan", "256", "-o", "long.fil"});
    // Its second thread shows that it has reached main().
    const std::filesystem::path tasks = fmt::format("/proc/{}/task", tool.id());
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
    while (std::distance(std::filesystem::directory_iterator(tasks), {}) < 2 &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    cpu_set_t ours{};
    cpu_set_t its{};
    CHECK(::sched_getaffinity(0, sizeof ours, &ours) == 0);
    CHECK(::sched_getaffinity(tool.id(), sizeof its, &its) == 0);
    CHECK(CPU_EQUAL(&ours, &its));
    ::kill(tool.id(), SIGTERM);
    tool.wait();
  }
}

}  // namespace stretto::test
