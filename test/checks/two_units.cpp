// Both halves of a program whose units are built in different ways. See other_builds.sh.

#include <backoff/backoff.hpp>
#include <backoff/queue.hpp>
#include <backoff/testing.hpp>

#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <system_error>

using namespace std::chrono_literals;
using steps = decltype(backoff::generate_backoff());

// NOLINTNEXTLINE(misc-use-internal-linkage): the other unit defines it.
[[gnu::visibility("default")]] int count_attempts(const steps& schedule);

#if defined(OTHER_UNIT)

#if defined(BACKOFF_NO_RANGE_V3)
int ranges = 0;  // The name is free.
#endif

int count_attempts(const steps& schedule) {
    for (const auto step : schedule) step.sleep();
    const auto fail = [] { return std::make_error_code(std::errc::timed_out); };
    return backoff::try_retry({.retries = 2}, fail).attempts;
}

#endif

// Without exceptions a queue is another type, so only a shared library can be handed one.
#if defined(OTHER_UNIT) && defined(__cpp_exceptions)
extern "C" [[gnu::visibility("default"), gnu::flatten]] std::uint64_t put(void* queue, int item) {
    return *static_cast<backoff::retry_queue<int>*>(queue)->enqueue(item);
}
#elif !defined(OTHER_UNIT)

extern "C" [[gnu::weak]] std::uint64_t put(void* queue, int item);

int main() {
    int faults = 0;
    const auto expect = [&](bool holds, const char* claim) {
        if (!holds) faults += std::printf("untrue: %s\n", claim);
    };
    {
        const backoff::testing::virtual_time time;
        const steps schedule = backoff::generate_backoff({.retries = 3});
        expect(count_attempts(schedule) == 3, "the other unit retries");
        expect(time.waits().size() == 5, "virtual time holds there");
        const auto outcome =
            backoff::try_retry({.retries = 2}, [] { throw std::runtime_error{"down"}; });
        expect(outcome.attempts == 3 && backoff::describe(outcome.error) == "down",
               "this unit retries exceptions");
    }
    if (put != nullptr) {
        backoff::retry_queue<int> queue{[&](int depth) {
                                            if (depth < 3) put(&queue, depth + 1);
                                        },
                                        backoff::discard,
                                        {.capacity = 1}};
        const std::uint64_t first = *queue.enqueue(3);
        expect(put(&queue, 0) != first, "ids differ");
        queue.drain();
        expect(queue.stats().completed == 5, "a callback's enqueue does not block");
    }
    return faults == 0 ? 0 : 1;
}

#endif
