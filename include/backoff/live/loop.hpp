#pragma once

// Drives a retry_machine from a range-for, which only steps on, sleeps or leaves.

#include <backoff/attempt/judge.hpp>
#include <backoff/base/catch_watch.hpp>
#include <backoff/base/wait.hpp>
#include <backoff/live/body_error.hpp>
#include <backoff/live/run_tracker.hpp>
#include <backoff/live/step_reads.hpp>

#include <exception>
#include <optional>
#include <utility>

namespace backoff::detail BACKOFF_MODE {

/// What a live range shares with its iterators and steps.
class live_loop {
public:
    BACKOFF_INLINE explicit live_loop(context&& limits) : limits_{std::move(limits)} {
        require_valid(limits_);
    }

    [[nodiscard]] const context& limits() const { return limits_; }
    [[nodiscard]] const retry_machine& machine() const { return machine_; }
    [[nodiscard]] const catch_watch& catches() const { return catches_; }
    [[nodiscard]] run_tracker& run() { return run_; }

    /// Starts afresh, and gives the number of the run. The caller has its first iterator.
    BACKOFF_INLINE run_tracker::serial begin(auto& waits) {
        run_.require_ready();
        if (has_begun_) forget_last_run();
        has_begun_ = true;
        // Before any call, while literal options are still constants.
        planned_ = walk_.take(waits);
        if (is_guarded()) exceptions_at_start_ = std::uncaught_exceptions();
        catches_.ignore_current();
        return run_.begin_run();
    }

    /// If there is to be no attempt, the iterators have reached the end.
    BACKOFF_INLINE bool start_attempt() {
        const auto start = [&]() BACKOFF_INLINE_LAMBDA {
            return machine_.start_attempt(limits_, true, {error_.exception});
        };
        if (keeping_thrown(start)) return true;
        run_.end_run();
        return false;
    }

    /// `*`: the duration of the current step.
    nanoseconds read() {
        reads_.note_read();
        return planned_.duration;
    }
    /// `==`
    void note_end_test() { reads_.note_end_test(); }

    /// The body has this step now, and has said nothing of its attempt yet.
    [[nodiscard]] bool is_open(run_tracker::serial step) const {
        return run_.is_current_step(step) && !has_failed_;
    }

    /// What the body says of its attempt. `decide` acts on it.
    void note_failure(verdict given, body_error error) {
        has_failed_ = true;
        reads_.note_report();
        report_ = judge_reported(given, error.kind);
        error_ = std::move(error);
        if (limits_.on_event) error_.exception = error_.as_exception();
    }

    void keep_words(const auto& failure) {
        machine_.keep_words(limits_, [&] { return detail::words_if_failed(failure); });
    }

    /// That step has failed, and `decide` has yet to be called.
    [[nodiscard]] bool is_undecided(run_tracker::serial step) const {
        return run_.is_current_step(step) && machine_.is_attempting();
    }

    /// The wait that is to follow that failure, or `nullopt` if the loop has ended.
    std::optional<nanoseconds> decide(nanoseconds duration) {
        planned_.duration = to_wait(duration);
        return keeping_thrown([&] {
            return machine_.finish_attempt(limits_, report_, planned_, {error_.exception});
        });
    }

    void sleep(nanoseconds duration) {
        if (const auto wait = decide(duration)) detail::wait(limits_.clock, *wait, limits_.stop);
    }

    /// For a body that may be a coroutine, and share its thread with other loops.
    std::optional<nanoseconds> decide_without_blocking(nanoseconds duration) {
        machine_.share_thread();
        const auto wait = decide(duration);
        if (!wait) return std::nullopt;
        return real_wait(limits_.clock, *wait, limits_.stop);
    }

    /// The same, and the next `++` looks whether the body has waited.
    std::optional<nanoseconds> leave_wait_to_body(nanoseconds duration) {
        const auto wait = decide_without_blocking(duration);
        bodys_wait_ = wait.value_or(nanoseconds{});
        return wait;
    }

    /// `++`
    void advance(auto& waits) {
        if (has_failed_) {
            // Still undecided if its `async_sleep` was woken before it began.
            if (machine_.is_attempting()) decide({});
            make_up_skipped_wait();
        } else {
            fail_unreported();
        }
        has_failed_ = false;
        reads_.next_step();
        run_.next_step();
        if (start_attempt()) planned_ = walk_.take(waits);
    }

