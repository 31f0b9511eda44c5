// A schedule is a value, so a test can collect it and assert it. Nothing sleeps.

#include <backoff/backoff.hpp>
#include <backoff/testing.hpp>

#include <doctest/doctest.h>

#include <chrono>

using namespace std::chrono_literals;
using backoff::testing::waits;

constexpr backoff::options upload_policy{.retries = 4, .min = 1s, .max = 5s};

static_assert(backoff::max_total_wait(upload_policy) < 15s, "the caller gives up after 15 s");

TEST_CASE("uploads back off to five seconds") {
    CHECK(waits{backoff::delays(upload_policy)} == waits{1s, 2s, 4s, 5s});
}
