#include <backoff/asio.hpp>
#include <backoff/live.hpp>
#include <backoff/retry.hpp>
#include <backoff/testing.hpp>

#include "support/coroutines.hpp"

#include <atomic>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <thread>

namespace asio_tests {

using backoff::async_retry;
using backoff::async_sleep;
using backoff::async_try_retry;
using backoff::step_view;
using backoff::testing::virtual_time;

namespace {

awaitable<void> sleep_through(auto& loop, int& calls) {
    for (auto [attempt, duration, sleep] : loop) {
        ++calls;
        co_await async_sleep(sleep);
    }
}

}  // namespace

TEST_CASE_FIXTURE(fixture, "async_sleep really waits, but not on the last step") {
    auto loop = backoff::generate_backoff(std::vector<backoff::step>{{0, 30ms}, {1, 24h}});
    int calls = 0;
    const auto before = std::chrono::steady_clock::now();
    run(sleep_through(loop, calls));
    CHECK(std::chrono::steady_clock::now() - before >= 30ms);
    CHECK(calls == 2);
}

TEST_CASE_FIXTURE(fixture, "a sleep blocks no thread, and a slot ends it with operation_aborted") {
    auto loop = backoff::generate_backoff({nanoseconds::max()});
    int calls = 0;
    start(sleep_through(loop, calls));
    cancel_and_finish();
    CHECK(calls == 1);
    CHECK_THROWS_AS(std::rethrow_exception(thrown), backoff::detail::net_error);
}

TEST_CASE_FIXTURE(fixture, "a stop ends a live loop, and a slot leaves it by an exception") {
    std::stop_source source;
    auto loop = backoff::generate_backoff(a_day, {.stop = source.get_token()});
    int calls = 0;
    start(sleep_through(loop, calls));
    SUBCASE("stop") {
        source.request_stop();
        io.run();
        CHECK_FALSE(thrown);
        CHECK(loop.reason() == reason::stopped);
    }
    SUBCASE("slot") {
        cancel_and_finish();
        CHECK_THROWS_AS(std::rethrow_exception(thrown), backoff::detail::net_error);
        CHECK_FALSE(loop.reason());
    }
    CHECK(calls == 1);
    CHECK(loop.error());
}

TEST_CASE_FIXTURE(fixture, "a live loop keeps its hints and its timeout") {
    const virtual_time time;
    auto loop = backoff::generate_backoff({1s, 2s, 4s}, {.timeout = 25s});
    const auto hinted = [&]() -> awaitable<void> {
        for (const auto step : loop) co_await async_sleep(step, 10s);
    };
    run(hinted());
    CHECK(time.waits() == waits{11s, 12s});
    CHECK(loop.reason() == reason::timed_out);
}

TEST_CASE_FIXTURE(fixture, "async_sleep keeps an error for rethrow(), and takes a hint with it") {
    const virtual_time time;
    const auto client = []() -> awaitable<void> {
        auto loop = backoff::generate_backoff({1s, 2s}, {});
        for (auto [attempt, duration, sleep] : loop) {
            std::exception_ptr error;
            try {
                co_return co_await always_fails();
            } catch (const std::range_error&) {
                error = std::current_exception();
            }
            if (attempt == 0) co_await async_sleep(sleep, std::errc::io_error, 5s);
            co_await async_sleep(sleep, error);
        }
        loop.rethrow();
    };
    run(client());
    CHECK(time.waits() == waits{6s, 2s});
    CHECK_THROWS_AS(std::rethrow_exception(thrown), std::range_error);
}

TEST_CASE_FIXTURE(fixture, "async_retry takes the arguments of retry(), written in the co_await") {
    virtual_time time;
    const std::stop_source source;
    int events = 0;
    const auto count_to_two = [](step_view step) -> awaitable<std::unique_ptr<int>> {
        co_return std::make_unique<int>(step.attempt);
    };
    int result = 0;
    const auto client = [&]() -> awaitable<void> {
        const auto number = co_await async_retry(
            {.min = 1h, .max = 2h}, count_to_two, backoff::retry_if([](auto& n) { return *n < 2; }),
            {.stop = source.get_token(), .clock = &time, .on_event = [&](auto&) { ++events; }});
        result = *number;
        co_await async_retry({.retries = 1}, always_fails);
    };
    run(client());
    CHECK(result == 2);
    CHECK(events == 3);
    CHECK(time.waits() == waits{1h, 2h, 100ms});
    CHECK_THROWS_AS(std::rethrow_exception(thrown), std::range_error);
}

TEST_CASE_FIXTURE(fixture, "a temporary inside co_await releases its captures exactly once") {
    const virtual_time time;
    const auto call_count = std::make_shared<int>(0);
    const auto run_client = [&]() -> awaitable<void> {
        ended = co_await async_try_retry(
            {1s, 2s}, [call_count] { return always_fails(); },
            backoff::retry_if([call_count](const std::range_error&) { return true; }),
            {.on_event = [call_count](const backoff::event&) { ++*call_count; }});
    };
    run(run_client());
    CHECK(time.waits() == waits{1s, 2s});
    CHECK(*call_count == 3);
    CHECK(call_count.use_count() == 1);
}

TEST_CASE_FIXTURE(fixture, "async_retry owns its arguments") {
    const virtual_time time;
    const auto make = [] {
        const auto operation = [text = std::string(100, 'x')]() -> awaitable<void> {
            throw std::runtime_error{text};
            co_return;
        };
        return async_try_retry({1s, 2s, 4s}, operation, {.timeout = 3200ms});
    };
    run(keep(make()));
    CHECK(ended.reason == reason::timed_out);
    CHECK(ended.attempts == 3);
    CHECK(backoff::describe(ended.error).size() == 100);
}

TEST_CASE_FIXTURE(fixture, "a step that is taken by reference lives as long as the attempt") {
    const virtual_time time;
    std::vector<int> seen;
    const auto operation = [&](const step_view& step) -> awaitable<void> {
        co_await async_sleep(backoff::step{0, 1ms});
        seen.push_back(step.attempt);
        co_await always_fails();
    };
    const auto make = [&] {
        auto named = {1s, 2s};
        return async_try_retry(named, operation);
    };
    run(keep(make()));
    CHECK(seen == std::vector{0, 1, 2});
    CHECK(time.waits() == waits{1ms, 1s, 1ms, 2s, 1ms});
}

TEST_CASE_FIXTURE(fixture, "cancelling a wait keeps the last real error") {
    std::stop_source source;
    SUBCASE("stop") {
        start(keep(async_try_retry(a_day, always_fails, {.stop = source.get_token()})));
        std::jthread{[&] { source.request_stop(); }}.join();
        io.run();
    }
    SUBCASE("slot") {
        start(keep(async_try_retry(a_day, always_fails)));
        cancel_and_finish();
    }
    SUBCASE("slot, from on_event") {
        const auto cancel = [&](auto&) { signal.emit(asio::cancellation_type::terminal); };
        // Boost's co_spawn throws by itself if a coroutine is cancelled before it has ever waited.
        const auto fails_later = []() -> awaitable<void> {
            co_await async_sleep(backoff::step{0, 0s});
            co_await always_fails();
        };
        run(keep(async_try_retry(a_day, fails_later, {.on_event = cancel})));
    }
    CHECK(ended.reason == reason::stopped);
    CHECK(ended.attempts == 1);
    CHECK(backoff::describe(ended.error) == "outage");
}

TEST_CASE_FIXTURE(fixture, "a cancelled operation is never retried") {
    asio::steady_timer device{io, 24h};
    bool disguise = false;
    int events = 0;
    const auto operation = [&]() -> awaitable<void> {
        try {
            co_await device.async_wait(asio::use_awaitable);
        } catch (...) {
            if (!disguise) throw;
        }
        throw std::runtime_error{"another failure"};
    };
    start(keep(async_try_retry({}, operation, backoff::retry_on<std::exception>,
                               {.on_event = [&](auto&) { ++events; }})));
    SUBCASE("through the I/O object") {
        device.cancel();
        io.run();
    }
    SUBCASE("through a slot") { cancel_and_finish(); }
    SUBCASE("through a slot, and disguised") {
        disguise = true;
        cancel_and_finish();
    }
    CHECK(ended.reason == reason::stopped);
    CHECK(ended.attempts == 1);
    CHECK(events == 1);
}

TEST_CASE_FIXTURE(fixture, "Asio's error codes are judged as standard ones are") {
    const virtual_time time;
    using code = backoff::detail::net_code;
    const auto operation = [](step_view step) -> awaitable<code> {
        co_return step.attempt < 2 ? asio::error::connection_refused
                                   : asio::error::operation_aborted;
    };
    backoff::outcome<code> last;
    const auto client = [&]() -> awaitable<void> {
        last = co_await async_try_retry({}, operation);
    };
    run(client());
    CHECK(last.reason == reason::stopped);
    CHECK(last.attempts == 3);
}

TEST_CASE("already stopped, async_retry throws cancelled") {
    fixture f;
    std::stop_source source;
    source.request_stop();
    f.run(async_retry({}, always_fails, {.stop = source.get_token()}));
    CHECK_THROWS_AS(std::rethrow_exception(f.thrown), backoff::cancelled);
}

TEST_CASE("a stop that races waits on several threads is never missed") {
    for (int round = 0; round < 100; ++round) {
        asio::io_context io;
        std::stop_source source;
        std::atomic<int> stopped = 0;
        for (int i = 0; i < 20; ++i) {
            asio::co_spawn(io,
                           async_try_retry({0s, 24h}, always_fails, {.stop = source.get_token()}),
                           [&](const std::exception_ptr&, const backoff::outcome<void>& outcome) {
                               stopped += outcome.reason == reason::stopped ? 1 : 0;
                           });
        }
        {
            const std::jthread first{[&] { io.run(); }};
            const std::jthread second{[&] { io.run(); }};
            std::this_thread::sleep_for(round * 10us);
            source.request_stop();
        }
        CHECK(stopped == 20);
    }
}

TEST_CASE("an io_context can be destroyed during a wait") {
    std::stop_source source;
    const auto resource = std::make_shared<int>();
    {
        const auto operation = [resource] { return always_fails(); };
        fixture{}.start(async_retry(a_day, operation, {.stop = source.get_token()}));
    }
    source.request_stop();
    CHECK(resource.use_count() == 1);
}

TEST_CASE_FIXTURE(fixture,
                  "an awaitable with its own executor, or a deferred operation, is retried") {
    using own = asio::io_context::executor_type;
    const auto fails_once = [](step_view step) -> awaitable<std::errc, own> {
        co_return step.attempt == 0 ? std::errc::io_error : std::errc{};
    };
    int attempts = 0;
    const auto on_own = [&]() -> awaitable<void, own> {
        attempts += (co_await async_try_retry({.min = 1ms}, fails_once)).attempts;
        attempts += (co_await async_try_retry({.min = 1ms}, fails_once, {.timeout = 1h})).attempts;
        co_await async_sleep<own>(backoff::step{0, 1ms});
    };
    asio::co_spawn(io.get_executor(), on_own(), [&](const std::exception_ptr& e) { thrown = e; });

    asio::steady_timer device{io};
    const auto hangs_once = [&](step_view step) {
        device.expires_after(step.attempt == 0 ? 24h : 0h);
        return device.async_wait(asio::deferred);
    };
    run(keep(async_try_retry({.retries = 100, .min = 1ms, .max = 1ms}, hangs_once,
                             {.attempt_timeout = 50ms})));
    CHECK_FALSE(thrown);
    CHECK(attempts == 4);
    CHECK(ended.reason == reason::succeeded);
    CHECK(ended.attempts >= 2);
}

TEST_CASE_FIXTURE(fixture,
                  "a call that is refused beside a coroutine's probe does not lapse the breaker") {
    virtual_time time;
    backoff::circuit_breaker breaker{{.failures = 1}};
    const backoff::context guarded{.breaker = &breaker};
    const auto other_call = [&] {
        return backoff::try_retry(
                   {.retries = 0}, [] { return std::errc::io_error; }, guarded)
            .reason;
    };
    other_call();
    time.advance(1s);
    const auto probe = [&]() -> awaitable<void> {
        for (const auto step : backoff::generate_backoff({.retries = 0}, guarded)) {
            CHECK(other_call() == reason::circuit_open);
            co_await async_sleep(step);
        }
    };
    run(probe());
    CHECK(breaker.is_open());
}

TEST_CASE_FIXTURE(fixture, "a coroutine opens a breaker, and is refused by it") {
    const virtual_time time;
    backoff::circuit_breaker breaker{{.failures = 1}};
    const auto client = [&]() -> awaitable<void> {
        ended = co_await async_try_retry({.retries = 0}, always_fails, {.breaker = &breaker});
        co_await async_retry({}, always_fails, {.breaker = &breaker});
    };
    run(client());
    CHECK(ended.reason == reason::exhausted);
    CHECK_THROWS_AS(std::rethrow_exception(thrown), backoff::circuit_open);
}

TEST_CASE_FIXTURE(fixture,
                  "a loop that is spawned on the last one's executor adds no strand to it") {
    std::vector<asio::any_io_executor> sockets{io.get_executor()};
    const auto dial = [&]() -> awaitable<void> {
        const auto executor = co_await asio::this_coro::executor;
        sockets.push_back(executor);
    };
    for (int reconnect = 0; reconnect < 100; ++reconnect) {
        asio::co_spawn(sockets.back(), async_retry({}, dial, {.attempt_timeout = 1h}),
                       [](const std::exception_ptr&) {});
        io.restart();
        io.run();
    }
    REQUIRE(sockets.size() == 101);
    CHECK((sockets[1] != sockets[0]));
    CHECK((sockets[100] == sockets[1]));
}

}  // namespace asio_tests
