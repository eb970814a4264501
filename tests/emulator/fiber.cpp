#include "fiber.hpp"

#include "memory.hpp"

// swapcontext() would make a system call for each switch. A place is a stack pointer, above which
// lie the registers that a call must keep and the address to go on from.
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
  // Stacks that all began at the end of a page would share a few sets of the cache.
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
