#pragma once

// What the body of a live loop can say of an attempt.

#include <backoff/base/internals.hpp>
#include <backoff/live/body_error.hpp>
#include <backoff/live/loop.hpp>
#include <backoff/range/step.hpp>

#include <concepts>
#include <exception>
#include <optional>
#include <tuple>

namespace backoff::detail BACKOFF_MODE {

using optional_hint = std::optional<any_duration>;

/// A number converts to a duration only in order to be refused, and here it more likely is an
/// error.
template <class T>
concept hint_like = std::convertible_to<const T&, optional_hint> && !number_like<T>;

/// A step's way back to its loop.
struct step_link {
    live_loop* loop = nullptr;
    run_tracker::serial number = 0;

    /// The one way in which a body says that its attempt has failed. False if that does not count,
    /// since the step is an old one or has been told before.
    template <class BoostError = void>
    [[nodiscard]] bool fail(verdict given, const auto&... error) const {
        if (loop == nullptr || !loop->is_open(number)) return false;
        if constexpr (sizeof...(error) == 0) {
            loop->note_failure(given, loop->catches().examine_new(from_caught<BoostError>));
        } else {
            loop->note_failure(given, detail::to_body_error<BoostError>(error...));
            loop->keep_words(error...);
        }
        return true;
    }

    // The same for `([error][, hint])`. These retry an aborted attempt, so they need no BoostError.

    [[nodiscard]] bool fail_for_now(optional_hint hint = {}) const {
        return fail(verdict::retry_after(hint));
    }
    template <class Error>
        requires(!hint_like<Error>)
    [[nodiscard]] bool fail_for_now(const Error& error, optional_hint hint = {}) const {
        return fail(verdict::retry_after(hint), error);
    }
};

}  // namespace backoff::detail

namespace backoff BACKOFF_MODE {

/// A step of a loop that has a context. It is a handle, which must not outlive that loop.
class live_step : public detail::step_base {
public:
    constexpr live_step() = default;
    explicit live_step(detail::live_loop& loop)
        : step_base{loop.machine().attempts() - 1, loop.read()},
          internals_{&loop, loop.run().step()} {}

    // These three say that the attempt failed. With no error, they keep the exception that is
    // being handled. Only the first of them on a step counts.

    /// `sleep([error][, hint])` waits `duration` plus what the server asked for. If the context
    /// refuses the wait or a stop wakes it, the loop ends.
    void sleep(const auto&... error_and_hint) const {
        if (internals_.fail_for_now(error_and_hint...)) internals_.loop->sleep(duration);
    }
    void operator()(const auto&... error_and_hint) const { sleep(error_and_hint...); }

    /// As `sleep`, but it returns the wait for the body to make, or `nullopt` if the loop has
    /// ended. A test's clock takes the wait, and leaves zero.
    [[nodiscard("the body must make this wait: to block, call sleep()")]]
    std::optional<std::chrono::nanoseconds> next_wait(const auto&... error_and_hint) const {
        if (!internals_.fail_for_now(error_and_hint...)) return std::nullopt;
        return internals_.loop->leave_wait_to_body(duration);
    }

    /// `give_up([error])` ends the loop as `permanent`. It does not leave the body.
    template <class... Error, class BoostError = detail::boost_error<void(Error*...)>>
    void give_up(const Error&... error) const {
        static_assert(sizeof...(Error) <= 1, "give_up() takes an error, and no hint");
        if (internals_.fail<BoostError>(verdict::give_up, error...)) internals_.loop->decide({});
    }

    /// As `step_view::time_left`.
    template <class Duration = std::chrono::nanoseconds>
    [[nodiscard]] std::optional<Duration> time_left() const {
        const detail::live_loop* loop = internals_.loop;
        if (loop == nullptr) return std::nullopt;
        return loop->machine().step(loop->limits(), false).time_left<Duration>();
    }

    template <class Mistake = void>
    [[nodiscard]] bool is_last() const {
        static_assert(false,
                      "a live loop can end at any step, so its steps have no is_last(). Write: "
                      "for (auto step : loop) { try { return fetch(); } catch (const io_error&) { "
                      "step.sleep(); } } loop.rethrow();");
        return false;
    }

private:
    friend detail::internals;
    detail::step_link internals_;
};

}  // namespace backoff

template <>
struct std::tuple_size<backoff::live_step> : std::integral_constant<std::size_t, 3> {};
template <std::size_t Index>
struct std::tuple_element<Index, backoff::live_step>
    : backoff::detail::step_element<Index, backoff::live_step> {};
