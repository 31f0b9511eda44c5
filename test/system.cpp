// What the library asks of the system: the heap, clocks, and new processes.

#include <backoff/backoff.hpp>
#include <backoff/queue.hpp>

#include "support/test.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ctime>
#include <new>
#include <set>
#include <stop_token>

namespace {

thread_local int allocations = 0;
thread_local int clock_reads = 0;
bool are_clocks_frozen = false;

template <class Work>
int allocations_in(Work work) {
    const int before = allocations;
    work();
    return allocations - before;
}

nanoseconds fresh_delay() {
    return backoff::delays({.min = 24h, .max = 24h, .jitter = backoff::jitter::full}).front();
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
    ++allocations;
    if (void* memory = std::malloc(size)) return memory;
    throw std::bad_alloc{};
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
    std::free(memory);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
    ++clock_reads;
    const auto status = syscall(SYS_clock_gettime, clock, time);
    if (are_clocks_frozen) *time = {1, 0};
    return static_cast<int>(status);
}

TEST_CASE("retry() that succeeds at once reads no clock, draws nothing and does not allocate") {
    const int reads = clock_reads;
    const auto key = backoff::detail::last_key;
    int calls = 0;
    const int allocated =
        allocations_in([&] { backoff::retry(backoff::presets::http, [&] { ++calls; }); });
    const int reads_made = clock_reads - reads;
    CHECK(calls == 1);
    CHECK(allocated == 0);
    CHECK(reads_made == 0);
    CHECK(backoff::detail::last_key == key);
}

TEST_CASE("a live loop that succeeds at once reads the clock once and does not allocate") {
    const std::stop_source source;
    fresh_delay();  // A thread's first jitter reads the clocks too.
    const int reads = clock_reads;
    const int allocated = allocations_in([&] {
        for ([[maybe_unused]] const auto step : backoff::generate_backoff(
                 backoff::presets::http, {.timeout = 1s, .stop = source.get_token()})) {
            break;
        }
    });
    const int reads_made = clock_reads - reads;
    CHECK(allocated == 0);
    CHECK(reads_made == 1);
}

TEST_CASE("a healthy call through a breaker does not allocate") {
    backoff::circuit_breaker breaker;
    CHECK(allocations_in([&] {
              backoff::retry(backoff::presets::queue, [] {}, {.breaker = &breaker});
              for ([[maybe_unused]] const auto step :
                   backoff::generate_backoff({}, {.breaker = &breaker}))
                  break;
          }) == 0);
}

TEST_CASE("a queue's destructor tells of callback errors that no drain() has rethrown") {
    const auto stderr_of = [](bool drains) {
        std::array<int, 2> channel{};
        REQUIRE(pipe(channel.data()) == 0);
        const int real_stderr = dup(STDERR_FILENO);
        dup2(channel[1], STDERR_FILENO);
        {
            const auto throws = [](const auto&) { throw std::range_error{"disk\nfull"}; };
            backoff::retry_queue<int> queue{[](int&) { throw 42; }, throws};
            for (int item = 0; item < 1000; ++item) queue.enqueue(item);
            queue.stop();
            CHECK(queue.stats().callback_errors == 1000);
            if (drains) CHECK_THROWS_AS(queue.drain(), std::range_error);
        }
        dup2(real_stderr, STDERR_FILENO);
        close(channel[1]);
        std::array<char, 200> text{};
        REQUIRE(read(channel[0], text.data(), text.size() - 1) >= 0);
        return std::string{text.data()};
    };
    CHECK(stderr_of(false) ==
          "backoff: a retry_queue's callbacks threw 1000 time(s) since the last drain(), first: "
          "disk full\n");
    CHECK(stderr_of(true).empty());
}

TEST_CASE("the local time zone does not move a Retry-After date") {
    setenv("TZ", "FAR-13:45", 1);  // NOLINT(concurrency-mt-unsafe)
    tzset();
    const auto now = std::chrono::sys_days{1994y / 11 / 6} + 8h + 49min;
    CHECK(backoff::http::retry_after("Sun Nov  6 08:49:37 1994", now) == 37s);
}

TEST_CASE("ranges do not allocate") {
    REQUIRE(allocations_in([] { CHECK(backoff::validate({.retries = -1}).size() == 1); }) > 0);
    const volatile int retries = 5;
    const backoff::options o{.retries = retries, .min = 1us, .factor = 1.5, .jitter = 0.5};
    nanoseconds total{};
    CHECK(allocations_in([&] {
              for (auto [attempt, duration, sleep] : backoff::generate_backoff(o)) sleep();
              for (const auto wait : backoff::generate_backoff({1s, 2s}) | backoff::durations)
                  total += wait;
              for (const auto wait : backoff::delays(o, backoff::fibonacci(1s))) total += wait;
              total += backoff::delay_after(o, 3).value() + backoff::max_total_wait(o);
          }) == 0);
    CHECK(total > 3s);
}

TEST_CASE("forked children and threads draw other jitter, within one tick of a coarse clock") {
    are_clocks_frozen = true;
    std::set<nanoseconds> drawn{fresh_delay()};
    std::array<int, 2> channel{};
    REQUIRE(pipe(channel.data()) == 0);
    for (int child = 0; child < 32; ++child) {
        nanoseconds delay{};
        if (fork() == 0) {
            delay = fresh_delay();
            _exit(write(channel[1], &delay, sizeof delay) > 0 ? 0 : 1);
        }
        REQUIRE(read(channel[0], &delay, sizeof delay) > 0);
        wait(nullptr);
        drawn.insert(delay);
    }
    drawn.insert(fresh_delay());
    for (int thread = 0; thread < 32; ++thread)
        std::thread{[&] { drawn.insert(fresh_delay()); }}.join();
    are_clocks_frozen = false;
    CHECK(drawn.size() == 66);
}

TEST_CASE("jitter needs no file descriptor") {
    rlimit files{};
    REQUIRE(getrlimit(RLIMIT_NOFILE, &files) == 0);
    const rlimit none{0, files.rlim_max};
    REQUIRE(setrlimit(RLIMIT_NOFILE, &none) == 0);
    int attempts = 0;
    std::thread{[&] {
        attempts = backoff::try_retry({.retries = 2, .min = 1us, .jitter = 0.5}, [] {
                       return std::errc::io_error;
                   }).attempts;
    }}.join();
    setrlimit(RLIMIT_NOFILE, &files);
    CHECK(attempts == 3);
}
