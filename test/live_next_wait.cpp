// A body that does its own waiting. A test's clock would take those waits, so this program replaces
// the system's clock instead, and the call in which a loop blocks.

#include <backoff/backoff.hpp>

#include "support/test.hpp"

#include <pthread.h>

#include <cerrno>
#include <ctime>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

using backoff::generate_backoff;

namespace {

nanoseconds system_time = 1h;
waits blocked;
std::optional<nanoseconds> spurious_wakeup_after;

/// What the loop itself waits in 13 retries, if the body takes `pause` after each `next_wait`.
waits blocked_after(nanoseconds duration, nanoseconds pause) {
    blocked.clear();
    for (const auto step : generate_backoff(waits(13, duration), {})) {
        if (!step.next_wait()) break;
        system_time += pause;
    }
    return blocked;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the system's are reserved.
extern "C" int clock_gettime(clockid_t /*clock*/, timespec* time) noexcept {
    *time = {system_time / 1s, (system_time % 1s).count()};
    return 0;
}

extern "C" int pthread_cond_timedwait(pthread_cond_t* /*condition*/, pthread_mutex_t* /*mutex*/,
                                      const timespec* until) {
    blocked.push_back(until->tv_sec * 1s + until->tv_nsec * 1ns - system_time);
    if (const auto elapsed = std::exchange(spurious_wakeup_after, std::nullopt)) {
        system_time += *elapsed;
        return 0;
    }
    system_time += blocked.back();
    return ETIMEDOUT;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

TEST_CASE("next_wait returns what sleep would wait, and keeps the timeout, the log and the error") {
    const auto play = [](auto wait_in_catch_block) {
        std::vector<std::string> lines;
        const auto log = [&](const backoff::event& event) { lines.push_back(to_string(event)); };
        auto loop = generate_backoff({.min = 300ms}, {.timeout = 1s, .on_event = log});
        for (const auto step : loop) {
            try {
                throw std::range_error{"HTTP 503"};
            } catch (const std::exception&) {
                wait_in_catch_block(step);
            }
        }
        CHECK_THROWS_AS(loop.rethrow(), std::range_error);
        return lines;
    };
    waits own;
    blocked.clear();
    const auto lines = play([&](const auto& step) {
        if (const auto wait = step.next_wait()) system_time += own.emplace_back(*wait);
    });
    CHECK(own == waits{300ms, 600ms});
    CHECK(blocked.empty());
    CHECK(lines.back() == "gave up (timed_out) at attempt 2 after 900ms: HTTP 503");
    CHECK(play([](const auto& step) { step.sleep(); }) == lines);
    CHECK(blocked == own);
}

TEST_CASE("sleep blocks for the rest of its delay after a spurious wake-up, a day at most") {
    blocked.clear();
    spurious_wakeup_after = 999ms;
    for (const auto step : generate_backoff({1500ms, 25h}, {})) step.sleep();
    CHECK(blocked == waits{1500ms, 501ms, 24h, 1h});
}

TEST_CASE("next_wait adds a hint, and a second call on a step gives nothing") {
    for (const auto step : generate_backoff({1s}, {})) {
        CHECK(step.next_wait(std::errc::io_error, 5s) == 6s);
        CHECK_FALSE(step.next_wait());
        break;
    }
}

TEST_CASE("a test's clock takes the wait, and leaves zero") {
    const backoff::testing::virtual_time time;
    for (const auto step : generate_backoff(waits(12, 1s), {})) {
        CHECK(step.next_wait() == (step.attempt < 12 ? std::optional{0s} : std::nullopt));
    }
    CHECK(time.waits() == waits(12, 1s));
}

TEST_CASE("a body that never makes its wait is paced after ten steps") {
    CHECK(blocked_after(200ms, 0s) == waits{200ms, 200ms, 200ms});
    CHECK(blocked_after(200ms, 999us) == waits(3, 199'001us));
}

TEST_CASE("a body that pauses for a millisecond, or for all of a shorter wait, is never blocked") {
    CHECK(blocked_after(200ms, 20ms).empty());
    CHECK(blocked_after(200ms, 1ms).empty());
    CHECK(blocked_after(100us, 100us).empty());
    CHECK(blocked_after(0s, 0s).empty());
}

TEST_CASE("a slow attempt does not pass for the wait that should follow it") {
    blocked.clear();
    for (const auto step : generate_backoff(waits(11, 200ms), {})) {
        system_time += 5ms;
        if (!step.next_wait()) break;
    }
    CHECK(blocked == waits{200ms});
}

TEST_CASE("a wait that one run skipped is not made up for in the next") {
    auto loop = generate_backoff(waits(11, 200ms), {});
    for (const auto step : loop) {
        if (step.next_wait()) break;
    }
    blocked.clear();
    for (const auto step : loop) {
        if (step.attempt == 0) step.sleep();
    }
    CHECK(blocked == waits{200ms});
}
