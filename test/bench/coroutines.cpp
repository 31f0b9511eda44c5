// 100,000 coroutines on one thread. Each fails three times, and waits 10 ms after each failure.
// All the ways return the last result.

#include <backoff/asio.hpp>
#include <backoff/generate.hpp>

#include "figures.hpp"

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/experimental/awaitable_operators.hpp>
#include <asio/io_context.hpp>

#include <chrono>
#include <system_error>

using namespace std::chrono_literals;
using asio::awaitable;

namespace {

constexpr backoff::options fixed{.min = 10ms, .factor = 1};
const std::stop_source shutdown_source;

awaitable<std::error_code> work(int attempt) {
    co_return attempt < 3 ? std::make_error_code(std::errc::timed_out) : std::error_code{};
}

awaitable<std::error_code> with_bare_timer() {
    asio::steady_timer timer{co_await asio::this_coro::executor};
    for (int attempt = 0;; ++attempt) {
        const auto error = co_await work(attempt);
        if (!error || attempt == fixed.retries) co_return error;
        timer.expires_after(fixed.min);
        co_await timer.async_wait(asio::use_awaitable);
    }
}

awaitable<std::error_code> with_async_sleep() {
    std::error_code error;
    for (const auto step : backoff::generate_backoff(fixed)) {
        error = co_await work(step.attempt);
        if (!error) break;
        co_await backoff::async_sleep(step);
    }
    co_return error;
}

awaitable<std::error_code> with_async_retry() {
    return backoff::async_retry(fixed, [](backoff::step_view step) { return work(step.attempt); });
}

awaitable<std::error_code> with_limits() {
    return backoff::async_retry(fixed, [](backoff::step_view step) { return work(step.attempt); },
                                {.timeout = 1min, .stop = shutdown_source.get_token()});
}

/// The same limits by hand. Unlike ours, it is safe only on one thread.
awaitable<std::error_code> with_race() {
    using namespace asio::experimental::awaitable_operators;
    const auto executor = co_await asio::this_coro::executor;
    const auto deadline = std::chrono::steady_clock::now() + 1min;
    asio::steady_timer timer{executor};
    asio::steady_timer limit{executor, deadline};
    const auto stop = shutdown_source.get_token();
    const auto wake = [&] { asio::post(executor, [&] { timer.cancel(), limit.cancel(); }); };
    const std::stop_callback on_stop{stop, wake};
    for (int attempt = 0; !stop.stop_requested(); ++attempt) {
        const auto first = co_await (work(attempt) || limit.async_wait(asio::use_awaitable));
        if (first.index() == 1) co_return std::make_error_code(std::errc::timed_out);
        if (!std::get<0>(first) || attempt == fixed.retries) co_return std::get<0>(first);
        timer.expires_after(fixed.min);
        co_await timer.async_wait(asio::use_awaitable);
    }
    co_return std::make_error_code(std::errc::operation_canceled);
}

awaitable<std::error_code> with_live_loop() {
    const backoff::context limits{.timeout = 1min, .stop = shutdown_source.get_token()};
    std::error_code error;
    for (const auto step : backoff::generate_backoff(fixed, limits)) {
        error = co_await work(step.attempt);
        if (!error) break;
        co_await backoff::async_sleep(step, error);
    }
    co_return error;
}

double run_all(auto coroutine) {
    return bench::milliseconds([&] {
        asio::io_context io{1};
        for (int i = 0; i < 100'000; ++i) asio::co_spawn(io, coroutine(), asio::detached);
        io.run();
    });
}

}  // namespace

int main() {
    for (int round = 0; round < bench::rounds; ++round) {
        bench::print("bare_timer.ms", run_all(with_bare_timer));
        bench::print("async_sleep.ms", run_all(with_async_sleep));
        bench::print("async_retry.ms", run_all(with_async_retry));
        bench::print("async_limited.ms", run_all(with_limits));
        bench::print("race.ms", run_all(with_race));
        bench::print("async_live.ms", run_all(with_live_loop));
    }
}
