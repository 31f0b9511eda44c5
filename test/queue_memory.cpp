// The queue loses nothing when memory runs out.

#include <backoff/queue.hpp>

#include "support/queues.hpp"
#include "support/test.hpp"

#include <array>
#include <atomic>
#include <cstdlib>
#include <new>

namespace {

std::atomic<long> allocations_left = 0;
std::atomic<bool> stays_short = false;
std::atomic<bool> is_armed = false;

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
    if (is_armed) {
        const long left = allocations_left--;
        if (left == 0 || (left < 0 && stays_short)) throw std::bad_alloc{};
    }
    if (void* memory = std::malloc(size)) return memory;
    throw std::bad_alloc{};
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
    std::free(memory);
}

namespace {

constexpr std::size_t items = 12;
enum class ending : unsigned char { drain, stop, destructor };

/// Items succeed, return an error, throw, or run until the queue stops. Some never start.
void run_queue(ending how, backoff::time_source* clock, std::array<int, items>& unfinished) {
    std::array<std::atomic<int>, items> attempts{};
    std::atomic<bool> is_blocked = false;
    const auto body = [&](std::size_t item, const std::stop_token& stop) {
        const int earlier = attempts.at(item)++;
        if (item == 6 && how != ending::drain) {
            is_blocked = true;
            eventually([&] { return stop.stop_requested(); });
        }
        if (item % 3 == 1) throw std::runtime_error{"an outage, in more words than a string holds"};
        if (item % 3 == 2 && earlier == 0) return std::errc::io_error;
        --unfinished.at(item);
        return std::errc{};
    };
    const auto on_failure = [&](const backoff::failure<std::size_t>& failed) {
        if (failed.error) --unfinished.at(failed.item);
        if (failed.item == 1) throw std::runtime_error{"a handler fails, in a good many words"};
    };
    const auto log = [](const backoff::event& event) { std::ignore = to_string(event); };
    backoff::retry_queue<std::size_t> queue{
        body,
        on_failure,
        {.schedule = backoff::delays({.retries = 2, .min = 10us}) | std::views::take(2),
         .concurrency = 1,
         .context = {.clock = clock, .on_event = log}}};
    bool blocker_is_in = false;
    for (std::size_t item = 0; item < items; ++item) {
        ++unfinished.at(item);
        const bool is_in = !backoff::detail::catching([&] { queue.enqueue(item); });
        if (!is_in) --unfinished.at(item);
        if (item == 6) blocker_is_in = is_in;
    }
    if (how == ending::drain) {
        queue.drain();
        return;
    }
    eventually([&] {
        const auto stats = queue.stats();
        return is_blocked || !blocker_is_in || stats.pending + stats.running == 0;
    });
    if (how == ending::stop) queue.stop();
}

/// False once a run has ended before the allocation that was to fail.
bool fail_allocation(long number, ending how, bool is_virtual) {
    backoff::testing::virtual_time time;
    std::array<int, items> unfinished{};
    allocations_left = number;
    is_armed = true;
    backoff::detail::catching([&] { run_queue(how, is_virtual ? &time : nullptr, unfinished); });
    is_armed = false;
    CAPTURE(number);
    REQUIRE(unfinished == std::array<int, items>{});
    return allocations_left < 0;
}

}  // namespace

TEST_CASE("whichever allocation fails, and if all later ones do, every accepted item ends once") {
    for (const ending how : {ending::drain, ending::stop, ending::destructor}) {
        for (const int variant : {0, 1, 2, 3}) {
            stays_short = variant % 2 == 1;
            long number = 0;
            while (fail_allocation(number, how, variant >= 2)) ++number;
            CHECK(number > 40);
        }
    }
}
