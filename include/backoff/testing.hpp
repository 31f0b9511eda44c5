#pragma once

#include <backoff/base/toolchain.hpp>

#include <backoff/base/exceptions.hpp>
#include <backoff/range/step.hpp>
#include <backoff/schedule/random.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <ostream>
#include <ranges>
#include <utility>
#include <vector>

namespace backoff::detail {

/// A schedule or a loop with more waits than this is taken never to end.
inline constexpr std::size_t most_waits = 100'000;

}  // namespace backoff::detail

namespace backoff::testing BACKOFF_MODE {

/// A list of durations that compares, and prints as `[1s, 2s]` in doctest, GoogleTest and Catch2.
class waits : public std::vector<std::chrono::nanoseconds> {
public:
    using vector::vector;
    /// For what nanoseconds do not take, such as `1.5s`.
    template <class = void>
    waits(std::initializer_list<any_duration> list) : vector(list.begin(), list.end()) {}

    /// From durations, or from plain steps: what a loop over them really waits.
    template <std::ranges::input_range Range>
        requires(!std::same_as<std::remove_cvref_t<Range>, waits>)
    waits(Range&& range) {  // NOLINT(bugprone-forwarding-reference-overload)
        static_assert(std::ranges::forward_range<Range>,
                      "a live loop's waits depend on how it runs: run it while a "
                      "backoff::testing::virtual_time lives, and check that one's waits()");
        for (const auto& element : range) {
            if constexpr (std::same_as<std::ranges::range_value_t<Range>, step>) {
                if (!element.is_last()) push_back(detail::to_wait(element.duration));
            } else if constexpr (std::ranges::forward_range<Range>) {
                push_back(detail::saturate(element));
            }
            if (size() > detail::most_waits)
                detail::misuse("waits: over 100,000; does the range ever end?");
        }
    }

    friend std::ostream& operator<<(std::ostream& out, const waits& list) {
        std::string text;
        for (const auto wait : list) text += detail::join(text.empty() ? "" : ", ", wait);
        return out << "[" + text + "]";
    }
    /// GoogleTest would otherwise print it as any other container.
    friend void PrintTo(const waits& list, std::ostream* out) { *out << list; }
};

/// While this lives, the loops of its thread never really sleep, and their jitter is repeatable.
/// Other threads use it through `context.clock`. Destroy it on the thread that made it.
class virtual_time final : public time_source {
public:
    // Inlined, it makes a newer g++ warn that the pointer may dangle.
    BACKOFF_NOINLINE virtual_time() { detail::thread_clock = this; }
    ~virtual_time() override {
        if (detail::thread_clock == this) {
            detail::thread_clock = outer_;
            // A key that was kept across a fork() would be the parent's too, so seed again.
            detail::last_key = outer_ != nullptr ? outer_key_ : 0;
        }
        // Assigning to a unique_ptr destroys the older one while the newer lives on.
        for (virtual_time* inner = innermost(); inner != nullptr; inner = inner->outer_) {
            if (inner->outer_ != this) continue;
            inner->outer_ = outer_;
            inner->outer_key_ = outer_key_;
        }
    }

    /// Starts at the epoch.
    [[nodiscard]] time_point now() override { return time_point{elapsed()}; }

    /// Records the wait and moves time past it. Throws `std::logic_error` after 100,000.
    void wait(std::chrono::nanoseconds duration, const stop_token& stop) override {
        if (stop.stop_requested()) return;
        const std::scoped_lock lock{mutex_};
        if (waits_.size() >= allowed_waits_)
            detail::misuse("virtual_time: 100,000 waits; does the loop ever end?");
        waits_.push_back(duration);
        elapsed_ = detail::saturating_add(elapsed_, detail::to_wait(duration));
    }

    /// Moves time forward, as work would.
    void advance(any_duration duration) {
        const std::scoped_lock lock{mutex_};
        elapsed_ = detail::saturating_add(elapsed_, detail::to_wait(duration));
    }

    [[nodiscard]] testing::waits waits() const {
        const std::scoped_lock lock{mutex_};
        return waits_;
    }

    [[nodiscard]] std::chrono::nanoseconds elapsed() const {
        const std::scoped_lock lock{mutex_};
        return elapsed_;
    }

private:
    /// Many items make many waits, though each of them ends.
    void on_queue_item() override {
        const std::scoped_lock lock{mutex_};
        allowed_waits_ += 100;
    }

    // Only this class sets the thread's clock.
    static virtual_time* innermost() { return static_cast<virtual_time*>(detail::thread_clock); }

    mutable std::mutex mutex_;
    std::chrono::nanoseconds elapsed_{};
    testing::waits waits_;
    std::size_t allowed_waits_ = detail::most_waits;
    virtual_time* outer_ = innermost();
    std::uint64_t outer_key_ = std::exchange(detail::last_key, 1);
};

}  // namespace backoff::testing
