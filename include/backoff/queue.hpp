#pragma once

#include <backoff/base/toolchain.hpp>

#if !BACKOFF_HAS_STOP_TOKEN
#error "backoff/queue.hpp needs a standard library with threads and std::stop_token"
#endif

#include <backoff/delays.hpp>
#include <backoff/queue/cache_line.hpp>
#include <backoff/queue/dispatcher.hpp>
#include <backoff/queue/interface.hpp>
#include <backoff/queue/item_runner.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

namespace backoff::detail {

/// Ids are unique in the process, so that one sink can serve several queues.
BACKOFF_VISIBLE inline constinit std::atomic<std::uint64_t> last_id = 0;

}  // namespace backoff::detail

namespace backoff BACKOFF_MODE {

/// Runs `body` on each item, on worker threads, with retries. An item that waits holds no worker.
/// Every accepted item ends exactly once: it completes, or `on_failure` gets it.
template <class T>
class retry_queue {
public:
    /// `body(T&[, std::stop_token][, step_view])` is judged as `retry()` judges an operation.
    /// `on_failure(failure<T>)` is called for one item at a time.
    template <class Body, class Handler>
    retry_queue(Body body, Handler on_failure,
                queue_settings<detail::body_result<Body, T>> settings = {})
        // Delegating makes the destructor run if a thread fails to start.
        : retry_queue{detail::checked(settings), std::move(body), std::move(on_failure), nullptr} {
        while (workers_.size() < settings.concurrency) {
            workers_.emplace_back([this] {
                detail::error_maker errors;
                dispatcher_.serve([&](auto& job) { return runner_.process(job, errors); });
            });
        }
    }

    retry_queue(const retry_queue&) = delete;
    retry_queue& operator=(const retry_queue&) = delete;
    ~retry_queue() {
        stop();
        dispatcher_.dismiss();
    }

    /// The item's id, or `nullopt` if the queue or `stop` is stopped; then the item is not moved.
    /// Blocks while the queue is full, except in the queue's own callbacks, which may overfill it.
    std::optional<std::uint64_t> enqueue(T&& item, const std::stop_token& stop = {}) {
        if (is_refused(stop)) return std::nullopt;
        if (!slots_.try_take()) {
            if (is_inside()) {
                slots_.take_past_capacity();
            } else if (!slots_.take_when_free(stop)) {
                return std::nullopt;
            }
        }
        return fill_slot(item, stop);
    }
    std::optional<std::uint64_t> enqueue(const T& item, const std::stop_token& stop = {}) {
        return enqueue(T(item), stop);
    }

    /// Never blocks: a full queue refuses the item too.
    [[nodiscard]] std::optional<std::uint64_t> try_enqueue(T&& item) {
        if (is_refused({}) || !slots_.try_take()) return std::nullopt;
        return fill_slot(item, {});
    }
    [[nodiscard]] std::optional<std::uint64_t> try_enqueue(const T& item) {
        return try_enqueue(T(item));
    }

    /// Waits until every item has ended and its handler has returned; false if `stop` came first.
    /// Then rethrows the first exception, if any, that the handler or `on_event` has thrown.
    bool drain(const std::stop_token& stop = {}) {
        if (is_inside()) detail::misuse("drain() in a queue's own callback would wait for itself");
        const bool is_empty = slots_.wait_until_empty(stop);
        if (const auto error = callbacks_.take_error()) std::rethrow_exception(error);
        return is_empty;
    }

    /// Refuses new items, stops the bodies' token, and hands over what is unfinished as `stopped`.
    /// Waits for that, except in the queue's own callbacks.
    void stop() {
        request_stop();
        if (!is_inside()) slots_.wait_until_empty({});
    }

    [[nodiscard]] queue_stats stats() const {
        queue_stats all = dispatcher_.stats();
        all.callback_errors = callbacks_.errors();
        return all;
    }

private:
    template <class Result, class Body, class Handler>
    retry_queue(const queue_settings<Result>& settings, Body body, Handler handler, std::nullptr_t)
        : runner_{std::move(body), std::move(handler), settings, stop_.get_token(), callbacks_},
          slots_{settings.capacity, stop_.get_token()},
          dispatcher_{runner_.limits(), settings.max_waiting.value_or(SIZE_MAX), slots_},
          on_outer_stop_{settings.context.stop, [this] { request_stop(); }} {}

    [[nodiscard]] bool is_inside() const {
        return std::ranges::find(workers_, std::this_thread::get_id(), &std::jthread::get_id) !=
               workers_.end();
    }

    [[nodiscard]] bool is_refused(const std::stop_token& stop) const {
        return stop_.stop_requested() || stop.stop_requested();
    }

    // In this order, or a worker could take an item before its time and find no stop.
    void request_stop() {
        stop_.request_stop();
        slots_.wake_producers();
        dispatcher_.close();
    }

    /// Moves the item, outside any lock, into the slot that the caller has taken. If that
    /// fails or is refused, it gives the slot back.
    std::optional<std::uint64_t> fill_slot(T& item, const std::stop_token& stop) {
        const auto release = [](detail::slot_pool* taken) { taken->release(); };
        std::unique_ptr<detail::slot_pool, decltype(release)> unfilled{&slots_};
        if (is_refused(stop)) return std::nullopt;
        const std::uint64_t id = ++last_id_;
        dispatcher_.add(std::make_unique<detail::queued<T>>(id, std::move(item), accepted_++));
        unfilled.release();  // NOLINT(bugprone-unused-return-value): the item has it now.
        return id;
    }

    std::stop_source stop_;
    // One counter for this queue, even where each DLL has a copy of that variable.
    std::atomic<std::uint64_t>& last_id_ = detail::last_id;
    detail::callbacks callbacks_;
    detail::item_runner<T> runner_;
    alignas(detail::cache_line) std::atomic<std::uint32_t> accepted_ = 0;
    detail::slot_pool slots_;
    detail::dispatcher<detail::queued<T>> dispatcher_;
    std::stop_callback<std::function<void()>> on_outer_stop_;
    std::vector<std::jthread> workers_;
};

}  // namespace backoff
