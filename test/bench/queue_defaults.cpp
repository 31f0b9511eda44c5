// The queue with its default limits, under bad items, an outage and many producers.

#include <backoff/queue.hpp>

#include "figures.hpp"

#include <chrono>
#include <cstddef>
#include <ctime>
#include <stop_token>
#include <system_error>
#include <thread>
#include <vector>

using namespace std::chrono_literals;
using std::chrono::steady_clock;

namespace {

std::errc fails_if(bool condition) { return condition ? std::errc::io_error : std::errc{}; }

/// Completed items a second, with a producer that keeps the queue full of `item(n)`.
double steady_rate(backoff::retry_queue<int>& queue, std::chrono::seconds length, auto item) {
    const std::jthread producer{[&](const std::stop_token& stop) {
        for (int n = 0; queue.enqueue(item(n), stop);) ++n;
    }};
    std::this_thread::sleep_for(length);
    return static_cast<double>(queue.stats().completed) / static_cast<double>(length.count());
}

double healthy_rate(int bad_in_100) {
    const auto body = [](int& is_bad) {
        std::this_thread::sleep_for(1ms);
        return fails_if(is_bad != 0);
    };
    backoff::retry_queue<int> queue{
        body, backoff::discard, {.schedule = backoff::presets::http, .concurrency = 8}};
    return steady_rate(queue, 30s, [&](int n) { return n % 100 < bad_in_100 ? 1 : 0; });
}

double rate_when_a_tenth_fail_once() {
    backoff::retry_queue<int> queue{[](int& failures) { return fails_if(failures-- > 0); },
                                    backoff::discard};
    return steady_rate(queue, 3s, [](int n) { return n % 10 == 0 ? 1 : 0; });
}

double failed_in_outage(std::size_t workers) {
    const auto back_at = steady_clock::now() + 5s;
    backoff::retry_queue<int> queue{[&](int&) { return fails_if(steady_clock::now() < back_at); },
                                    backoff::discard,
                                    {.concurrency = workers}};
    for (int item = 0; item < 1024; ++item) queue.enqueue(item);
    queue.drain();
    return static_cast<double>(queue.stats().failed);
}

double cpu_microseconds_an_item(std::size_t producer_count) {
    constexpr std::size_t items = 4096;
    const auto start = std::clock();
    backoff::retry_queue<int> queue{[](int&) { std::this_thread::sleep_for(500us); },
                                    backoff::discard};
    std::vector<std::jthread> producers(producer_count);
    for (auto& producer : producers) {
        producer = std::jthread{[&] {
            for (std::size_t i = 0; i < items / producer_count; ++i) queue.enqueue(0);
        }};
    }
    producers.clear();
    queue.drain();
    return 1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / items;
}

}  // namespace

int main() {
    bench::print("outage_2.failed", failed_in_outage(2));
    bench::print("outage_32.failed", failed_in_outage(32));
    for (int round = 0; round < bench::rounds; ++round) {
        bench::print("producers_128.us", cpu_microseconds_an_item(128));
        bench::print("producers_1.us", cpu_microseconds_an_item(1));
        bench::print("tenth_ours.rate", rate_when_a_tenth_fail_once());
        bench::print("tenth_allowed.rate", 1024 / (0.1 * 0.1));  // A tenth of them wait 0.1 s.
        bench::print("some_bad.rate", healthy_rate(1));
        bench::print("none_bad.rate", healthy_rate(0));
    }
}
