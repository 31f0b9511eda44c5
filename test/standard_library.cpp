// The library with the ranges, std::expected and std::print of C++23 and C++26.

#include <backoff/backoff.hpp>
#include <backoff/format.hpp>

#include "support/judging.hpp"

#include <array>
#include <cstdio>
#include <expected>
#include <print>
#include <ranges>
#include <vector>

using backoff::delays;
using backoff::generate_backoff;

TEST_CASE("std::ranges::to collects a schedule") {
    CHECK((delays({.retries = 2}) | std::ranges::to<std::vector>()) == waits{100ms, 200ms});
    CHECK((generate_backoff({1s}) | backoff::durations | std::ranges::to<waits>()) ==
          waits{1s, 0s});
}

#if defined(__cpp_lib_ranges_concat) && defined(__cpp_lib_ranges_enumerate)
TEST_CASE("std::views::concat and enumerate make one loop") {
    const auto steps = generate_backoff(
        std::views::concat(delays({.retries = 1}), delays({.retries = 2, .min = 1s})));
    CHECK(waits{steps} == waits{100ms, 1s, 2s});
    for (const auto [index, step] : steps | std::views::enumerate)
        CHECK(step.is_last() == (index == 3));
}
#endif

TEST_CASE("a live loop under std::views::zip rethrows the last std::expected's error") {
    const backoff::testing::virtual_time time;
    auto loop = generate_backoff({}, {});
    for (const auto [mirror, step] : std::views::zip(std::array{"north", "south"}, loop))
        step.sleep(std::expected<int, std::string>{std::unexpect, mirror});
    CHECK_THROWS_WITH(loop.rethrow(), "south");
}

TEST_CASE("std::expected is judged as a result") {
    CHECK(returning(std::expected<void, std::errc>{}) == reason::succeeded);
    CHECK(returning(std::expected<int, std::errc>{std::unexpect, std::errc::io_error}) ==
          reason::exhausted);
}

TEST_CASE("std::print prints events, steps and waits") {
    std::array<char, 100> text{};
    std::FILE* file = fmemopen(text.data(), text.size(), "w");
    std::print(file, "{}; {}; {}", backoff::event{3, 5s}, generate_backoff().front(),
               delays({.retries = 1, .min = 5ns}));
    std::fclose(file);
    CHECK(std::string{text.data()} == "attempt 3 failed, retrying in 5s; attempt 0: 100ms; [5ns]");
}
