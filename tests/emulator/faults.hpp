// Reports of what a GPU would not survive. They end the process, so a debugger stops at the fault.
#pragma once

#include <string>

namespace emulator {

/// Prints the message, with the block and thread if a kernel is running, and aborts. `code` is an
/// instruction to blame; by default, the kernel's first.
[[noreturn]] void fail(const std::string& message, const void* code = nullptr);

/// The kernel that the calling thread runs, or null.
inline thread_local const void* running_kernel = nullptr;

/// Turns the signals of kernels, and of accesses to the emulator's memory, into reports. doctest
/// replaces the handlers for each case, so this is called often.
void watch_for_faults();

}  // namespace emulator
