// Reports faults that would crash a GPU. A report aborts, so that a debugger stops at the fault.
#pragma once

#include <string>

namespace emulator {

/// Prints the message, with the block and thread if a kernel is running, and aborts. `code` is an
/// instruction to blame; by default, the kernel's first.
[[noreturn]] void fail(const std::string& message, const void* code = nullptr);

/// The kernel that the calling thread runs, or null.
inline thread_local const void* running_kernel = nullptr;

/// Installs signal handlers that report faults in kernels and in the emulator's memory. It is
/// called often, because doctest replaces the handlers for each test case.
void watch_for_faults();

}  // namespace emulator
