#pragma once

#include <string>

namespace stretto {

/// After this call, a fatal signal first removes the unfinished outputs and prints one line. The
/// process is still killed by that signal, as shells and schedulers expect. Call this before any
/// other thread starts.
void clean_up_on_signals(const std::string& tool);

}  // namespace stretto
