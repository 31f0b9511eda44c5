#pragma once

#include <backoff/base/toolchain.hpp>

#include <backoff/schedule/checks.hpp>
#include <backoff/schedule/options.hpp>

#include <cfloat>
#include <string>
#include <vector>

namespace backoff {

/// Every problem with the options; empty if they are valid.
// A template, because libstdc++'s debug mode has no constexpr vector.
template <class Problems = std::vector<std::string>>
[[nodiscard]] constexpr Problems validate(const options& o) {
    Problems problems;
    detail::check(o, [&](const auto&... parts) { problems.push_back(detail::join(parts...)); });
    return problems;
}

/// The nearest valid options. Lowers `min` rather than raise a positive `max`.
[[nodiscard]] constexpr options coerce(options o) {
    o.retries = o.retries < 0 ? 0 : o.retries;

    if (o.jitter == jitter::decorrelated) o.increment.reset();
    if (o.jitter == jitter::decorrelated || o.increment) o.factor.reset();
    if (o.increment) o.increment = detail::to_wait(*o.increment);

    const auto clamp = [](double value, double low, double high) {
        if (value > high) return high;
        return value >= low ? value : low;  // NaN too becomes `low`.
    };
    if (o.factor) o.factor = clamp(*o.factor, 1, DBL_MAX);
    const double amount = clamp(o.jitter.amount(), 0, 1);
    if (o.jitter.kind() == jitter::shape::proportional) o.jitter = amount;
    if (o.jitter.kind() == jitter::shape::additive) o.jitter = jitter::additive(amount);

    if (o.min.count() == detail::not_a_number.count()) o.min = options{}.min;
    if (o.min.count() <= 0) o.min = std::chrono::nanoseconds{detail::allows_zero_min(o) ? 0 : 1};
    if (o.max.count() <= 0) o.max = o.min;
    if (o.max.count() == 0 && !detail::allows_zero_max(o)) o.max = std::chrono::nanoseconds{1};
    if (o.min > o.max) o.min = o.max;
    return o;
}

}  // namespace backoff
