#include "fiber.hpp"

#include "memory.hpp"

// We switch by hand because swapcontext() makes a system call each time. A saved context is a stack
// pointer; the callee-saved registers and the return address lie above it.
asm(R"(
  .pushsection .text
  .globl emulator_switch
  .hidden emulator_switch
  .type emulator_switch, @function
emulator_switch:
  .irp name, rbp, rbx, r12, r13, r14, r15
  push %\name
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp name, r15, r14, r13, r12, rbx, rbp
  pop %\name
  .endr
  pop %rax
  jmp *%rax
  .size emulator_switch, . - emulator_switch
  .popsection
)");

namespace emulator {
namespace {

constexpr int kSavedRegisters = 6;
constexpr std::size_t kStackBytes = 512 << 10;

}  // namespace

Fiber::Fiber() {
  // Stagger the stacks. If all began at the end of a page, they would compete for a few cache sets.
  static std::size_t made = 0;
  stack_top_ = allocate(Space::stack, kStackBytes) + kStackBytes - made++ % 64 * 320;
}

void Fiber::restart(void (*entry)()) {
  auto* top = reinterpret_cast<void**>(stack_top_);
  top[-1] = nullptr;  // The return address of `entry`, at which a debugger stops.
  top[-2] = reinterpret_cast<void*>(entry);
  place_ = static_cast<void*>(top - 2 - kSavedRegisters);
}

}  // namespace emulator