    /// The last iterator goes just as the body leaves a range-for.
    void remove_iterator() {
        if (!run_.remove_iterator()) return;
        run_.end_run();
        if (is_guarded()) leave();
    }

    [[nodiscard]] std::exception_ptr error() const {
        if (!has_begun_) {
            return detail::make_error(
                std::logic_error{"this backoff loop never began: run a range-for over it first"});
        }
        if (machine_.has_ended()) return machine_.error(error_.as_exception());
        if (!has_failed_ && reads_.reached_body()) return nullptr;
        if (auto given = error_.as_exception()) return given;
        return detail::make_error(gave_up{has_failed_ ? "gave up (the body left after a failure)"
                                                      : "gave up (an adaptor ended the loop)"});
    }

    [[noreturn]] void rethrow() const {
        std::exception_ptr last = error_.as_exception();
        if (!last) last = error();
        if (last || machine_.has_ended()) detail::rethrow(last, machine_.ending());
        misuse(
            "rethrow() after the body left the loop: leave by return on success, or test "
            "loop.error() first");
    }

private:
    static constexpr int most_hurried_steps = 10;
    static constexpr driver_needs needs{.times = true, .blocks = true};

    BACKOFF_COLD void forget_last_run() {
        machine_ = {limits_, needs};
        walk_ = {};
        error_ = {};
        catches_ = {};
        bodys_wait_ = {};
        reads_ = {};
        hurried_steps_ = 0;
        has_failed_ = false;
    }

    /// A budget or a breaker wants to hear how the body leaves the loop.
    [[nodiscard]] bool is_guarded() const {
        return limits_.budget != nullptr || limits_.breaker != nullptr;
    }

    /// What `on_event` throws becomes the loop's error, since the body may catch it.
    template <class Work>
    BACKOFF_INLINE auto keeping_thrown(Work work) -> decltype(work()) {
        return detail::on_throw(work, [this] { error_ = {std::current_exception()}; });
    }

    /// For a body that went on without a word. It may have waited in its own way.
    void fail_unreported() {
        const nanoseconds left = to_wait(planned_.duration - time_since_last_change());
        report_ = {verdict::retry};
        error_ = {};
        if (must_pace(left.count() > 0)) {
            sleep(left);
        } else {
            decide({});
        }
    }

    /// A body may end its wait early, as a condition variable does. So any real pause will do.
    void make_up_skipped_wait() {
        const nanoseconds wait = std::exchange(bodys_wait_, {});
        const nanoseconds spent = wait.count() > 0 ? time_since_last_change() : nanoseconds{};
        if (must_pace(spent < wait && spent < std::chrono::milliseconds{1})) {
            detail::wait(limits_.clock, wait - spent, limits_.stop);
        }
    }

    /// Counts the hurried steps in a row. After ten the loop waits by itself, so that a forgotten
    /// wait cannot flood a server.
    bool must_pace(bool is_hurried) {
        if (is_hurried && hurried_steps_ == most_hurried_steps) return true;
        hurried_steps_ = is_hurried ? hurried_steps_ + 1 : 0;
        return false;
    }

    [[nodiscard]] nanoseconds time_since_last_change() const {
        return now(limits_.clock) - machine_.last_change();
    }

    BACKOFF_NOINLINE void leave() {
        if (machine_.has_ended()) return;
        if (has_failed_) {
            machine_.refund_next_attempt();
        } else if (!reads_.reached_body()) {
            machine_.refund_this_attempt(limits_);
        } else {
            machine_.leave(limits_, std::uncaught_exceptions() > exceptions_at_start_);
        }
    }

    run_tracker run_;  // First, so that it refuses a move before anything has moved.
    context limits_;
    retry_machine machine_{limits_, needs};
    schedule_walk walk_;
    planned_wait planned_;
    attempt_report report_;
    body_error error_;
    nanoseconds bodys_wait_{};  // What `next_wait` returned for the current step.
    catch_watch catches_;
    step_reads reads_;
    int exceptions_at_start_ = 0;
    int hurried_steps_ = 0;
    bool has_failed_ = false;  // The body has said so of the current step.
    bool has_begun_ = false;
};

}  // namespace backoff::detail
