// The main() of every suite. It exits with 77, which CTest reads as "skipped", if every case
// was skipped. It fails if a filter leaves no case to run.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <iostream>

#include "support/skip.hpp"

namespace stretto::test {
namespace {

int skipped_cases = 0;
int started_cases = 0;
bool run_started = false;  ///< It stays false for a query, such as --list-test-cases.

struct CaseCounter : doctest::IReporter {
  explicit CaseCounter(const doctest::ContextOptions& /*options*/) {}
  void test_run_start() override { run_started = true; }
  void test_case_start(const doctest::TestCaseData& /*data*/) override { ++started_cases; }

  void report_query(const doctest::QueryData& /*data*/) override {}
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*data*/) override {}
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*signature*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*data*/) override {}
  void log_message(const doctest::MessageData& /*data*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*data*/) override {}
};

REGISTER_LISTENER("case counter", 1, CaseCounter);

}  // namespace

void report_skipped(const std::string& reason) {
  ++skipped_cases;
  std::cout << "skipped: " << doctest::getContextOptions()->currentTest->m_name << ": " << reason
            << '\n';
}

}  // namespace stretto::test

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  const int status = doctest::Context(argc, argv).run();
  using namespace stretto::test;
  if (run_started && started_cases == 0) {
    std::cerr << "no test case matches\n";
    return 1;
  }
  return status == 0 && run_started && skipped_cases == started_cases ? kSkipped : status;
}
