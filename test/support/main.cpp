#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

// Many tests can fail only by hanging. So each gets a deadline, after which doctest names it.
// On Windows only Meson's limit for the whole program applies.
#if !defined(_WIN32)
#include <unistd.h>

#include <csignal>

namespace {

struct deadline : doctest::IReporter {
    static constexpr unsigned seconds = 120;

    explicit deadline(const doctest::ContextOptions&) {
        std::signal(SIGALRM, [](int) { std::raise(SIGTERM); });
    }
    void test_case_start(const doctest::TestCaseData&) override { alarm(seconds); }

    void report_query(const doctest::QueryData&) override {}
    void test_run_start() override {}
    void test_run_end(const doctest::TestRunStats&) override {}
    void test_case_reenter(const doctest::TestCaseData&) override {}
    void test_case_end(const doctest::CurrentTestCaseStats&) override {}
    void test_case_exception(const doctest::TestCaseException&) override {}
    void subcase_start(const doctest::SubcaseSignature&) override {}
    void subcase_end() override {}
    void log_assert(const doctest::AssertData&) override {}
    void log_message(const doctest::MessageData&) override {}
    void test_case_skipped(const doctest::TestCaseData&) override {}
};

}  // namespace

DOCTEST_REGISTER_LISTENER("deadline", 1, deadline);
#endif
