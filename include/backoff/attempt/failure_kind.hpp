#pragma once

// Failures that did not come from the server: a cancellation, or an inner loop's open breaker.

#include <backoff/attempt/result_traits.hpp>
#include <backoff/attempt/strongest.hpp>
#include <backoff/base/exceptions.hpp>
#include <backoff/run/errors.hpp>
#include <backoff/run/reason.hpp>

#include <cerrno>
#include <concepts>
#include <exception>
#include <string_view>
#include <system_error>
#include <type_traits>

#if __has_include(<boost/system/system_error.hpp>)
namespace boost::system {
class system_error;
}
#endif

namespace backoff::detail BACKOFF_MODE {

/// Weakest first: where a failure is of several kinds, the last of these counts.
enum class failure_kind : unsigned char {
    ordinary,
    open_breaker,
    aborted,    ///< `operation_canceled` or `operation_aborted`: perhaps one attempt's own timer.
    cancelled,  ///< `backoff::cancelled`
};

inline failure_kind kind_of_code(std::error_code code) {
#if defined(_WIN32)
    constexpr int aborted = 995;  // ERROR_OPERATION_ABORTED
#else
    constexpr int aborted = ECANCELED;
#endif
    // Asio's own category does not map operation_aborted to the standard condition.
    const bool is_asio =
        code.value() == aborted && code.category().name() == std::string_view{"asio.system"};
    return is_asio || code == std::errc::operation_canceled ? failure_kind::aborted
                                                            : failure_kind::ordinary;
}

// Boost's system_error is not a std::system_error, and its header is too heavy to include for
// everyone. So it is looked for where the caller's file has included it. `Caller` is any type of
// that file's, which puts the test off until the call is compiled.
#if __has_include(<boost/system/system_error.hpp>)
template <class Caller, class Error = boost::system::system_error, std::size_t = sizeof(Error)>
Error* find_boost_error(int);
#endif
template <class Caller>
void* find_boost_error(...);

/// Boost's `system_error`, or void if the caller's file has not included it.
template <class Caller>
using boost_error = std::remove_pointer_t<decltype(find_boost_error<Caller>(0))>;

/// The strongest kind among an exception and those nested in it.
template <class BoostError>
BACKOFF_COLD failure_kind kind_of_thrown(const caught& error) {
    const auto by_code = [](const auto& e) { return kind_of_code(std::error_code{e.code()}); };
    failure_kind own = failure_kind::ordinary;
    if (error.standard() != nullptr) {
        if (error.is<cancelled>()) return failure_kind::cancelled;
        own = error.is<circuit_open>() ? failure_kind::open_breaker
                                       : error.inspect<std::system_error>(by_code);
        if constexpr (!std::is_void_v<BoostError>)
            own = strongest(own, error.inspect<BoostError>(by_code));
    }
    const auto nested =
        error.inspect<std::nested_exception>([](const auto& e) { return e.nested_ptr(); });
    return strongest(own, detail::examine(nested, kind_of_thrown<BoostError>));
}

template <class T>
concept outcome_like = std::same_as<decltype(T::reason), reason>;

/// The strongest kind among the failed parts of a result, which may be an `exception_ptr`.
template <class BoostError, class Result>
failure_kind kind_of_result(const Result& failed) {
    failure_kind found = failure_kind::ordinary;
    detail::find_failures(failed, [&]<class Part>(const Part& part) {
        failure_kind own = failure_kind::ordinary;
        if constexpr (outcome_like<Part>) {
            if (part.reason == reason::stopped) own = failure_kind::cancelled;
            if (part.reason == reason::circuit_open) own = failure_kind::open_breaker;
        } else if constexpr (code_like<Part>) {
            own = kind_of_code(detail::to_code(part));
        } else if constexpr (std::same_as<Part, std::exception_ptr>) {
            own = detail::examine(part, kind_of_thrown<BoostError>);
        } else if constexpr (exception_like<Part> && std::copy_constructible<Part>) {
            own = detail::examine(detail::make_error(part), kind_of_thrown<BoostError>);
        }
        found = strongest(found, own);
    });
    return found;
}

}  // namespace backoff::detail
