#pragma once

#include <backoff/base/clock.hpp>
#include <backoff/base/to_text.hpp>

#include <chrono>
#include <compare>
#include <cstddef>
#include <iosfwd>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace backoff {
namespace detail {

/// What plain and live steps share.
class step_base {
public:
    int attempt = 0;                      ///< From 0.
    std::chrono::nanoseconds duration{};  ///< What `sleep()` waits.

    constexpr step_base() = default;
    constexpr step_base(int number, std::chrono::nanoseconds wait)
        : attempt{number}, duration{wait} {}

    constexpr auto operator<=>(const step_base&) const = default;

    /// As in "attempt 2: 400ms". It is exact, so steps that differ never print alike.
    friend std::string to_string(const step_base& step) {
        return join("attempt ", step.attempt, ": ", step.duration);
    }
};

template <class Traits, std::derived_from<step_base> Step>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const Step& step) {
    return out << to_string(step);
}

/// For `auto [attempt, duration, sleep]`. The third is the step itself, so a copy cannot dangle.
template <std::size_t Index, class Step>
    requires std::derived_from<std::remove_cvref_t<Step>, step_base>
constexpr auto&& get(Step&& step) {
    if constexpr (Index == 0) {
        return std::forward<Step>(step).attempt;
    } else if constexpr (Index == 1) {
        return std::forward<Step>(step).duration;
    } else {
        return std::forward<Step>(step);
    }
}

template <std::size_t Index, class Step>
using step_element = std::tuple_element<Index, std::tuple<int, nanoseconds, Step>>;

}  // namespace detail

/// One attempt, and the wait that follows if it fails. A value that outlives its range.
class step : public detail::step_base {
public:
    constexpr step() = default;
    constexpr step(int number, std::chrono::nanoseconds wait, bool is_last = false)
        : step_base{number, wait}, last_{is_last} {}

    /// No attempt follows this one.
    [[nodiscard]] constexpr bool is_last() const { return last_; }

    /// Waits `duration`. On the last step it returns at once: nobody waits just to give up.
    void sleep() const {
        if (!last_) detail::sleep_for(detail::to_wait(duration));
    }
    void operator()() const { sleep(); }

    template <class... Mistake>
    void give_up(const Mistake&... /*error*/) const {
        static_assert(false,
                      "only a live step has give_up(): write generate_backoff(schedule, {})");
    }
    template <class... Mistake>
    [[nodiscard]] std::optional<std::chrono::nanoseconds> next_wait(
        const Mistake&... /*error*/) const {
        static_assert(false,
                      "only a live step has next_wait(): write generate_backoff(schedule, {})");
        return std::nullopt;
    }

    constexpr auto operator<=>(const step&) const = default;

    friend std::string to_string(const step& s) {
        return to_string(static_cast<const step_base&>(s)).append(s.last_ ? " (last)" : "");
    }

private:
    bool last_ = false;
};

}  // namespace backoff

template <>
struct std::tuple_size<backoff::step> : std::integral_constant<std::size_t, 3> {};
template <std::size_t Index>
struct std::tuple_element<Index, backoff::step>
    : backoff::detail::step_element<Index, backoff::step> {};
