#pragma once

// Drives a retry_machine from a coroutine.

#include <backoff/asio/interrupter.hpp>
#include <backoff/asio/late_failure.hpp>
#include <backoff/attempt/judge.hpp>

#include <exception>
#include <type_traits>
#include <utility>

namespace backoff::detail {

template <class T>
concept awaitable_like =
    std::same_as<T, net::awaitable<typename T::value_type, typename T::executor_type>>;

template <class Operation>
auto start_operation(Operation& operation, const step_view& step) {
    if constexpr (deferred_operation<result_of<Operation>>) {
        return detail::call(operation, step)(net::use_awaitable);
    } else {
        static_assert(
            awaitable_like<result_of<Operation>>,
            "the operation of async_retry returns an asio::awaitable or a deferred operation");
        return detail::call(operation, step);
    }
}

template <class Operation>
using awaitable_of = decltype(detail::start_operation(std::declval<Operation&>(), {0, false}));

/// Everything about one coroutine's loop but the awaiting, so that the coroutine's frame is small.
template <class Schedule, class Operation, class Rule, class Context>
class async_loop {
public:
    using result = typename awaitable_of<Operation>::value_type;
    using executor = typename awaitable_of<Operation>::executor_type;

    async_loop(Schedule owned, Operation operation, Rule rule, Context limits, driver_needs needs)
        : schedule_(std::move(owned)),
          operation_(std::move(operation)),
          limits_{std::forward<Context>(limits)},
          machine_{limits_, needs},
          rule_{std::move(rule)} {
        require_valid(limits_);
    }

    [[nodiscard]] const context& limits() const { return limits_; }

    /// A caller who can cancel needs one too. The operation shares the coroutine's cancellation
    /// state, and by resetting that would wipe out the only record of the cancellation.
    [[nodiscard]] bool needs_interrupter(net::cancellation_state state) {
        if (interrupter_ != nullptr) return false;
        if (is_cancelled(state)) machine_.abort(limits_, reason::stopped, {last_.error});
        return state.slot().is_connected() || limits_.stop.stop_possible() || has_time_limit();
    }
    void use(interrupter<executor>* chosen) { interrupter_ = chosen; }
    [[nodiscard]] bool has_interrupter() const { return interrupter_ != nullptr; }

    bool start_attempt() {
        if (is_cancelled_by_caller()) machine_.abort(limits_, reason::stopped, {last_.error});
        if (!machine_.start_attempt(limits_, true, {last_.error})) return false;
        planned_ = walk_.take(schedule_);
        step_ = machine_.step(limits_, planned_.is_last);
        last_.result.reset();
        if (has_time_limit()) {
            const time_point loop_end = has_timeout() ? machine_.deadline(limits_) : end_of_time;
            interrupter_->arm(to_wait(machine_.attempt_deadline(limits_) - machine_.last_change()),
                              to_wait(loop_end - machine_.last_change()));
        }
        return true;
    }

    awaitable_of<Operation> make_attempt() { return detail::start_operation(operation_, step_); }

    void keep_result(auto&&... value) {
        last_.result.emplace(std::forward<decltype(value)>(value)...);
    }

    /// For the attempt's catch block.
    void keep_thrown(const std::exception* standard) {
        report_ = has_expired() ? detail::judge_late_exception(rule_, caught{standard}, last_.error)
                                : detail::judge_thrown<boost_type>(rule_, standard, last_.error);
    }

    /// Sets the timer to the next wait. False if the loop has ended.
    bool finish_attempt(timer_on<executor>& timer) {
        if (last_.result) {
            auto& value = *last_.result;
            const bool is_late = has_expired() && result_traits<as_object<result>>::failed(value);
            report_ = is_late ? detail::judge_late_result(rule_, value)
                              : detail::judge_result<boost_type>(rule_, value);
        }
        if (has_time_limit() && interrupter_->disarm() == expiry::of_loop)
            report_.is_out_of_time = true;
        // The operation may have turned its cancellation into another failure.
        if (is_cancelled_by_caller() && report_.verdict != verdict::accept)
            report_ = {verdict::stop};

        detail::prepare_event_error(last_, report_, machine_, limits_);
        const auto wait = machine_.finish_attempt(limits_, report_, planned_, {last_.error});
        // A virtual wait goes through the timer too, so that other coroutines get their turn.
        if (wait) timer.expires_after(real_wait(limits_.clock, *wait, limits_.stop));
        return wait.has_value();
    }

