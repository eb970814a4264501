#pragma once

#include <string>

namespace stretto::test {

/// Reports that the running test case cannot run here. Call it once, then return from the case.
void report_skipped(const std::string& reason);

}  // namespace stretto::test
