// llvm::Expected can be tested only while it is not const.

#include "support/judging.hpp"

#include <llvm/Support/Error.h>

static_assert(backoff::detail::ambiguous<llvm::Expected<int>>);

TEST_CASE("llvm::Expected is judged by its classifier") {
    const auto has_failed = backoff::retry_if([](llvm::Expected<int>& result) { return !result; });
    const auto fails = []() -> llvm::Expected<int> { return llvm::createStringError("down"); };
    CHECK(ending(fails, has_failed) == reason::exhausted);
    CHECK(ending([]() -> llvm::Expected<int> { return 1; }, has_failed) == reason::succeeded);
}
