#pragma once

// Finds out whether a classifier wants results, exceptions or both.

#include <backoff/attempt/outcome.hpp>

#include <concepts>
#include <exception>
#include <functional>
#include <system_error>
#include <type_traits>

namespace backoff::detail {

template <class Return, class Parameter>
std::remove_cvref_t<Parameter> parameter_of(const std::function<Return(Parameter)>&);

template <class Function>
using parameter = decltype(detail::parameter_of(std::function{std::declval<Function>()}));

// A braced argument cannot be deduced, so a generic lambda is not compiled for exceptions.
template <class Function, class Exception>
concept has_overload_for = requires(Function& function, const Exception& e) { function({e}); } &&
                           std::invocable<Function&, const Exception&>;

template <class Function>
concept takes_only_exceptions = exception_like<parameter<Function>>;

template <class Function>
auto find_exception_parameter() {
    if constexpr (takes_only_exceptions<Function>) {
        return std::type_identity<parameter<Function>>{};
    } else if constexpr (has_overload_for<Function, std::exception_ptr>) {
        return std::type_identity<std::exception_ptr>{};
    } else if constexpr (has_overload_for<Function, std::exception>) {
        return std::type_identity<std::exception>{};
    } else if constexpr (has_overload_for<Function, std::system_error>) {
        return std::type_identity<std::system_error>{};
    } else {
        return std::type_identity<void>{};
    }
}

/// The exception type that the function takes, or void.
template <class Function>
using exception_parameter = typename decltype(find_exception_parameter<Function>())::type;

/// An argument that only a parameter of the result's own type can take.
template <class Result>
struct exact_argument {
    operator const Result&() const;
};

/// An error_code converts to a system_error, but is not one.
template <class Function, class Result>
concept takes_as_exception =
    takes_only_exceptions<Function> || (std::convertible_to<const Result&, std::system_error> &&
                                        has_overload_for<Function, std::system_error> &&
                                        !std::invocable<Function&, exact_argument<Result>>);

template <class Function, class Result>
concept sees_result = !std::same_as<const Result, const no_result> &&
                      !takes_as_exception<Function, Result> && std::invocable<Function&, Result&>;

}  // namespace backoff::detail
