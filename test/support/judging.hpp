#pragma once

// How a loop with one retry ends for a result or an exception. What is retried ends `exhausted`.

#include <backoff/retry.hpp>
#include <backoff/testing.hpp>

#include "test.hpp"

#include <exception>
#include <functional>
#include <string>

reason ending(auto operation, auto... classifier) {
    const backoff::testing::virtual_time time;
    // Not try_retry, which takes fewer classifiers.
    auto why = reason::circuit_open;
    const auto note = [&](const backoff::event& e) { why = e.reason.value_or(why); };
    const auto thrown = backoff::detail::catching([&] {
        static_cast<void>(backoff::retry({.retries = 1}, operation, classifier...,
                                         backoff::context{.on_event = note}));
    });
    CHECK_FALSE((thrown && why == reason::succeeded));
    return why;
}

template <class Result>
reason returning(const Result& result, auto... classifier) {
    return ending([&]() -> Result { return result; }, classifier...);
}

reason rethrowing(const std::exception_ptr& error, auto... classifier) {
    return ending(std::function{[&]() -> std::string { std::rethrow_exception(error); }},
                  classifier...);
}
reason throwing(const auto& error, auto... classifier) {
    return rethrowing(std::make_exception_ptr(error), classifier...);
}

/// What the last event says of a result.
template <class Result>
std::string words_for(const Result& result, auto... classifier) {
    std::string words;
    const auto note = [&](const backoff::event& e) { words = backoff::describe(e.error); };
    std::ignore = backoff::retry(
        {.retries = 0}, [&]() -> Result { return result; }, classifier...,
        backoff::context{.on_event = note});
    return words;
}
