// Beside google-cloud-cpp's ExponentialBackoffPolicy. Both draw each delay from [d, 2d].

#include <backoff/generate.hpp>

#include "bench.hpp"

#include <google/cloud/backoff_policy.h>

#include <chrono>
#include <thread>

using namespace std::chrono_literals;
using google::cloud::ExponentialBackoffPolicy;

namespace {

constexpr backoff::options ours{.retries = 8, .jitter = backoff::jitter::additive(1)};

ExponentialBackoffPolicy theirs() { return {100ms, 10s, 2.0}; }

bool peer_first_google() {
    auto policy = theirs();
    for (int attempt = 0; attempt <= ours.retries; ++attempt) {
        if (bench::operation()) return true;
        std::this_thread::sleep_for(policy.OnCompletion());
    }
    return false;
}

bool peer_first_ours() {
    for (const auto step : backoff::generate_backoff(ours)) {
        if (bench::operation()) return true;
        step.sleep();
    }
    return false;
}

// One more delay from a schedule that is already seeded.

auto running_policy = theirs();
const auto running_range = backoff::delays({.retries = backoff::forever, .jitter = ours.jitter});
auto running_position = running_range.begin();

auto peer_each_google() { return running_policy.OnCompletion(); }

auto peer_each_ours() {
    if (running_position == running_range.end()) running_position = running_range.begin();
    return *running_position++;
}

auto peer_fresh_google() {
    auto policy = theirs();
    std::chrono::milliseconds total{};
    for (int i = 0; i < ours.retries; ++i) total += policy.OnCompletion();
    return total;
}

auto peer_fresh_ours() {
    std::chrono::nanoseconds total{};
    for (const auto delay : backoff::delays(ours)) total += delay;
    return total;
}

auto peer_seeding_google() { return theirs().OnCompletion(); }

}  // namespace

BENCH_CASE(peer_first_google);
BENCH_CASE(peer_first_ours);
BENCH_CASE(peer_each_google);
BENCH_CASE(peer_each_ours);
BENCH_CASE(peer_fresh_google);
BENCH_CASE(peer_fresh_ours);
BENCH_CASE(peer_seeding_google);
