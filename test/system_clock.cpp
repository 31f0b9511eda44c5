// Setting the system clock must not change a delay or a timeout. Here CLOCK_REALTIME is read with
// an offset from the kernel's, which is what a process sees if the clock is set just after it was
// read. A timer on that clock then expires a day late, or at once.

#include <backoff/backoff.hpp>
#include <backoff/queue.hpp>

#include "support/coroutines.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <stop_token>
#include <system_error>

namespace {

std::atomic<std::time_t> realtime_offset = 0;
std::atomic<int> clock_read_count = 0;

constexpr auto schedule = backoff::every(10ms, {.retries = 2});
const std::stop_source stop_source;
const backoff::context stoppable{.timeout = 1h, .stop = stop_source.get_token()};

/// Every attempt moves the system clock by `jump_seconds`, and fails.
struct failing_operation {
    std::time_t jump_seconds;
    int attempt_count = 0;

    std::error_code operator()() {
        realtime_offset += jump_seconds;
        ++attempt_count;
        return std::make_error_code(std::errc::io_error);
    }
};

/// `run_loop` must make the three attempts of `schedule`, and block for both delays.
void check_delays(auto run_loop) {
    for (const std::time_t jump_seconds : {86'400, -86'400}) {
        CAPTURE(jump_seconds);
        failing_operation operation{jump_seconds};
        clock_read_count = 0;
        const auto start = std::chrono::steady_clock::now();
        run_loop(operation);
        CHECK(std::chrono::steady_clock::now() - start >= 20ms);
        CHECK(operation.attempt_count == 3);
        CHECK(clock_read_count < 200);  // A timer that expires at once makes the loop spin.

        const auto shifted_time = std::chrono::system_clock::now();
        realtime_offset = 0;
        REQUIRE(std::chrono::abs(shifted_time - std::chrono::system_clock::now()) > 24h);
    }
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
    ++clock_read_count;
    const auto status = syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_REALTIME) time->tv_sec += realtime_offset;
    return static_cast<int>(status);
}

TEST_CASE("setting the system clock does not affect a plain loop") {
    check_delays([](failing_operation& operation) {
        for (const auto step : backoff::generate_backoff(schedule)) {
            if (operation()) step.sleep();
        }
    });
}

TEST_CASE("setting the system clock does not affect a live loop") {
    check_delays([](failing_operation& operation) {
        for (const auto step : backoff::generate_backoff(schedule, stoppable)) {
            step.sleep(operation());
        }
    });
}

TEST_CASE("setting the system clock does not affect retry(), with or without a context") {
    check_delays([](failing_operation& operation) { CHECK(backoff::retry(schedule, operation)); });
    check_delays([](failing_operation& operation) {
        CHECK(backoff::try_retry(schedule, operation, stoppable).reason == reason::exhausted);
    });
}

TEST_CASE("setting the system clock does not affect a pacer") {
    check_delays([](failing_operation& operation) {
        backoff::pacer pacer{schedule};
        while (operation() && operation.attempt_count < 3) CHECK(pacer.sleep());
    });
}

TEST_CASE("setting the system clock does not affect a queue") {
    check_delays([](failing_operation& operation) {
        backoff::retry_queue<int> queue{
            [&](const int& /*item*/) { return operation(); },
            backoff::discard,
            {.schedule = schedule, .concurrency = 2, .context = stoppable}};
        queue.enqueue(1);
        queue.drain();
    });
}

TEST_CASE("setting the system clock does not affect async_retry") {
    check_delays([](failing_operation& operation) {
        const auto attempt = [&]() -> awaitable<void> {
            throw std::system_error{operation()};
            co_return;
        };
        fixture runner;
        runner.run(runner.keep(backoff::async_try_retry(schedule, attempt, stoppable)));
        CHECK(runner.ended.reason == reason::exhausted);
    });
}

TEST_CASE("setting the system clock does not affect async_sleep") {
    check_delays([](failing_operation& operation) {
        const auto run_loop = [&]() -> awaitable<void> {
            for (const auto step : backoff::generate_backoff(schedule, stoppable)) {
                co_await backoff::async_sleep(step, operation());
            }
        };
        fixture{}.run(run_loop());
    });
}
