#pragma once

#include <backoff/base/exceptions.hpp>
#include <backoff/base/monotonic_condition.hpp>
#include <backoff/queue/backlog.hpp>
#include <backoff/queue/batch_deleter.hpp>
#include <backoff/queue/cache_line.hpp>
#include <backoff/queue/slot_pool.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <utility>

namespace backoff::detail BACKOFF_MODE {

/// Gives the backlog's items to workers, and lets workers sleep while there is none.
/// No user code runs under its lock, and that includes the context's clock.
template <class Item>
class dispatcher {
    using lock_type = std::unique_lock<std::mutex>;

public:
    dispatcher(const context& limits, std::size_t max_waiting, slot_pool& capacity)
        : limits_{limits}, slots_{capacity}, backlog_{limits, max_waiting} {}

    /// The caller has already taken a slot for the item.
    void add(std::unique_ptr<Item> item) {
        backlog_.add(std::move(item));
        if (!wants_waking_.load()) return;
        lock_type lock{mutex_};
        unlock_and_wake(lock);
    }

    /// A worker's life: gives each item that is ready to `process`, until `dismiss`.
    template <class Process>
    void serve(Process process) {
        batch_deleter<Item> ended;
        lock_type lock{mutex_};
        for (auto job = next(lock); job.item; job = next(lock)) {
            ++counts_.running;
            // Each worker wakes the next, if there is work that no alarm is set for.
            if (wants_waking_.load() && (is_closed_ || backlog_.next_time(now_) < alarm_)) {
                unlock_and_wake(lock);
            } else {
                lock.unlock();
            }
            const item_progress progress = process(job);
            if (!progress.due) ended.destroy(std::move(job.item));
            relock(lock);
            settle(std::move(job.item), progress);
        }
    }

    /// Makes every item ready now, so that a stopping queue can hand them over.
    void close() {
        lock_type lock{mutex_};
        is_closed_ = true;
        unlock_and_wake(lock);
    }

    /// Lets the workers go, once no item is left.
    void dismiss() {
        const std::scoped_lock lock{mutex_};
        is_dismissed_ = true;
        has_work_.notify_all();
    }

    [[nodiscard]] queue_stats stats() const {
        const std::scoped_lock lock{mutex_};
        queue_stats all = counts_;
        backlog_.count_into(all);
        return all;
    }

private:
    /// Workers meet at the lock only when items are very quick. Then it is faster for one to stand
    /// back and let the other do a run of them, than to pass the lock's memory between cores.
    static void relock(lock_type& lock) {
        using clock = std::chrono::steady_clock;
        for (int tries = 0; tries < 4; ++tries) {
            if (lock.try_lock()) return;
            const auto until = clock::now() + std::chrono::microseconds{20};
            while (clock::now() < until) std::this_thread::yield();
        }
        lock.lock();
    }

    assignment<Item> next(lock_type& lock) {
        for (bool has_idled = false; !is_dismissed_; has_idled = true) {
            assignment<Item> job;
            if (auto error = detail::catching([&] { job = take_or_idle(lock, has_idled); })) {
                if (!lock.owns_lock()) lock.lock();
                job.item = backlog_.take_any();  // The clock threw. That costs one item.
                if (job.item) job.item->abandon(std::move(error));
            }
            // A breaker may have held the item for longer than its own wait.
            job.is_on_time = has_idled && limits_.breaker == nullptr;
            if (job.item) return job;
        }
        return {};
    }

    assignment<Item> take_or_idle(lock_type& lock, bool has_idled) {
        if (!is_closed_ && backlog_.needs_time()) read_clock(lock);
        if (clock_wait_) {  // Time must not jump under a body, so that wait has to end first.
            const auto current = clock_wait_;
            if (!has_idled) {  // This worker's last item may have changed what is due first.
                unlock_and_wake(lock);
                lock.lock();
            }
            clock_returned_.wait(lock, [&] { return clock_wait_ != current; });
            return {};
        }
        auto job = is_closed_ ? assignment<Item>{backlog_.take_any()} : backlog_.take(now_);
        if (!job.item && !is_dismissed_) idle(lock);
        return job;
    }

