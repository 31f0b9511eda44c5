// The queue beside asio::thread_pool and steady_timer doing the same work, with two workers.

#include <backoff/queue.hpp>

#include "figures.hpp"

#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/thread_pool.hpp>
#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <system_error>
#include <thread>

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

namespace {

std::atomic<int> calls = 0;

/// An item is the number of times that it still fails.
std::error_code work(int& failures) {
    calls.fetch_add(1, std::memory_order_relaxed);
    return failures-- > 0 ? std::make_error_code(std::errc::timed_out) : std::error_code{};
}

template <class Result = std::error_code>
backoff::queue_settings<Result> limits(std::size_t capacity, nanoseconds wait = 10ms) {
    return {.schedule = backoff::options{.min = wait, .max = wait},
            .concurrency = 2,
            .capacity = capacity};
}

void through_queue(int items, int failures, std::size_t capacity) {
    backoff::retry_queue<int> queue{work, backoff::discard, limits(capacity)};
    for (int i = 0; i < items; ++i) queue.enqueue(failures);
    queue.drain();
}

void attempt_in(asio::thread_pool& pool, int item, nanoseconds wait) {
    if (!work(item)) return;
    auto timer = std::make_unique<asio::steady_timer>(pool, wait);
    auto& started = *timer;
    started.async_wait([&pool, item, wait, timer = std::move(timer)](std::error_code) {
        attempt_in(pool, item, wait);
    });
}

void post_all(asio::thread_pool& pool, int items, int failures, nanoseconds wait) {
    for (int i = 0; i < items; ++i)
        asio::post(pool, [&pool, failures, wait] { attempt_in(pool, failures, wait); });
}

void through_asio(int items, int failures) {
    asio::thread_pool pool{2};
    post_all(pool, items, failures, 10ms);
    pool.join();
}

double heap_bytes() {
    const auto heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd);
}

/// How often other threads were switched out while this one slept for a second.
void print_idle_cost(const std::string& name) {
    const auto others = [] {
        rusage all{};
        rusage own{};
        getrusage(RUSAGE_THREAD, &own);
        getrusage(RUSAGE_SELF, &all);
        return static_cast<double>(all.ru_nvcsw + all.ru_nivcsw - own.ru_nvcsw - own.ru_nivcsw);
    };
    std::this_thread::sleep_for(100ms);
    const double before = others();
    std::this_thread::sleep_for(1s);
    bench::print(name, others() - before);
}

void print_waiting_costs() {
    constexpr int items = 100'000;
    const double before = heap_bytes();
    const auto bytes_each = [&] { return (heap_bytes() - before) / items - sizeof(int); };
    {
        // They share one error, so that errors are not counted.
        const auto error = std::make_exception_ptr(std::runtime_error{"outage"});
        backoff::retry_queue<int> queue{[&](int&) { std::rethrow_exception(error); },
                                        backoff::discard, limits<void>(items, 1h)};
        print_idle_cost("wakes_empty");
        for (int i = 0; i < items; ++i) queue.enqueue(1);
        while (queue.stats().waiting < items) std::this_thread::sleep_for(10ms);
        bench::print("waiting_ours.bytes", bytes_each());
        print_idle_cost("wakes_waiting");
    }
    asio::thread_pool pool{2};
    calls = 0;
    post_all(pool, items, 1, 1h);
    while (calls < items) std::this_thread::sleep_for(10ms);
    bench::print("waiting_asio.bytes", bytes_each());
    pool.stop();
}

/// With the default capacity, for items that each fail once.
double peak_kilobytes(int items) {
    const double before = heap_bytes();
    double peak = 0;
    backoff::retry_queue<int> queue{work, backoff::discard, limits(1024, 100us)};
    for (int i = 0; i < items; ++i) {
        queue.enqueue(1);
        if (i % 1000 == 0) peak = std::max(peak, heap_bytes() - before);
    }
    return peak / 1000;
}

}  // namespace

int main() {
    print_waiting_costs();
    bench::print("peak_small.kb", peak_kilobytes(100'000));
    bench::print("peak_large.kb", peak_kilobytes(1'000'000));
    for (int round = 0; round < bench::rounds; ++round) {
        bench::print("trivial_ours.rate",
                     1000 / bench::milliseconds([] { through_queue(1'000'000, 0, 1'000'000); }));
        bench::print("trivial_asio.rate",
                     1000 / bench::milliseconds([] { through_asio(1'000'000, 0); }));
        bench::print("once_ours.ms",
                     bench::milliseconds([] { through_queue(100'000, 1, 100'000); }));
        bench::print("once_asio.ms", bench::milliseconds([] { through_asio(100'000, 1); }));
        bench::print("bounded_small.ms",
                     bench::milliseconds([] { through_queue(100'000, 0, 1024); }));
        bench::print("bounded_large.ms",
                     bench::milliseconds([] { through_queue(1'000'000, 0, 1024); }));
    }
}
