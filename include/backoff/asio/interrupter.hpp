#pragma once

// Cancels what a coroutine is waiting for, on a stop from any thread or when its time is up.
//
// Asio's cancellation is not thread-safe: it must come from where the coroutine runs. So the
// coroutine is moved to a strand of its own, and every cause is posted to that strand.

#include <backoff/asio/library.hpp>
#include <backoff/base/clock.hpp>

#include <concepts>
#include <memory>
#include <mutex>
#include <stop_token>
#include <utility>

namespace backoff::detail {

/// Keeps a stop from posting to an io_context that is being destroyed. Asio shuts services down
/// newest first, so this one closes before those that a post uses are taken apart.
class BACKOFF_VISIBLE shutdown_gate : public net::execution_context::service {
public:
    using key_type = shutdown_gate;
    static inline net::execution_context::id id;
    explicit shutdown_gate(net::execution_context& owner) : service{owner} {}

    void unless_closed(auto work) {
        const std::scoped_lock lock{mutex_};
        if (!is_closed_) work();
    }

private:
    void shutdown() override {
        const std::scoped_lock lock{mutex_};
        is_closed_ = true;
    }

    std::mutex mutex_;
    bool is_closed_ = false;
};

/// Only a type-erased executor can hold a strand. Another must be one, or have one thread.
template <class Executor>
Executor one_at_a_time(const Executor& executor) {
    if constexpr (std::same_as<Executor, net::any_io_executor>) {
        // An operation's socket keeps our strand, and the next loop may be spawned on that. Strands
        // would then nest deeper with each reconnect.
        const Executor strand = net::make_strand(executor);
        return strand.target_type() == executor.target_type() ? executor : strand;
    } else {
        return executor;
    }
}

enum class expiry : unsigned char { none, of_attempt, of_loop };

/// Every member except `run` must be called on the strand.
template <class Executor>
class interrupter : public std::enable_shared_from_this<interrupter<Executor>> {
public:
    explicit interrupter(const Executor& callers) : strand_{detail::one_at_a_time(callers)} {}

    /// Awaits `body(interrupter)` on the strand. `stop` and the caller's cancellation interrupt it.
    template <class Body>
    static net::awaitable<void, Executor> run(const stop_token& stop, Body& body) {
        const auto self = std::make_shared<interrupter>(co_await net::this_coro::executor);
        const net::cancellation_state callers = co_await net::this_coro::cancellation_state;
        self->listen_to(callers.slot());
        auto token =
            net::bind_cancellation_slot(self->signal_.slot(), net::use_awaitable_t<Executor>{});
        co_await net::co_spawn(self->strand_, run_on_strand(self, stop, body), token);
    }

    /// Interrupts at the attempt's limit, and again at the loop's, unless `disarm` comes first.
    // NOLINTBEGIN(misc-no-recursion): the timer calls back later.
    void arm(nanoseconds attempt_limit, nanoseconds loop_limit) {
        timer_.expires_after(attempt_limit < loop_limit ? attempt_limit : loop_limit);
        timer_.async_wait([=, self = this->shared_from_this(), round = round_](net_code) {
            if (round != self->round_) return;
            self->expired_ = attempt_limit < loop_limit ? expiry::of_attempt : expiry::of_loop;
            if (attempt_limit < loop_limit) self->arm(longest, loop_limit - attempt_limit);
            self->interrupt(net::cancellation_type::terminal);
        });
    }
    // NOLINTEND(misc-no-recursion)

    /// Gives the limit that was reached.
    expiry disarm() {
        ++round_;  // The timer may have fired already, with its handler still to run.
        timer_.cancel();
        return std::exchange(expired_, expiry::none);
    }

    [[nodiscard]] bool has_expired() const { return expired_ != expiry::none; }
    [[nodiscard]] bool is_cancelled_by_caller() const { return is_cancelled_by_caller_; }

private:
    template <class Body>
    static net::awaitable<void, Executor> run_on_strand(std::shared_ptr<interrupter> self,
                                                        stop_token stop, Body& body) {
        co_await net::this_coro::reset_cancellation_state(net::enable_total_cancellation{});
        const auto finish = [](interrupter* done) {
            done->is_running_ = false;
            done->disarm();
        };
        const std::unique_ptr<interrupter, decltype(finish)> running{self.get()};
        self->is_running_ = true;
        const std::stop_callback stopping{stop, self->stop_handler(stop)};
        co_await body(self.get());
        // Without this reset, co_spawn may report the interruption as an error of its own.
        co_await net::this_coro::reset_cancellation_state();
    }

    auto stop_handler(const stop_token& stop) {
        // After the strand and the timer, so that the gate is newer than their services.
        net::execution_context& owner = net::query(strand_, net::execution::context);
        shutdown_gate* gate =
            stop.stop_possible() ? &net::use_service<shutdown_gate>(owner) : nullptr;
        return [this, gate] {
            gate->unless_closed([this] {
                net::post(strand_, [self = this->shared_from_this()] {
                    self->interrupt(net::cancellation_type::terminal);
                });
            });
        };
    }

    void listen_to(net::cancellation_slot callers) {
        if (!callers.is_connected()) return;
        // Weak, since the caller's signal keeps this handler and may outlive the io_context.
        callers.assign([weak = this->weak_from_this()](net::cancellation_type type) {
            const auto self = weak.lock();
            if (!self) return;
            net::post(self->strand_, [self, type] {
                self->is_cancelled_by_caller_ = true;
                self->interrupt(type);
            });
        });
    }

    void interrupt(net::cancellation_type type) {
        if (is_running_) signal_.emit(type);
    }

    Executor strand_;
    timer_on<Executor> timer_{strand_};
    net::cancellation_signal signal_;
    unsigned round_ = 0;
    bool is_running_ = false;
    expiry expired_ = expiry::none;
    bool is_cancelled_by_caller_ = false;
};

}  // namespace backoff::detail