    void read_clock(lock_type& lock) {
        if (limits_.clock == nullptr) {
            now_ = now(nullptr);
            return;
        }
        lock.unlock();
        const time_point reading = limits_.clock->now();
        lock.lock();
        now_ = (std::max)(now_, reading);
    }

    /// Sleeps until there may be work. One worker keeps the alarm, and the rest sleep without one.
    void idle(lock_type& lock) {
        wants_waking_.store(true);  // Before the last look, or an arrival could be missed.
        const time_point due = backlog_.next_time(now_);
        if (due <= now_ || (is_closed_ && due != end_of_time)) return;
        // A user's clock may be virtual. That stands still for a running body, for up to a second.
        const bool moves_clock = limits_.clock != nullptr && due != end_of_time;
        if (moves_clock && (counts_.running == 0 || clock_held_for_ >= std::chrono::seconds{1})) {
            wait_on_clock(lock, due);
            return;
        }
        ++sleepers_;
        if (due >= alarm_) {
            has_work_.wait(lock);
        } else {
            nanoseconds left = system_slice(due - now_);
            if (moves_clock)
                left = std::clamp<nanoseconds>(
                    left, std::chrono::milliseconds{1},
                    std::chrono::seconds{1} - clock_held_for_ + std::chrono::milliseconds{1});
            alarm_ = due;
            const bool has_rung = has_work_.wait_for(lock, left) == std::cv_status::timeout;
            if (moves_clock && has_rung) clock_held_for_ += left;
            if (alarm_ == due) alarm_ = end_of_time;
        }
        --sleepers_;
        wants_waking_.store(sleepers_ > 0 || clock_wait_);
    }

    void wait_on_clock(lock_type& lock, time_point due) {
        const stop_token interrupted = clock_wait_.emplace().get_token();
        clock_held_for_ = {};
        lock.unlock();
        const auto error = detail::catching([&] {
            const time_point start = limits_.clock->now();
            if (start < due) limits_.clock->wait(due - start, interrupted);
        });
        lock.lock();
        clock_wait_.reset();
        wants_waking_.store(sleepers_ > 0);
        clock_returned_.notify_all();
        if (error) std::rethrow_exception(error);
    }

    /// Wakes one worker. No other needs waking until then, since that worker wakes the next.
    void unlock_and_wake(lock_type& lock) {
        wants_waking_.store(false);
        auto source = clock_wait_;
        lock.unlock();
        if (source) source->request_stop();
        has_work_.notify_one();
    }

    void settle(std::unique_ptr<Item> item, const item_progress& progress) {
        if (--counts_.running == 0) clock_held_for_ = {};
        if (progress.was_retry) ++counts_.retries;
        if (progress.due) {
            // The end of time stands for "nothing to wait for".
            backlog_.add_waiting((std::min)(*progress.due, end_of_time - nanoseconds{1}),
                                 std::move(item));
        } else {
            std::uint64_t& count = progress.completed ? counts_.completed : counts_.failed;
            ++count;
            slots_.release();
        }
    }

    const context& limits_;
    slot_pool& slots_;
    alignas(cache_line) std::atomic<bool> wants_waking_ = false;

    alignas(cache_line) mutable std::mutex mutex_;
    queue_stats counts_;
    time_point now_{-longest};        // The latest reading of the clock.
    time_point alarm_ = end_of_time;  // When a sleeper will wake by itself.
    nanoseconds clock_held_for_{};    // For how long running bodies have held up a user's clock.
    std::optional<std::stop_source> clock_wait_;  // Set while a worker waits on a user's clock.
    std::size_t sleepers_ = 0;
    bool is_closed_ = false;
    bool is_dismissed_ = false;
    monotonic_condition has_work_;
    std::condition_variable clock_returned_;
    backlog<Item> backlog_;
};

}  // namespace backoff::detail
