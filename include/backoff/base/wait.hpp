#pragma once

// Waits that a stop ends.

#include <backoff/base/clock.hpp>

#if BACKOFF_HAS_STOP_TOKEN
#include <backoff/base/monotonic_condition.hpp>

#include <mutex>
#include <stop_token>
#endif

namespace backoff::detail {

#if BACKOFF_HAS_STOP_TOKEN

/// Lets a stop wake those who wait on `changed`. Make and destroy it without the lock.
[[nodiscard]] inline auto wake_on(const std::stop_token& stop, std::mutex& mutex, auto& changed) {
    return std::stop_callback{stop, [&] {
                                  const std::scoped_lock lock{mutex};
                                  changed.notify_all();
                              }};
}

BACKOFF_COLD void wait(time_source* chosen, nanoseconds duration, const stop_token& stop) {
    duration = real_wait(chosen, duration, stop);
    if (duration.count() <= 0) return;
    std::mutex mutex;
    monotonic_condition stopped;
    const auto waker = wake_on(stop, mutex, stopped);
    std::unique_lock lock{mutex};
    const time_point deadline = later(std::chrono::steady_clock::now(), duration);
    while (duration.count() > 0 && !stop.stop_requested()) {
        stopped.wait_for(lock, system_slice(duration));
        duration = deadline - std::chrono::steady_clock::now();
    }
}

#else

inline void wait(time_source* chosen, nanoseconds duration, const stop_token& /*never*/) {
    sleep_for(duration, chosen);
}

#endif

}  // namespace backoff::detail
