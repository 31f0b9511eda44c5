#pragma once

// The forms of call that retry, try_retry and their coroutine versions take.

#include <backoff/attempt/classifier.hpp>
#include <backoff/run/context.hpp>
#include <backoff/run/schedule_walk.hpp>

#include <concepts>
#include <cstddef>
#include <utility>

namespace backoff::detail BACKOFF_MODE {

/// `(schedule, operation[, classifier][, context])`, each part braced or not, as a call to
/// `Driver::drive(schedule, operation, classifier[, context])`.
template <class Driver>
struct retry_function {
    template <schedule Schedule = options, class Operation>
    BACKOFF_INLINE decltype(auto) operator()(Schedule&& waits, Operation&& operation) const {
        return (*this)(std::forward<Schedule>(waits), std::forward<Operation>(operation),
                       default_rule{});
    }

    template <schedule Schedule = options, class Operation, class Third = context>
    BACKOFF_INLINE decltype(auto) operator()(Schedule&& waits, Operation&& operation,
                                             Third&& third) const {
        if constexpr (std::convertible_to<Third, context>) {
            return (*this)(std::forward<Schedule>(waits), std::forward<Operation>(operation),
                           default_rule{}, std::forward<Third>(third));
        } else {
            return Driver::drive(
                take_schedule<Driver::may_refer_to_schedule>(std::forward<Schedule>(waits)),
                std::forward<Operation>(operation), std::forward<Third>(third));
        }
    }

    template <schedule Schedule = options, class Operation, class Classifier,
              std::convertible_to<context> Context = context>
    BACKOFF_INLINE decltype(auto) operator()(Schedule&& waits, Operation&& operation,
                                             Classifier&& classifier, Context&& limits) const {
        return Driver::drive(
            take_schedule<Driver::may_refer_to_schedule>(std::forward<Schedule>(waits)),
            std::forward<Operation>(operation), std::forward<Classifier>(classifier),
            std::forward<Context>(limits));
    }

    // The overloads below can match the same calls as those above: the last matches anything, and
    // GCC takes {.min = 1s} for a braced list too. Where two match equally well, the compiler
    // prefers a `const` member to a `const volatile` one. That is all that `volatile` does here.

    template <std::size_t N, class Operation, class Third = context>
    decltype(auto) operator()(braced_waits<N> waits, Operation&& operation,
                              Third&& third = {}) const volatile {
        return retry_function{}(own(waits), std::forward<Operation>(operation),
                                std::forward<Third>(third));
    }

    template <std::size_t N, class Operation, class Classifier, class Context = context>
    decltype(auto) operator()(braced_waits<N> waits, Operation&& operation, Classifier&& classifier,
                              Context&& limits) const volatile {
        return retry_function{}(own(waits), std::forward<Operation>(operation),
                                std::forward<Classifier>(classifier),
                                std::forward<Context>(limits));
    }

    template <class A = mixed_fields, class B = mixed_fields, class C = mixed_fields,
              class D = mixed_fields>
    auto operator()(const A&, const B& = {}, const C& = {}, const D& = {}) const volatile {
        static_assert(
            false,
            "the arguments are a schedule, an operation, and then perhaps a classifier and "
            "a context: write retry({.retries = 3}, fetch, {.timeout = 5s, .breaker = &b})");
    }
};

}  // namespace backoff::detail
