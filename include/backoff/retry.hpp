#pragma once

// The retry loop as one call:
//
//     auto reply = backoff::retry(backoff::presets::http, [&] { return fetch(url); });

#include <backoff/base/toolchain.hpp>

#include <backoff/attempt/arguments.hpp>
#include <backoff/attempt/judge.hpp>
#include <backoff/base/wait.hpp>
#include <backoff/delays.hpp>

#include <cerrno>
#include <exception>
#include <optional>
#include <utility>

namespace backoff::detail BACKOFF_MODE {

/// Refers to an operation and hides its type, so that calls with one type of result share a loop.
template <class Result>
class operation_ref {
public:
    template <class Operation>
    explicit operation_ref(const Operation* operation)
        : operation_{operation}, call_{[](const void* hidden, const step_view& step) -> Result {
              return (*static_cast<const Operation*>(hidden))(step);
          }} {}

    Result operator()(const step_view& step) const { return call_(operation_, step); }

private:
    const void* operation_;
    Result (*call_)(const void*, const step_view&);
};

template <class Result>
struct failed_attempt {
    outcome<Result> left;
    attempt_report report;
};

/// The loop of `retry` and `try_retry`. `first` is the first attempt, if that has been made.
template <bool GivesOutcome, class BoostError, class Result, class Schedule, class Rule>
BACKOFF_NOINLINE returned<GivesOutcome, Result> retry_loop(
    Schedule& waits, operation_ref<Result> operation, Rule& rule, const context& limits = {},
    failed_attempt<Result>* first = nullptr) {
    detail::require_valid(limits);
    retry_machine machine{limits, {.times = GivesOutcome, .blocks = true}};
    schedule_walk walk;
    outcome<Result> own;
    outcome<Result>& last = first != nullptr ? first->left : own;
    int last_errno = errno;
    for (; machine.start_attempt(limits, true, {last.error}); first = nullptr) {
        const planned_wait planned = walk.take(waits);
        const auto call = [&]() -> Result {
            return operation(machine.step(limits, planned.is_last));
        };
        const attempt_report report = first != nullptr
                                          ? first->report
                                          : detail::attempt<BoostError, Result>(
                                                last.result, last.error, last_errno, call, rule);
        detail::prepare_event_error(last, report, machine, limits);
        const auto wait = machine.finish_attempt(limits, report, planned, {last.error});
        if (!wait) break;
        detail::wait(limits.clock, *wait, limits.stop);
    }
    errno = last_errno;
    return detail::conclude<GivesOutcome>(last, machine);
}

template <bool GivesOutcome>
struct blocking_driver {
    /// The call ends before the caller's range does, so one that cannot be copied is referred to.
    static constexpr bool may_refer_to_schedule = true;

    template <class Schedule, class Operation, class Classifier, class... Context>
    BACKOFF_INLINE static returned<GivesOutcome, result_of<Operation>> drive(
        Schedule waits, Operation&& operation, Classifier&& classifier, const Context&... limits) {
        using result = result_of<Operation>;
        using boost = boost_error<Operation>;
        auto rule = detail::to_rule(std::forward<Classifier>(classifier));
        if constexpr (GivesOutcome) require_known_success<decltype(rule), result>();
        const auto call = [&](const step_view& step) -> result {
            return detail::call(operation, step);
        };

        if constexpr (GivesOutcome || sizeof...(Context) > 0) {
            return retry_loop<GivesOutcome, boost>(waits, operation_ref<result>{&call}, rule,
                                                   limits...);
        } else {
            // With no context nothing can refuse the first attempt, so a success needs no loop.
            std::optional<as_object<result>> value;
            std::exception_ptr error;
            int last_errno = 0;
            const auto call_first = [&]() -> result {
                return call({0, detail::has_no_waits(waits)});
            };
            const attempt_report report =
                detail::attempt<boost, result>(value, error, last_errno, call_first, rule);
            errno = last_errno;
            if (report.verdict == verdict::accept) [[likely]]
                return detail::release<result>(*value);

            // Copies, so that a success need not keep the originals in memory.
            failed_attempt<result> first{{std::move(value), std::move(error)}, report};
            Schedule rest = std::move(waits);
            const auto call_again = call;
            return retry_loop<false, boost>(rest, operation_ref<result>{&call_again}, rule, {},
                                            &first);
        }
    }
};

}  // namespace backoff::detail

namespace backoff BACKOFF_MODE {

/// `retry(schedule, operation[, classifier][, context])` returns the operation's result. Giving
/// up, it rethrows the last exception or returns the last result. With no attempt made, it throws
/// `cancelled` or `circuit_open`. It leaves `errno` as the last attempt did.
inline constexpr detail::retry_function<detail::blocking_driver<false>> retry{};

/// Takes the same as `retry`, and returns an `outcome`.
inline constexpr detail::retry_function<detail::blocking_driver<true>> try_retry{};

}  // namespace backoff
