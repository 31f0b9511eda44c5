#pragma once

// A retry loop that also ends on a timeout, a stop, a budget, a breaker or too long a hint:
//
//     auto loop = backoff::generate_backoff(backoff::presets::http, {.timeout = 20s});
//     for (auto step : loop) {
//         try {
//             return fetch();
//         } catch (const io_error&) {
//             step.sleep();
//         }
//     }
//     loop.rethrow();

#include <backoff/base/toolchain.hpp>

#include <backoff/generate.hpp>
#include <backoff/live/range.hpp>

#include <cstddef>
#include <utility>

namespace backoff BACKOFF_MODE {

/// A move-only, single-pass range of `live_step`s, which can be asked afterwards how it ended.
[[nodiscard]] BACKOFF_INLINE auto generate_backoff(const options& o, context limits) {
    return detail::live_range{detail::delay_formula<>{detail::take_schedule(o)}, std::move(limits)};
}

template <detail::wait_range Waits>
[[nodiscard]] auto generate_backoff(Waits&& waits, context limits) {
    return detail::live_range{detail::own(std::forward<Waits>(waits)), std::move(limits)};
}

template <std::size_t N>
[[nodiscard]] auto generate_backoff(detail::braced_waits<N> waits, context limits) {
    return detail::live_range{detail::own(waits), std::move(limits)};
}

}  // namespace backoff
