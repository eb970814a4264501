#pragma once

#include <string>

namespace stretto {

/// From now on, a signal that would end the process first removes its unfinished outputs and prints
/// one line. The process still dies of that signal, as shells and schedulers expect. Call this
/// before any other thread starts.
void clean_up_on_signals(const std::string& tool);

}  // namespace stretto
