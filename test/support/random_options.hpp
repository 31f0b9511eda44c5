#pragma once

#include <backoff/delays.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>

/// Seeded options from the whole space, with the edges likely.
class random_options {
public:
    explicit random_options(std::uint64_t seed) : engine_{seed} {}

    /// Mostly invalid.
    backoff::options any() {
        backoff::options o;
        o.retries = one_of<int>(-1, 0, 1, 7, 70, backoff::forever, backoff::forever - 1,
                                std::numeric_limits<int>::min(), static_cast<int>(below(200)),
                                static_cast<int>(below(backoff::forever)));
        o.min = duration();
        o.max = duration();
        if (below(2) == 0) o.factor = one_of<double>(2, 1, 1 + number(), 1 + number(), number());
        if (below(3) == 0) o.increment = duration();
        o.jitter = one_of<backoff::jitter>(
            0.0, number(), backoff::jitter::full, backoff::jitter::equal,
            backoff::jitter::additive(number()), backoff::jitter::decorrelated);
        o.fast_first = below(4) == 0;
        if (below(2) == 0) o.seed = engine_();
        return o;
    }

    std::uint64_t below(std::uint64_t limit) { return engine_() % limit; }

private:
    template <class T, class... Choices>
    T one_of(Choices... choices) {
        return std::array<T, sizeof...(Choices)>{
            T(choices)...}[static_cast<std::size_t>(below(sizeof...(Choices)))];
    }

    double number() {
        using limits = std::numeric_limits<double>;
        const double fraction = static_cast<double>(below(1'000'000)) / 1e6;
        if (below(2) == 0) return fraction;
        return one_of<double>(0, -0.0, 1, -1, limits::quiet_NaN(), limits::infinity(),
                              -limits::infinity(), limits::max(), limits::denorm_min(),
                              limits::epsilon(), std::ldexp(fraction, -static_cast<int>(below(50))),
                              std::bit_cast<double>(engine_()));
    }

    backoff::any_duration duration() {
        using std::chrono::nanoseconds;
        const std::uint64_t bits = engine_();
        if (below(5) != 0) return nanoseconds{static_cast<std::int64_t>(bits >> (1 + below(63)))};
        return one_of<backoff::any_duration>(
            nanoseconds{0}, nanoseconds{1}, nanoseconds{-1}, nanoseconds::max(), nanoseconds::min(),
            std::chrono::hours::max(), std::chrono::minutes{below(200)},
            std::chrono::duration<double>{number()});
    }

    std::mt19937_64 engine_;
};
