#pragma once

// A retry loop as a range:
//
//     for (auto [attempt, duration, sleep] : backoff::generate_backoff({.retries = 5})) {
//         if (try_it()) break;
//         sleep();
//     }

#include <backoff/base/toolchain.hpp>

#include <backoff/delays.hpp>
#include <backoff/range/schedule.hpp>
#include <backoff/range/step.hpp>
#include <backoff/range/step_cursors.hpp>

#include <cstddef>
#include <utility>

namespace backoff BACKOFF_MODE {

/// `retries + 1` steps: lazy, forward, sized and `constexpr`, with no heap.
[[nodiscard]] BACKOFF_INLINE constexpr auto generate_backoff(const options& o = {}) {
    return detail::adapt<detail::option_steps>(delays(o));
}

/// N waits give N + 1 steps, the last with duration zero.
template <detail::wait_range Waits>
[[nodiscard]] constexpr auto generate_backoff(Waits&& waits) {
    return detail::adapt<detail::wait_steps>(std::forward<Waits>(waits));
}

/// The same from a braced list, whose units may differ: `{50ms, 1s, 1min}`.
template <std::size_t N>
[[nodiscard]] constexpr auto generate_backoff(detail::braced_waits<N> waits) {
    return detail::adapt<detail::wait_steps>(waits);
}

/// Steps that adaptors have cut or joined, numbered again from 0 with the true last one marked.
template <detail::plain_step_range Steps>
[[nodiscard]] constexpr auto generate_backoff(Steps&& steps) {
    return detail::adapt<detail::renumbered_steps>(std::forward<Steps>(steps));
}

template <class Mistake = detail::mixed_fields, class Second = detail::mixed_fields>
    requires(!detail::schedule<Mistake> && !detail::step_range<Mistake>)
auto generate_backoff(const Mistake& /*first*/, const Second& /*second*/ = {}) {
    static_assert(false,
                  "generate_backoff takes a schedule, and then perhaps a context for the limits: "
                  "write generate_backoff({.retries = 3}, {.timeout = 5s})");
    return generate_backoff();
}

/// `steps | durations` gives each step's duration.
inline constexpr struct durations_adaptor {
    template <detail::step_range Steps>
    [[nodiscard]] constexpr auto operator()(Steps&& steps) const {
        if constexpr (detail::plain_step_range<Steps>) {
            return detail::adapt<detail::step_durations>(std::forward<Steps>(steps));
        } else {
            // This refers to a named live loop, as every other adaptor does.
            return detail::adapt<detail::step_durations>(
                std::views::all(std::forward<Steps>(steps)));
        }
    }
    template <detail::step_range Steps>
    [[nodiscard]] friend constexpr auto operator|(Steps&& steps, durations_adaptor adaptor) {
        return adaptor(std::forward<Steps>(steps));
    }
} durations;

}  // namespace backoff
