#include "faults.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <ucontext.h>

#include <array>
#include <bit>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "emulator/threads.hpp"
#include "memory.hpp"

namespace emulator {
namespace {

std::array<struct sigaction, NSIG> earlier_actions;

std::string describe_access(const void* address, const std::optional<Region>& region) {
  if (!region) {
    return fmt::format("illegal address {}", address);
  }
  if (region->holds(address, 1)) {
    return "the host touched device memory";
  }
  constexpr std::array kSpaces = {"device", "pinned", "shared", "stack"};
  return fmt::format("out of bounds: byte {} of {} bytes of {} memory",
                     static_cast<const std::byte*>(address) - region->data, region->bytes,
                     kSpaces.at(static_cast<int>(region->space)));
}

// The thread's own instruction raises these signals, never from inside malloc, so we may allocate.
void on_signal(int number, siginfo_t* signal, void* context) {
  const auto* code =
      std::bit_cast<const void*>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
  const std::optional<Region> region = find_region(signal->si_addr);
  if (running_kernel == nullptr && !region) {
    ::sigaction(number, &earlier_actions.at(number), nullptr);  // The instruction will fault again.
    return;
  }
  fail(number == SIGSEGV  ? describe_access(signal->si_addr, region)
       : number == SIGFPE ? "integer division by zero"
                          : "a trap, or an assumption that does not hold",
       code);
}

}  // namespace

void fail(const std::string& message, const void* code) {
  std::string report = "emulated GPU: " + message;
  if (running_kernel != nullptr) {
    report += fmt::format(", in thread ({}, {}, {}) of block ({}, {}, {})", threadIdx.x,
                          threadIdx.y, threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z);
  }
  code = code != nullptr ? code : running_kernel;
  if (Dl_info file{}; code != nullptr && ::dladdr(code, &file) != 0) {
    report +=
        fmt::format("\n  for the line: addr2line -Cfipe {} {:#x}", file.dli_fname,
                    static_cast<const char*>(code) - static_cast<const char*>(file.dli_fbase));
  }
  std::fprintf(stderr, "%s\n", report.c_str());
  std::abort();
}

void watch_for_faults() {
  struct sigaction action {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO;
  for (const int number : {SIGSEGV, SIGFPE, SIGILL}) {
    struct sigaction earlier {};
    ::sigaction(number, &action, &earlier);
    if (earlier.sa_sigaction != on_signal) {
      earlier_actions.at(number) = earlier;
    }
  }
}

/// The first fields of the record that the compiler passes to the -fsanitize=alignment,bounds
/// handlers.
struct SourceLine {
  const char* file;
  std::uint32_t line;
};

extern "C" void __ubsan_handle_type_mismatch_v1_abort(const SourceLine* at, const void* address) {
  fail(fmt::format("misaligned address {} at {}:{}", address, at->file, at->line),
       __builtin_return_address(0));
}

extern "C" void __ubsan_handle_out_of_bounds_abort(const SourceLine* at, std::intptr_t /*index*/) {
  fail(fmt::format("out of bounds: an array's index at {}:{}", at->file, at->line),
       __builtin_return_address(0));
}

}  // namespace emulator
