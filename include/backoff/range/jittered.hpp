#pragma once

// The range that `waits | jittered(...)` gives.

#include <backoff/range/waits.hpp>
#include <backoff/schedule/delay_formula.hpp>
#include <backoff/schedule/loop_key.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <ratio>
#include <type_traits>
#include <utility>

namespace backoff::detail {

/// The delays come from the range.
struct no_curve {};

/// All that a jittered range keeps beside its waits.
struct jitter_setting {
    backoff::jitter kind;
    std::uint64_t key = 0;
    bool is_unseeded = false;
};

BACKOFF_INLINE constexpr options with_no_max(jitter kind,
                                             std::optional<std::uint64_t> seed = std::nullopt) {
    return {.max = longest, .jitter = kind, .seed = seed};
}

/// A wait that can be doubled with no overflow: from zero to some 70 years, in whole nanoseconds.
template <class Rep, class Period>
BACKOFF_INLINE constexpr bool is_everyday(std::chrono::duration<Rep, Period> wait) {
    using scale = std::ratio_divide<Period, std::nano>;
    if constexpr (std::is_integral_v<Rep> && scale::den == 1) {
        return static_cast<std::uint64_t>(wait.count()) < INT64_MAX / 4 / scale::num;
    } else {
        return false;
    }
}

template <class Waits>
class jittered_waits : public range_cursor<Waits> {
public:
    constexpr jittered_waits() = default;
    BACKOFF_INLINE constexpr jittered_waits(Waits& waits, const jitter_setting& setting)
        : range_cursor<Waits>{waits},
          formula_{with_no_max(setting.kind), {}},
          key_{setting.key, setting.is_unseeded} {}

    [[nodiscard]] BACKOFF_INLINE constexpr nanoseconds read() const {
        const window around = window_around(*this->current);
        return delay_formula<no_curve>::pick(
            around, draw(key_.value(), static_cast<std::uint64_t>(this->index)));
    }

private:
    [[nodiscard]] BACKOFF_INLINE constexpr window window_around(chrono_duration auto wait) const {
        // In this branch the compiler drops the guards against overflow, a quarter of the work.
        if (is_everyday(wait)) [[likely]]
            return formula_.window_around(std::chrono::duration_cast<nanoseconds>(wait), {});
        return formula_.window_around(to_wait(wait), {});
    }

    delay_formula<no_curve> formula_;
    iterator_key key_;
};

class jitter_adaptor {
public:
    BACKOFF_INLINE constexpr jitter_adaptor(jitter kind, std::optional<std::uint64_t> seed)
        : kind_{kind}, seed_{seed} {}

    /// Each range gets a key of its own.
    template <class Waits>
    [[nodiscard]] BACKOFF_INLINE constexpr auto operator()(Waits&& waits) const {
        static_assert(duration_range<Waits>,
                      "jittered takes a range of durations: write delays(options) | jittered(0.5), "
                      "or steps | durations | jittered(0.5)");
        const delay_formula<no_curve> formula{with_no_max(kind_, seed_), {}};
        return adapt<jittered_waits>(
            std::forward<Waits>(waits),
            jitter_setting{kind_, formula.new_key(), formula.is_unseeded()});
    }
    template <class Waits>
    [[nodiscard]] BACKOFF_INLINE friend constexpr auto operator|(Waits&& waits,
                                                                 const jitter_adaptor& adaptor) {
        return adaptor(std::forward<Waits>(waits));
    }

private:
    jitter kind_;
    std::optional<std::uint64_t> seed_;
};

}  // namespace backoff::detail
