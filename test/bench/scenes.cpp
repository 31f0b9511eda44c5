// Loops on several threads: how soon a stop is felt, and how a shared breaker scales.

#include <backoff/backoff.hpp>

#include "figures.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>
#include <vector>

using namespace std::chrono_literals;
using std::chrono::steady_clock;

namespace {

/// Microseconds from a stop's request until `wait` has returned.
double stop_latency(void (*wait)(const std::stop_token&)) {
    steady_clock::time_point left;
    std::jthread waiter{[&](const std::stop_token& stop) {
        wait(stop);
        left = steady_clock::now();
    }};
    std::this_thread::sleep_for(1ms);
    const auto requested = steady_clock::now();
    waiter.request_stop();
    waiter.join();
    return std::chrono::duration<double, std::micro>{left - requested}.count();
}

void wait_in_loop(const std::stop_token& stop) {
    for (const auto step : backoff::generate_backoff({.min = 10s}, {.stop = stop})) step.sleep();
}

void wait_bare(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any{}.wait_for(lock, stop, 10s, [] { return false; });
}

/// Millions of healthy calls a second, through one breaker.
double calls_through_breaker(std::size_t thread_count) {
    constexpr int calls = 2'000'000;
    backoff::circuit_breaker breaker;
    const double took = bench::milliseconds([&] {
        std::vector<std::jthread> threads(thread_count);
        for (auto& thread : threads) {
            thread = std::jthread{[&] {
                for (int i = 0; i < calls; ++i)
                    backoff::retry(backoff::presets::http, [] {}, {.breaker = &breaker});
            }};
        }
    });
    return static_cast<double>(thread_count) * calls / took / 1000;
}

double median_latency(void (*wait)(const std::stop_token&)) {
    std::vector<double> samples(101);
    for (double& sample : samples) sample = stop_latency(wait);
    std::ranges::sort(samples);
    return samples[50];
}

}  // namespace

int main() {
    for (int round = 0; round < bench::rounds; ++round) {
        bench::print("stop_ours.us", median_latency(wait_in_loop));
        bench::print("stop_bare.us", median_latency(wait_bare));
        bench::print("breaker_two.rate", calls_through_breaker(2));
        bench::print("breaker_one.rate", calls_through_breaker(1));
    }
}
