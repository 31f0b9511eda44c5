#pragma once

#include <backoff/base/toolchain.hpp>

#include <backoff/base/catch_watch.hpp>
#include <backoff/base/wait.hpp>
#include <backoff/delays.hpp>
#include <backoff/run/any_schedule.hpp>
#include <backoff/run/context.hpp>
#include <backoff/run/rethrow.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <utility>

namespace backoff BACKOFF_MODE {

/// The waits of a reconnect loop that never ends. For one thread at a time.
class pacer {
public:
    pacer() : pacer{presets::reconnect} {}
    /// Options and `delays(...)` go on along their curve. Any other range repeats its last wait,
    /// with new jitter each time.
    template <detail::schedule Schedule>
    explicit pacer(Schedule&& source, context limits = {})
        : schedule_{detail::make_any_schedule(std::forward<Schedule>(source))},
          context_{std::move(limits)} {
        catches_.ignore_current();
        const auto refuse = [](const char* field) {
            detail::reject(
                field, " must be unset for a pacer, which never gives up: use generate_backoff");
        };
        if (context_.timeout) refuse("timeout");
        if (context_.attempt_timeout) refuse("attempt_timeout");
        if (context_.budget != nullptr) refuse("budget");
        if (context_.breaker != nullptr) refuse("breaker");
        if constexpr (detail::wait_range<Schedule>) {
            auto trial = run_.walk;
            if (schedule_(trial).is_last) detail::reject("a pacer's range (empty) needs a wait");
        }
    }
    explicit pacer(options&& braced, context limits = {}) : pacer{braced, std::move(limits)} {}
    template <std::size_t N>
    explicit pacer(detail::braced_waits<N> waits, context limits = {})
        : pacer{detail::own(waits), std::move(limits)} {}

    /// What `next()` would return now.
    [[nodiscard]] std::chrono::nanoseconds peek() const {
        restart_if_stable();
        if (!run_.upcoming) {
            const detail::planned_wait planned = schedule_(run_.walk);
            run_.upcoming = planned.is_last ? last_wait_afresh() : planned.duration;
        }
        return *run_.upcoming;
    }

    /// Counts a failure, and returns the wait for it.
    std::chrono::nanoseconds next() {
        run_.previous = peek();
        run_.upcoming.reset();
        run_.stable_at.reset();
        if (run_.failures++ == 0) run_.first_failure = now();
        return run_.previous;
    }

    /// Waits what the server asked for, if it did and at most `max_hint`, plus `next()`. False if
    /// `context.stop` has been requested. In a catch block, its event has that exception.
    bool sleep(std::optional<any_duration> hint = std::nullopt) {
        const auto asked = detail::to_wait(hint.value_or(any_duration{}));
        const auto allowed = detail::to_wait(context_.max_hint);
        const auto wait = detail::saturating_add(asked < allowed ? asked : allowed, next());
        if (!context_.stop.stop_requested()) {
            report(wait, std::nullopt);
            detail::wait(context_.clock, wait, context_.stop);
        }
        if (!context_.stop.stop_requested()) return true;
        report({}, reason::stopped);
        return false;
    }

    /// Goes back to the first wait.
    void reset() { run_ = {}; }

    /// Resets once this connection has lasted `stable_after`. One that drops sooner keeps backing
    /// off, so a server that accepts and then fails is not hammered.
    void connected(any_duration stable_after) {
        restart_if_stable();
        run_.stable_at = detail::later(now(), detail::to_wait(stable_after));
    }

private:
    [[nodiscard]] detail::time_point now() const { return detail::now(context_.clock); }

    /// Walks the range again for new jitter, or one short draw would be repeated for ever.
    [[nodiscard]] std::chrono::nanoseconds last_wait_afresh() const {
        detail::schedule_walk again;
        auto last = run_.previous;
        for (auto planned = schedule_(again); !planned.is_last; planned = schedule_(again)) {
            last = planned.duration;
        }
        return last;
    }

    void restart_if_stable() const {
        if (run_.stable_at && now() >= *run_.stable_at) run_ = {};
    }

    void report(std::chrono::nanoseconds wait, std::optional<reason> ending) const {
        if (!context_.on_event) return;
        const auto handled =
            catches_.examine_new([](const detail::caught& e) { return e.pointer(); });
        context_.on_event({detail::to_attempt(run_.failures - 1), wait, now() - run_.first_failure,
                           handled ? handled : detail::error_for(ending), ending});
    }

    /// All that a reset forgets.
    struct run {
        detail::schedule_walk walk = detail::schedule_walk::endless();
        std::optional<std::chrono::nanoseconds> upcoming;
        std::chrono::nanoseconds previous{};
        std::optional<detail::time_point> stable_at;
        detail::time_point first_failure;
        std::int64_t failures = 0;
    };

    detail::any_schedule schedule_;
    context context_;
    detail::catch_watch catches_;
    mutable run run_;
};

}  // namespace backoff
