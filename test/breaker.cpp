#include <backoff/backoff.hpp>
#include <backoff/queue.hpp>
#include <backoff/testing.hpp>

#include "support/one_breaker.hpp"
#include "support/queues.hpp"
#include "support/test.hpp"

#include <set>
#include <stop_token>
#include <system_error>

namespace breaker_tests {

using backoff::circuit_breaker;
using backoff::retry_queue;
using backoff::verdict;
using backoff::testing::virtual_time;

TEST_CASE_FIXTURE(one_breaker,
                  "it opens after 8 failed first attempts in a row, and then refuses") {
    call(verdict::retry, 7);
    call(verdict::accept);
    time.advance(1h);
    call(verdict::retry, 7);
    CHECK_FALSE(breaker.is_open());
    call(verdict::retry);
    CHECK(breaker.is_open());

    std::string line;
    guarded.on_event = [&](const backoff::event& e) { line = to_string(e); };
    const auto refused = backoff::try_retry({}, [] { FAIL("called"); }, guarded);
    CHECK(refused.reason == reason::circuit_open);
    CHECK(refused.attempts == 0);
    CHECK(line == "not attempted: circuit open");
    CHECK_THROWS_AS(backoff::retry({}, [] {}, guarded), backoff::circuit_open);

    auto loop = backoff::generate_backoff({}, guarded);
    CHECK(std::ranges::distance(loop) == 0);
    CHECK(loop.reason() == reason::circuit_open);
    backoff::retry_state state{{}, guarded};
    CHECK_FALSE(state.start_attempt());
    CHECK(state.reason() == reason::circuit_open);
}

TEST_CASE_FIXTURE(one_breaker,
                  "a permanent error is an answer: it keeps the breaker closed, and closes it") {
    CHECK(call(verdict::give_up, 100) == reason::permanent);
    open();
    time.advance(1s);
    call(verdict::give_up);
    CHECK_FALSE(breaker.is_open());
}

TEST_CASE_FIXTURE(one_breaker,
                  "a cancellation, a failed retry and an inner refusal count as nothing") {
    backoff::retry_budget plenty{{.reserve = 1000}};
    guarded.budget = &plenty;
    call(verdict::retry, 6);
    CHECK(backoff::try_retry({}, [] { return std::errc::io_error; }, guarded).attempts == 8);
    call(verdict::stop, 20);
    const auto refused_inside = [] { throw backoff::circuit_open{}; };
    CHECK(backoff::try_retry({.retries = 1}, refused_inside, guarded).reason == reason::exhausted);
    CHECK(backoff::try_retry({}, refused_inside, backoff::retry_on<int>, guarded).reason ==
          reason::permanent);
    CHECK_FALSE(breaker.is_open());
    call(verdict::retry);
    CHECK(breaker.is_open());
}

TEST_CASE_FIXTURE(one_breaker,
                  "pauses grow with the outage, have jitter, and never pass max_pause") {
    open();
    waits pauses;
    for (nanoseconds last_probe = 0s; time.elapsed() < 60s; time.advance(1ms)) {
        if (call(verdict::retry) == reason::circuit_open) continue;
        pauses.push_back(time.elapsed() - std::exchange(last_probe, time.elapsed()));
    }
    CHECK(pauses.front() <= 2ms);
    CHECK(std::ranges::max(pauses) <= 1s);
    const std::set late(pauses.end() - 50, pauses.end());
    CHECK(*late.begin() >= 500ms);
    CHECK(late.size() > 40);
}

TEST_CASE_FIXTURE(one_breaker,
                  "a probe that never returns, or is cancelled, does not hold up the next") {
    open();
    time.advance(30s);
    backoff::retry_state hung{{}, guarded};
    CHECK(hung.start_attempt());
    CHECK(call(verdict::accept) == reason::circuit_open);
    time.advance(1s);
    CHECK(call(verdict::stop) == reason::stopped);
    time.advance(1s);
    CHECK(call(verdict::accept) == reason::succeeded);
    CHECK_FALSE(breaker.is_open());
}

TEST_CASE_FIXTURE(one_breaker,
                  "100 calls in a row to a dead backend, at 2 s an attempt, are done in 50 s") {
    const auto hangs = [&] {
        time.advance(2s);
        return std::errc::timed_out;
    };
    for (int i = 0; i < 100; ++i)
        CHECK(!backoff::try_retry(backoff::presets::http, hangs, guarded));
    CHECK(time.elapsed() <= 50s);

    // A slow probe is followed by a pause too.
    time.advance(1s);
    CHECK(backoff::try_retry({}, hangs, guarded).attempts == 1);
    CHECK(call(verdict::accept) == reason::circuit_open);
}

TEST_CASE_FIXTURE(one_breaker, "a range-for fails by stepping on, and answers by leaving") {
    for (int i = 0; i < 8; ++i) {
        for (const auto step : backoff::generate_backoff({.retries = 0}, guarded)) step.sleep();
    }
    CHECK(breaker.is_open());
    time.advance(1s);
    auto loop = backoff::generate_backoff({.retries = 0}, guarded);
    for ([[maybe_unused]] const auto step : loop) break;
    CHECK_FALSE(breaker.is_open());
}

TEST_CASE("a service that makes one call a second loses almost none to a fault of 2 s") {
    for (const auto period : {10min, 1min}) {
        virtual_time time;
        circuit_breaker breaker;
        const auto request = [&] {
            return time.elapsed() % period < 2s ? std::errc::io_error : std::errc{};
        };
        int failed = 0;
        for (; time.elapsed() < 100 * period; time.advance(1s - time.elapsed() % 1s))
            failed +=
                backoff::try_retry(backoff::presets::http, request, {.breaker = &breaker}) ? 0 : 1;
        CHECK(failed <= 2);
    }
}

TEST_CASE_FIXTURE(one_breaker, "timeouts that are not safe to retry open it, and do not close it") {
    SUBCASE("attempt_timeout") { guarded.attempt_timeout = 1s; }
    SUBCASE("timeout") { guarded.timeout = 1s; }
    int sent = 0;
    const auto post = [&] {
        ++sent;
        time.advance(1s);
        throw std::runtime_error{"timed out"};
    };
    const auto by_retry = [&] { backoff::retry({}, post, backoff::retry_on<int>, guarded); };
    const auto by_loop = [&] {
        auto loop = backoff::generate_backoff({}, guarded);
        for ([[maybe_unused]] const auto step : loop) post();
        loop.rethrow();
    };
    for (int i = 0; i < 25; ++i) {
        CHECK_THROWS(by_retry());
        CHECK_THROWS(by_loop());
    }
    CHECK(sent == 8);
    time.advance(1s);
    CHECK_THROWS(by_retry());
    time.advance(1s);
    CHECK_THROWS(by_loop());
    CHECK(sent == 10);
    CHECK(breaker.is_open());
}

TEST_CASE_FIXTURE(one_breaker, "a call that was given no time does not count against it") {
    SUBCASE("negative") { guarded.timeout = -1s; }
    SUBCASE("zero") { guarded.timeout = 0s; }
    call(verdict::retry, 20);
    CHECK_FALSE(breaker.is_open());
}

TEST_CASE_FIXTURE(one_breaker, "it lapses when nobody has called for a minute after its pause") {
    open();
    time.advance(59s);
    CHECK(breaker.is_open());
    CHECK_FALSE(breaker.is_open(time.now() + 2s));
    time.advance(24h);
    CHECK_FALSE(breaker.is_open());

    std::vector<backoff::retry_state> together;
    for (int i = 0; i < 100; ++i)
        CHECK(together.emplace_back(backoff::options{}, guarded).start_attempt());
    SUBCASE("one failure opens it again, with a short pause") {
        call(verdict::retry);
        CHECK(breaker.is_open());
        time.advance(2ms);
        CHECK(call(verdict::accept) == reason::succeeded);
    }
    SUBCASE("an answer closes it") {
        call(verdict::give_up);
        call(verdict::retry, 7);
        CHECK_FALSE(breaker.is_open());
    }
}

TEST_CASE_FIXTURE(one_breaker, "a range-for whose probe throws a 404 is not refused afterwards") {
    open();
    time.advance(1s);
    const auto get = [&] {
        auto loop = backoff::generate_backoff({}, guarded);
        for ([[maybe_unused]] const auto step : loop) throw std::out_of_range{"404"};
        loop.rethrow();
    };
    for (int i = 0; i < 1000; ++i) CHECK_THROWS_AS(get(), std::out_of_range);
    call(verdict::retry);
    CHECK(breaker.is_open());
}

TEST_CASE_FIXTURE(one_breaker,
                  "a range-for that works on after its attempt_timeout is not refused for ever") {
    guarded.attempt_timeout = 50ms;
    const auto get_and_work = [&] {
        for (const auto step : backoff::generate_backoff({.retries = 0}, guarded)) {
            time.advance(2ms);
            if (time.elapsed() < 2s) {
                step.sleep();
                continue;
            }
            time.advance(60ms);
            return true;
        }
        return false;
    };
    for (; time.elapsed() < 3s; time.advance(10ms)) get_and_work();
    for (int call = 0; call < 500; ++call) REQUIRE(get_and_work());
}

TEST_CASE_FIXTURE(one_breaker,
                  "a probe's retries are no probes, so their failures begin no pause") {
    open();
    time.advance(30s);
    backoff::retry_state probe{{}, guarded};
    REQUIRE((probe.start_attempt() && probe.finish_attempt(verdict::retry)));
    time.advance(1s);
    REQUIRE((probe.start_attempt() && probe.finish_attempt(verdict::retry)));
    CHECK(call(verdict::accept) == reason::succeeded);
}

TEST_CASE_FIXTURE(
    one_breaker,
    "a call that began before it opened, and fails late, does not lengthen the pause") {
    backoff::retry_state slow{{}, guarded};
    REQUIRE(slow.start_attempt());
    open();
    time.advance(30s);
    REQUIRE(slow.finish_attempt(verdict::retry));
    CHECK(call(verdict::accept) == reason::succeeded);
}

TEST_CASE_FIXTURE(
    one_breaker,
    "a loop that runs in a destructor, while an exception unwinds, reports its success") {
    struct cleans_up {
        const backoff::context& limits;
        ~cleans_up() {
            for ([[maybe_unused]] const auto step : backoff::generate_backoff({}, limits)) break;
        }
    };
    const auto unwind = [&] {
        const cleans_up on_the_way_out{guarded};
        throw std::runtime_error{"another failure"};
    };
    call(verdict::retry, 7);
    CHECK_THROWS(unwind());
    call(verdict::retry, 7);
    CHECK_FALSE(breaker.is_open());
}

TEST_CASE("a queue goes on within a second when another loop closes its breaker") {
    struct closing_clock : backoff::time_source {
        virtual_time time;
        std::function<void()> during_wait;
        time_point now() override { return time.now(); }
        void wait(nanoseconds duration, const std::stop_token& /*stop*/) override {
            if (during_wait) std::exchange(during_wait, nullptr)();
            time.advance(duration);
        }
    } clock;
    circuit_breaker breaker{{.failures = 1, .max_pause = 1min}};
    const backoff::context guarded{.breaker = &breaker, .clock = &clock};
    backoff::retry_state slow_call{{}, guarded};
    REQUIRE(slow_call.start_attempt());
    for (; clock.time.elapsed() < 10min; clock.time.advance(1s))
        std::ignore =
            backoff::try_retry({.retries = 0}, [] { return std::errc::io_error; }, guarded);
    while (backoff::try_retry(
               {.retries = 0}, [] { return std::errc::io_error; }, guarded)
               .attempts == 0)
        clock.time.advance(1s);

    const nanoseconds closed_at = clock.time.elapsed();
    clock.during_wait = [&] { std::ignore = slow_call.finish_attempt(verdict::accept); };
    retry_queue<int> queue{[](int&) {}, backoff::discard, {.context = guarded}};
    queue.enqueue(0);
    queue.drain();
    CHECK(slow_call.reason() == reason::succeeded);
    CHECK(clock.time.elapsed() - closed_at <= 1s);
}

TEST_CASE("a breaker that was opened on another clock probes at once") {
    circuit_breaker breaker{{.failures = 1}};
    for (const nanoseconds start : {nanoseconds{24h}, 0ns}) {
        virtual_time time;
        time.advance(start);
        CHECK(backoff::try_retry({.retries = 0}, [] { return std::errc::io_error; },
                                 {.breaker = &breaker})
                  .attempts == 1);
    }
}

TEST_CASE_FIXTURE(one_breaker, "a queue holds 1,024 items through an outage of 10 minutes") {
    std::atomic<int> calls_in_outage = 0;
    const auto body = [&](int&) {
        if (time.elapsed() >= 10min) return std::errc{};
        ++calls_in_outage;
        return std::errc::connection_refused;
    };
    gate all_added;
    retry_queue<int> queue{[&](int& item) {
                               all_added.pass();
                               return body(item);
                           },
                           backoff::discard,
                           {.concurrency = 4, .context = {.breaker = &breaker, .clock = &time}}};
    for (int item = 0; item < 1024; ++item) queue.enqueue(item);
    all_added.open();
    queue.drain();
    CHECK(queue.stats().completed == 1024);
    CHECK(calls_in_outage > 600);
    CHECK(calls_in_outage < 900);
}

TEST_CASE_FIXTURE(one_breaker, "a queue that is left with only bad items ends each of them") {
    std::optional<backoff::any_duration> timeout;
    backoff::options schedule = backoff::presets::background;
    SUBCASE("by its retries") {}
    SUBCASE("by its timeout") {
        timeout = 5s;
        // Or an item with short waits could use up its retries before the timeout.
        schedule.retries = backoff::forever;
    }
    std::vector<backoff::failure<int>> failures;
    retry_queue<int> queue{always_fails,
                           keep_in(failures),
                           {.schedule = schedule,
                            .context = {.timeout = timeout, .breaker = &breaker, .clock = &time}}};
    for (int item = 0; item < 10; ++item) queue.enqueue(item);
    queue.drain();
    REQUIRE(failures.size() == 10);
    for (const auto& failed : failures) {
        CHECK(failed.reason == (timeout ? reason::timed_out : reason::exhausted));
        CHECK(backoff::describe(failed.error) == "outage");
    }
}

TEST_CASE("a stop hands over the items that an open breaker holds") {
    parked_clock clock;
    circuit_breaker breaker{{.failures = 1}};
    const backoff::context guarded{.breaker = &breaker, .clock = &clock};
    CHECK_FALSE(backoff::try_retry({.retries = 0}, [] { return std::errc::io_error; }, guarded));
    retry_queue<int> queue{always_fails, backoff::discard, {.concurrency = 1, .context = guarded}};
    for (int item = 0; item < 5; ++item) {
        const int before = clock.waits_begun;
        queue.enqueue(item);
        eventually([&] { return clock.waits_begun > before; });
    }
    CHECK(queue.stats() == backoff::queue_stats{.pending = 5});
    queue.stop();
    CHECK(queue.stats() == backoff::queue_stats{.failed = 5});
}

TEST_CASE("a bad breaker names its field") {
    CHECK_INVALID(circuit_breaker({.failures = 0}), "failures (0) must be 1 or more");
    CHECK_INVALID(circuit_breaker({.max_pause = 0s}), "max_pause (0s) must be above zero");
    CHECK_INVALID(circuit_breaker({.budget = {.ratio = -1}}), "ratio (-1) must be from 0 to 1e9");
}

}  // namespace breaker_tests