    template <bool GivesOutcome>
    returned<GivesOutcome, result> conclude() {
        return detail::conclude<GivesOutcome>(last_, machine_);
    }

private:
    using boost_type = boost_error<Operation>;

    [[nodiscard]] bool has_timeout() const {
        return limits_.timeout && limits_.timeout->count() > 0;
    }
    [[nodiscard]] bool has_time_limit() const { return has_timeout() || limits_.attempt_timeout; }
    [[nodiscard]] bool has_expired() const {
        return has_interrupter() && interrupter_->has_expired();
    }
    [[nodiscard]] bool is_cancelled_by_caller() const {
        return has_interrupter() && interrupter_->is_cancelled_by_caller();
    }

    Schedule schedule_;
    Operation operation_;
    Context limits_;
    retry_machine machine_;
    schedule_walk walk_;
    planned_wait planned_;
    step_view step_{0, false};  // Here, since the operation may refer to it until it ends.
    interrupter<executor>* interrupter_ = nullptr;
    outcome<result> last_;
    attempt_report report_;
    Rule rule_;
};

/// The loop of `async_retry` and `async_try_retry`. It takes the loop by value, since it may
/// start after the caller's temporaries have gone. On a strand it runs again with a reference to
/// that loop, which spares the loops that need no strand a second coroutine.
template <class Result, class Executor, bool GivesOutcome, class Loop>
net::awaitable<Result, Executor> await_and_retry(Loop loop) {
    if (loop.needs_interrupter(co_await net::this_coro::cancellation_state)) {
        if constexpr (!std::is_reference_v<Loop>) {
            const auto on_strand = [&](interrupter<Executor>* chosen) {
                loop.use(chosen);
                return await_and_retry<void, Executor, false, Loop&>(loop);
            };
            co_await interrupter<Executor>::run(loop.limits().stop, on_strand);
        }
    } else {
        timer_on<Executor> timer{co_await net::this_coro::executor};
        net_code ignored;
        while (loop.start_attempt()) {
            try {
                if constexpr (std::is_void_v<typename std::remove_reference_t<Loop>::result>) {
                    co_await loop.make_attempt();
                    loop.keep_result();
                } else {
                    loop.keep_result(co_await loop.make_attempt());
                }
            } catch (const std::exception& standard) {
                loop.keep_thrown(&standard);
            } catch (...) {
                loop.keep_thrown(nullptr);
            }
            // One attempt's timer must not cancel the next attempt.
            if (loop.has_interrupter()) {
                co_await net::this_coro::reset_cancellation_state(net::enable_total_cancellation{});
            }
            if (!loop.finish_attempt(timer)) break;
            co_await timer.async_wait(
                net::redirect_error(net::use_awaitable_t<Executor>{}, ignored));
        }
    }
    if constexpr (!std::is_reference_v<Loop>) co_return loop.template conclude<GivesOutcome>();
}

template <bool GivesOutcome>
struct async_driver {
    static constexpr bool may_refer_to_schedule = false;

    template <class Schedule, class Operation, class Classifier, class... Context>
    static auto drive(Schedule owned, Operation&& operation, Classifier&& classifier,
                      Context&&... limits) {
        auto rule = detail::to_rule(std::forward<Classifier>(classifier));
        // With no context, a reference to the empty one keeps the coroutine's frame small.
        using loop =
            async_loop<Schedule, std::decay_t<Operation>, decltype(rule),
                       std::conditional_t<sizeof...(Context) == 0, const context&, context>>;
        using result = typename loop::result;
        if constexpr (GivesOutcome) require_known_success<decltype(rule), result>();
        return await_and_retry<returned<GivesOutcome, result>, typename loop::executor,
                               GivesOutcome>(loop{std::move(owned),
                                                  std::forward<Operation>(operation),
                                                  std::move(rule),
                                                  or_none(limits...),
                                                  {.times = GivesOutcome}});
    }

private:
    static context or_none(context limits) { return limits; }
    static const context& or_none() {
        static const context no_limits;
        return no_limits;
    }
};

}  // namespace backoff::detail
