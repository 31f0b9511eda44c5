#pragma once

// Retries in Asio coroutines, which block no thread. Define BACKOFF_BOOST_ASIO for Boost.Asio.

#include <backoff/base/toolchain.hpp>

// Qt makes a macro of a word that Asio uses.
#pragma push_macro("emit")
#undef emit

#include <backoff/asio/library.hpp>

// If that has refused this Asio, its message should be the only one.
#if defined(BACKOFF_HAS_ASIO)

#include <backoff/asio/async_loop.hpp>
#include <backoff/attempt/arguments.hpp>
#include <backoff/base/internals.hpp>
#include <backoff/live.hpp>

#include <optional>

namespace backoff {
namespace detail {

inline void throw_if_cancelled(net::cancellation_state state) {
    if (is_cancelled(state)) throw net_error{net::error::operation_aborted};
}

/// `next_wait`, and a timer that a stop can end.
template <class Executor>
net::awaitable<void, Executor> sleep_in(step_link failed, nanoseconds duration) {
    // First, since an attempt that failed because its coroutine was cancelled says nothing of the
    // server.
    throw_if_cancelled(co_await net::this_coro::cancellation_state);
    if (failed.loop == nullptr || !failed.loop->is_undecided(failed.number)) co_return;
    const auto wait = failed.loop->decide_without_blocking(duration);
    if (!wait) co_return;
    const stop_token& stop = failed.loop->limits().stop;

    auto sleep = [&](const interrupter<Executor>* on_strand) -> net::awaitable<void, Executor> {
        if (on_strand != nullptr && on_strand->is_cancelled_by_caller()) co_return;
        timer_on<Executor> timer{co_await net::this_coro::executor, *wait};
        net_code ignored;
        co_await timer.async_wait(net::redirect_error(net::use_awaitable_t<Executor>{}, ignored));
    };
    auto sleeping = stop.stop_possible() ? interrupter<Executor>::run(stop, sleep) : sleep(nullptr);
    co_await std::move(sleeping);
    throw_if_cancelled(co_await net::this_coro::cancellation_state);
}

}  // namespace detail

/// `sleep()` for a coroutine. Asio's cancellation ends it with `operation_aborted`.
template <class Executor = detail::net::any_io_executor>
detail::net::awaitable<void, Executor> async_sleep(step current) {
    if (current.is_last()) co_return;
    detail::timer_on<Executor> timer{co_await detail::net::this_coro::executor};
    timer.expires_after(detail::real_wait(nullptr, detail::to_wait(current.duration), {}));
    co_await timer.async_wait(detail::net::use_awaitable_t<Executor>{});
}

/// The same in a live loop, where `context.stop` ends the wait too, and without an exception. It
/// takes the same error and hint as `live_step::sleep`.
template <class Executor = detail::net::any_io_executor>
detail::net::awaitable<void, Executor> async_sleep(const live_step& current,
                                                   const auto&... error_and_hint) {
    // Noted before the coroutine starts, so that the error need not be copied into it.
    const detail::step_link& link = detail::internals::of(current);
    const bool counts = link.fail_for_now(error_and_hint...);
    return detail::sleep_in<Executor>(counts ? link : detail::step_link{}, current.duration);
}

/// As `retry` and `try_retry`, for an operation that returns an `awaitable` or a deferred
/// operation. It is copied. `stop`, `timeout` and `attempt_timeout` cancel it while it is under
/// way.
inline constexpr detail::retry_function<detail::async_driver<false>> async_retry{};
inline constexpr detail::retry_function<detail::async_driver<true>> async_try_retry{};

}  // namespace backoff

#endif

#pragma pop_macro("emit")
