#pragma once

// The condition variable for every timed wait. Setting the system clock does not affect it.
//
// std::condition_variable uses CLOCK_REALTIME unless its library was configured with
// pthread_cond_clockwait. A semaphore is no substitute: libc++'s timed wait wakes periodically.

#include <backoff/base/config.hpp>

#include <chrono>
#include <condition_variable>
#include <mutex>

#if BACKOFF_HAS_CONDITION_CLOCK
#include <pthread.h>

#include <cerrno>
#include <ctime>
#endif

namespace backoff::detail {

#if BACKOFF_HAS_CONDITION_CLOCK

/// The members of `std::condition_variable` that the library uses, on `CLOCK_MONOTONIC`.
class monotonic_condition {
public:
    monotonic_condition() {
        pthread_condattr_t attributes;
        pthread_condattr_init(&attributes);
        pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
        pthread_cond_init(&condition_, &attributes);
        pthread_condattr_destroy(&attributes);
    }
    monotonic_condition(const monotonic_condition&) = delete;
    monotonic_condition& operator=(const monotonic_condition&) = delete;
    ~monotonic_condition() { pthread_cond_destroy(&condition_); }

    void notify_one() { pthread_cond_signal(&condition_); }
    void notify_all() { pthread_cond_broadcast(&condition_); }

    void wait(std::unique_lock<std::mutex>& lock) {
        pthread_cond_wait(&condition_, lock.mutex()->native_handle());
    }

    /// `timeout` must be positive, and short enough not to overflow: see `system_slice`.
    std::cv_status wait_for(std::unique_lock<std::mutex>& lock, std::chrono::nanoseconds timeout) {
        const timespec deadline = compute_deadline(timeout);
        const int status =
            pthread_cond_timedwait(&condition_, lock.mutex()->native_handle(), &deadline);
        return status == ETIMEDOUT ? std::cv_status::timeout : std::cv_status::no_timeout;
    }

private:
    static timespec compute_deadline(std::chrono::nanoseconds timeout) {
        timespec deadline{};
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        const auto offset = timeout + std::chrono::nanoseconds{deadline.tv_nsec};
        constexpr std::chrono::seconds second{1};
        deadline.tv_sec += static_cast<std::time_t>(offset / second);
        deadline.tv_nsec = static_cast<long>((offset % second).count());
        return deadline;
    }

    pthread_cond_t condition_{};
};

#else

// Windows and macOS have no clock to select: their kernels take a relative timeout.
using monotonic_condition = std::condition_variable;

#endif

}  // namespace backoff::detail
