#pragma once

#include <backoff/base/clock.hpp>
#include <backoff/base/internals.hpp>
#include <backoff/schedule/checks.hpp>

#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>

namespace backoff {

struct budget_options {
    /// The retries that a success earns. A retry that succeeds earns 1.5 more.
    double ratio = 0.03;
    /// What time alone earns, up to `reserve` or one second's worth, whichever is more.
    double per_second = 1.0 / 60;
    /// The most that can be saved. What is above `reserve` fades, with a time constant of 30 s.
    double burst = 1000;
    /// What a new budget holds, and an idle one returns to. At most `burst`.
    double reserve = burst < 10 ? burst : 10;
};

namespace detail {

/// Explains `.breaker = b`, which would otherwise only fail to match.
template <class Guard>
class given_by_address {
    given_by_address() = default;
    friend Guard;

public:
    template <std::same_as<Guard> Mistake>
    operator Mistake*() const {
        static_assert(false,
                      "a context takes an address: write .breaker = &breaker or .budget = &budget");
        return nullptr;
    }
};

/// The inside of a `retry_budget`, which the loops call.
class budget_account {
public:
    BACKOFF_INLINE constexpr explicit budget_account(const budget_options& o)
        : per_success_{to_units("ratio", o.ratio, 0)},
          per_second_{to_units("per_second", o.per_second, 0)},
          most_{to_units("burst", o.burst, 1)},
          idle_level_{to_units("reserve", o.reserve, 0)},
          balance_{idle_level_} {
        if (idle_level_ > most_) {
            reject("reserve (", o.reserve, ") must be at most burst (", o.burst, ")");
        }
        if (per_second_ > idle_level_) idle_level_ = per_second_ < most_ ? per_second_ : most_;
    }

    /// Counts a success.
    void earn(time_point now, bool was_retry) {
        // Seldom, so that healthy threads mostly only read, and do not slow each other down.
        catch_up(now, std::chrono::milliseconds{100});
        add(was_retry ? per_success_ + one_retry * 3 / 2 : per_success_);
    }

    /// Pays for one retry, if it can.
    [[nodiscard]] bool try_spend(time_point now) {
        catch_up(now, {});
        std::int64_t balance = balance_.load(relaxed);
        while (balance >= one_retry) {
            if (balance_.compare_exchange_weak(balance, balance - one_retry, relaxed)) return true;
        }
        return false;
    }

    /// For a retry that was paid for and not made.
    BACKOFF_COLD void refund() { add(one_retry); }

private:
    // Whole units, so that five times 0.2 is exactly one retry.
    static constexpr std::int64_t one_retry = 1'000'000'000;
    static constexpr double fading_seconds = 30;
    static constexpr time_point never{not_a_number};
    static constexpr auto relaxed = std::memory_order_relaxed;

    BACKOFF_INLINE static constexpr std::int64_t to_units(const char* field, double retries,
                                                          int least) {
        const bool in_range = retries >= least && retries <= 1e9;
        if (!in_range) reject(field, " (", retries, ") must be from ", least, " to 1e9");
        return saturate(std::chrono::duration<double>{retries}).count();
    }

    void add(std::int64_t amount) {
        std::int64_t balance = balance_.load(relaxed);
        while (balance < most_) {
            const std::int64_t sum = amount < most_ - balance ? balance + amount : most_;
            if (balance_.compare_exchange_weak(balance, sum, relaxed)) return;
        }
    }

    /// Lets the time since the last call take effect, if that is more than `slack`.
    void catch_up(time_point now, nanoseconds slack) {
        const auto last = counted_until_.load(relaxed);
        // A little behind is another thread's earlier reading; far behind is another clock.
        const bool is_counted = now - slack <= last && now > last - std::chrono::seconds{1};
        if (!is_counted) count_time(last, now);
    }

    BACKOFF_COLD void count_time(time_point last, time_point now) {
        if (!counted_until_.compare_exchange_strong(last, now, relaxed)) return;
        if (last == never || now < last) return;
        const double seconds = std::chrono::duration<double>{now - last}.count();
        // Rounded up, or 60 s at the default rate would earn a hair less than one retry.
        const double earned = seconds * static_cast<double>(per_second_ == 0 ? 0 : per_second_ + 1);
        const double share_left = std::exp(-seconds / fading_seconds);
        const auto moved = [&](std::int64_t balance) {
            const auto above = static_cast<double>(balance - idle_level_);
            if (above > 0) return idle_level_ + static_cast<std::int64_t>(above * share_left);
            return earned < -above ? balance + static_cast<std::int64_t>(earned) : idle_level_;
        };
        std::int64_t balance = balance_.load(relaxed);
        while (!balance_.compare_exchange_weak(balance, moved(balance), relaxed)) {
        }
    }

    std::int64_t per_success_;
    std::int64_t per_second_;
    std::int64_t most_;
    std::int64_t idle_level_;  // Time alone moves the balance towards this.
    std::atomic<std::int64_t> balance_;
    std::atomic<time_point> counted_until_{never};
};

}  // namespace detail

/// Limits the retries of many loops together to what their successes have earned, so that an
/// outage does not multiply the load. It is thread-safe, and takes no lock.
class retry_budget : public detail::given_by_address<retry_budget> {
public:
    BACKOFF_INLINE constexpr retry_budget() : internals_{budget_options{}} {}
    BACKOFF_INLINE constexpr explicit retry_budget(const budget_options& o) : internals_{o} {}

private:
    friend detail::internals;
    detail::budget_account internals_;
};

}  // namespace backoff
