#pragma once

// The decision without the waiting, for callbacks and event loops.

#include <backoff/base/toolchain.hpp>

#include <backoff/attempt/judge.hpp>
#include <backoff/delays.hpp>
#include <backoff/run/any_schedule.hpp>

#include <chrono>
#include <cstddef>
#include <exception>
#include <optional>
#include <utility>

namespace backoff BACKOFF_MODE {

/// One retry loop, which its user drives. It never waits. For one thread at a time.
class retry_state {
public:
    template <detail::schedule Schedule>
    BACKOFF_INLINE explicit retry_state(Schedule&& source, context limits = {})
        : schedule_{detail::make_any_schedule(std::forward<Schedule>(source))},
          context_{std::move(limits)} {
        detail::require_valid(context_);
    }
    BACKOFF_INLINE explicit retry_state(options&& braced, context limits = {})
        : retry_state{braced, std::move(limits)} {}
    template <std::size_t N>
    explicit retry_state(detail::braced_waits<N> waits, context limits = {})
        : retry_state{detail::own(waits), std::move(limits)} {}
    template <class Mistake = void>
    explicit retry_state(detail::mixed_fields /*fields*/) : retry_state{options{}} {
        static_assert(false,
                      "limits go in a context: write retry_state{{.retries = 3}, {.timeout = 5s}}");
    }

    /// Call it before each attempt. False if the loop has ended: stopped, timed out or refused.
    [[nodiscard]] bool start_attempt() {
        schedule_.require_not_moved();
        if (machine_.is_attempting())
            detail::misuse("start_attempt() twice: call finish_attempt() after each attempt");
        return machine_.start_attempt(context_, false, {error_});
    }

    /// The wait before the next attempt, or `nullopt` if the loop has ended. `error` is for events.
    template <class Caller = void, class BoostError = detail::boost_error<Caller>>
    [[nodiscard]] std::optional<std::chrono::nanoseconds> finish_attempt(
        verdict answer, std::exception_ptr error = nullptr) {
        schedule_.require_not_moved();
        if (machine_.has_ended()) return std::nullopt;
        if (!machine_.is_attempting())
            detail::misuse("finish_attempt() with no attempt: call start_attempt() before each");
        error_ = std::move(error);
        const auto report =
            detail::judge_reported(answer, detail::kind_of_result<BoostError>(error_));
        const auto planned = answer.is_retry() ? schedule_(walk_) : detail::planned_wait{};
        return machine_.finish_attempt(context_, report, planned, {error_});
    }

    /// Starts afresh for the next call. An attempt that is under way counts as nothing.
    void reset() {
        machine_ = {context_, {}};
        walk_ = {};
        error_ = nullptr;
    }

    /// Why the loop has ended. Empty until it has.
    [[nodiscard]] std::optional<backoff::reason> reason() const { return machine_.ending(); }
    /// How many attempts have been started.
    [[nodiscard]] int attempts() const { return machine_.attempts(); }

    /// As `step_view::time_left`. The timeout runs from the first `start_attempt()`.
    template <class Duration = std::chrono::nanoseconds>
    [[nodiscard]] std::optional<Duration> time_left() const {
        return machine_.step(context_, false).time_left<Duration>();
    }

private:
    detail::any_schedule schedule_;
    detail::schedule_walk walk_;
    context context_;
    detail::retry_machine machine_{context_, {}};
    std::exception_ptr error_;
};

}  // namespace backoff
