// What scripts/bench compiles for the size and the build time of retry(). CALLS is how many
// different calls there are. With none, this is the loop that one would write by hand.

// NOLINTBEGIN(misc-use-internal-linkage): the compiler must keep the calls, and not see into fetch.

#if !defined(CALLS) || CALLS > 0

#include <backoff/retry.hpp>

#include <array>
#include <chrono>
#include <string>
#include <utility>

#if !defined(CALLS)
#define CALLS 1
#endif

std::string fetch(int which);

namespace {

template <int Which>
std::string fetch_with_retries() {
    return backoff::retry(backoff::presets::http, [] { return fetch(Which); },
                          {.timeout = std::chrono::seconds{20}});
}

template <int... Which>
constexpr auto all_calls(std::integer_sequence<int, Which...>) {
    return std::array{fetch_with_retries<Which>...};
}

}  // namespace

auto calls = all_calls(std::make_integer_sequence<int, CALLS>{});

#else

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <random>
#include <stop_token>
#include <string>

std::string fetch(int which);

std::string fetch_with_retries(const std::stop_token& stop) {
    using namespace std::chrono;
    thread_local std::mt19937_64 random{std::random_device{}()};
    const auto deadline = steady_clock::now() + 20s;
    nanoseconds delay = 500ms;
    for (int attempt = 0;; ++attempt, delay = std::min<nanoseconds>(2 * delay, 30s)) {
        try {
            return fetch(0);
        } catch (const std::exception&) {
            const nanoseconds wait{std::uniform_int_distribution<long>{0, delay.count()}(random)};
            if (attempt == 5 || steady_clock::now() + wait > deadline) throw;
            std::mutex mutex;
            std::unique_lock lock{mutex};
            std::condition_variable_any{}.wait_for(lock, stop, wait, [] { return false; });
            if (stop.stop_requested()) throw;
        }
    }
}

#endif

// NOLINTEND(misc-use-internal-linkage)
