// Code that retries deep inside is tested unchanged, with no real wait.

#include <backoff/backoff.hpp>
#include <backoff/testing.hpp>

#include <doctest/doctest.h>

#include <chrono>
#include <functional>

using namespace std::chrono_literals;

namespace {

// The code under test. It knows nothing of clocks.
bool wait_until_ready(const std::function<bool()>& is_ready) {
    for (auto [attempt, duration, sleep] :
         backoff::generate_backoff({.retries = 3, .min = 1h, .max = 3h})) {
        if (is_ready()) return true;
        sleep();
    }
    return false;
}

}  // namespace

TEST_CASE("a device that needs two hours is waited for") {
    const backoff::testing::virtual_time time;
    CHECK(wait_until_ready([&] { return time.elapsed() >= 2h; }));
    CHECK(time.waits() == backoff::testing::waits{1h, 2h});
}

TEST_CASE("a dead device is given up on after six hours") {
    const backoff::testing::virtual_time time;
    CHECK_FALSE(wait_until_ready([] { return false; }));
    CHECK(time.elapsed() == 6h);
}
