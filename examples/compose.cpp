// Schedules compose with range-v3 and with std::views.

#include <backoff/backoff.hpp>

#include <range/v3/range/conversion.hpp>
#include <range/v3/view/concat.hpp>
#include <range/v3/view/enumerate.hpp>
#include <range/v3/view/partial_sum.hpp>
#include <range/v3/view/take.hpp>
#include <range/v3/view/take_while.hpp>
#include <range/v3/view/zip.hpp>

#include <chrono>
#include <cstdlib>
#include <ranges>
#include <string>
#include <vector>

using namespace std::chrono_literals;
using backoff::delays;
using backoff::durations;
using backoff::generate_backoff;
using waits = std::vector<std::chrono::nanoseconds>;
namespace views = ranges::views;

namespace {

// Not assert, which checks nothing under NDEBUG.
void expect(bool holds) {
    if (!holds) std::abort();
}

}  // namespace

int main() {
    // Cut a schedule by count, or by a condition.
    const auto first_three =
        generate_backoff() | views::take(3) | durations | ranges::to<std::vector>();
    expect(first_three == waits{100ms, 200ms, 400ms});

    const auto is_short = [](auto wait) { return wait < 1s; };
    expect(ranges::distance(delays({}) | views::take_while(is_short)) == 4);

    // When does each retry start?
    const auto starts = delays({.retries = 3}) | views::partial_sum | ranges::to<std::vector>();
    expect(starts == waits{100ms, 300ms, 700ms});

    // Two quick retries, then two slow ones. Joined inside the call, they are one loop.
    const auto quick = delays({.retries = 2, .min = 1ms});
    const auto slow = delays({.retries = 2, .min = 1s});
    for (auto [index, step] : generate_backoff(views::concat(quick, slow)) | views::enumerate) {
        expect(step.is_last() == (index == 4));
    }

    // One attempt for each mirror.
    const std::vector<std::string> mirrors{"north", "south", "west"};
    std::string tried;
    for (auto [mirror, step] : views::zip(mirrors, generate_backoff({.retries = 2, .min = 1ms}))) {
        tried += mirror.front();
        step.sleep();
    }
    expect(tried == "nsw");

    // The standard views work too. Passing the cut steps back marks the new last one.
    for (auto step :
         generate_backoff(generate_backoff() | std::views::drop(1) | std::views::take(1))) {
        expect(step == backoff::step(0, 200ms, true));
    }
}
