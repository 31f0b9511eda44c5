#pragma once

// The shapes of result that the library knows, by their members alone: it includes no header of
// the libraries that they come from. These lists are closed. Any other type gets `result_traits`.

#include <concepts>
#include <coroutine>
#include <cstddef>
#include <exception>
#include <ranges>
#include <system_error>
#include <tuple>
#include <type_traits>
#include <utility>

namespace backoff::detail {

// Results that say by themselves whether they have failed.

template <class T>
concept code_like = (requires(const T& code) { code.category(); } &&
                     std::convertible_to<const T&, std::error_code>) ||
                    std::same_as<T, std::errc> || std::same_as<T, std::error_condition> ||
                    std::is_error_code_enum_v<T>;

template <class T>
concept exception_like =
    std::same_as<T, std::exception_ptr> || std::derived_from<T, std::exception>;

/// A static `ok()` makes a status, rather than testing one.
template <class T>
concept has_static_ok = std::is_function_v<std::remove_pointer_t<decltype(&T::ok)>>;

template <class T>
concept status_like = !has_static_ok<T> && requires(const T& status) {
    { status.ok() } -> std::same_as<bool>;
};

template <class T>
concept expected_like = requires(const T& result) { result.error(); } &&
                        (requires(const T& result) { result.has_value(); } ||
                         requires(const T& result) { result.hasValue(); });  // folly::Expected

template <class T>
concept simple_failure = code_like<T> || exception_like<T> || status_like<T> || expected_like<T>;

// Results that hold others.

/// A struct with an `ec`, such as `std::from_chars` returns.
template <class T>
concept has_code_member = code_like<std::remove_cv_t<decltype(T::ec)>>;

template <class T>
concept optional_like = !expected_like<T> && requires(const T& result) {
    result.has_value();
    *result;
};

template <class T>
concept variant_like = requires(const T& result) {
    result.index();
    result.valueless_by_exception();
    get<0>(result);
};

template <class T>  // NOLINTNEXTLINE(modernize-type-traits): tuple_size_v is an error for other types.
concept tuple_like = !std::ranges::range<T> && requires { requires std::tuple_size<T>::value > 0; } &&
    (requires(const T& holder) { get<0>(holder); } || requires(const T& holder) { holder.template get<0>(); });

/// The results of a batch. Only one level down, since the elements of JSON are JSON.
template <class T>
concept range_of_failures =
    std::ranges::forward_range<const T> && simple_failure<std::ranges::range_value_t<T>>;

/// One member of a tuple or a variant, by whichever `get` its type has.
template <std::size_t Index, class T>
decltype(auto) member_at(T& holder) {
    if constexpr (requires { holder.template get<Index>(); }) {
        return holder.template get<Index>();
    } else {
        return get<Index>(holder);
    }
}

/// How many members a pair, tuple or variant has. Only templates count, since a step's third member
/// is that step.
template <class T>
inline constexpr std::size_t member_count = 0;
template <template <class...> class Holder, class... Members>
    requires tuple_like<Holder<Members...>>
inline constexpr std::size_t member_count<Holder<Members...>> =
    std::tuple_size_v<Holder<Members...>>;
template <template <class...> class Holder, class... Members>
    requires variant_like<Holder<Members...>>
inline constexpr std::size_t member_count<Holder<Members...>> = sizeof...(Members);

template <class T, template <class> class Test, class = std::make_index_sequence<member_count<T>>>
inline constexpr bool any_member = false;
template <class T, template <class> class Test, std::size_t... Index>
inline constexpr bool any_member<T, Test, std::index_sequence<Index...>> =
    // NOLINTNEXTLINE(misc-redundant-expression, modernize-type-traits)
    (Test<std::remove_cvref_t<decltype(member_at<Index>(std::declval<const T&>()))>>::value || ...);

// Results that cannot be judged without help.

struct any_handler {
    void operator()(auto&&... /*results*/) const {}
};

/// An Asio operation that has not started. It starts when it is piped into a handler or called with
/// one.
template <class T>
concept deferred_operation = std::is_class_v<T> && requires(T operation) {
    std::move(operation) | any_handler{};
    std::move(operation)(any_handler{});
};

/// Work that may not have run yet. Some expected and optional types can be awaited, and are not.
template <class T>
concept unfinished = !simple_failure<T> && !optional_like<T> && (
    deferred_operation<T> || requires { typename std::coroutine_traits<T>::promise_type; } ||
    requires { typename T::sender_concept; } || requires(T task) { task.await_ready(); } ||
    requires(T task) { std::move(task).operator co_await(); } ||
    requires(T task) { operator co_await(std::move(task)); } || requires(T future) {
        future.wait();
        std::move(future).get();
    } || requires(T future) { future.waitForFinished(); });

template <class T>
concept number_like = (std::integral<T> && !std::same_as<T, bool>) || std::is_enum_v<T>;

/// A result for which null or false most likely means failure.
template <class T>
concept null_on_failure = std::same_as<T, bool> || std::is_pointer_v<T> || optional_like<T> ||
                          requires { typename T::element_type; };

/// A reply with a member that seems to say how the call went.
template <class T>
concept has_status_member =
    requires { &T::ok; } || requires(const T& r) { r.ok(); } || requires { &T::is_ok; } ||
    requires { &T::isOk; } || requires { &T::success; } || requires { &T::IsSuccess; } ||
    requires { &T::failed; } || requires { &T::error; } || requires(const T& r) { r.error(); } ||
    requires { &T::has_error; } || requires { &T::error_code; } || requires { &T::status_code; } ||
    requires { &T::status; } || requires(T& r) { r.status(); } ||
    requires(T& r) { r.hasException(); };

}  // namespace backoff::detail
