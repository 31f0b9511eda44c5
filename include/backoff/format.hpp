#pragma once

// Lets std::format, fmt and spdlog print reasons, options, durations, steps and events.

#include <backoff/base/toolchain.hpp>

#include <backoff/live.hpp>
#include <backoff/text.hpp>

#include <concepts>
#include <format>
#include <string_view>

// A spdlog that brings its own fmt must not meet another version of it.
#if defined(BACKOFF_NO_FMT)
// The program uses only std::format, whatever else is installed.
#elif !defined(FMT_VERSION) && __has_include(<spdlog/fmt/bundled/chrono.h>)
#include <spdlog/fmt/fmt.h>
// That has chosen the fmt, and this adds durations to it.
#include <spdlog/fmt/chrono.h>
#elif defined(SPDLOG_VERSION) && __has_include(<spdlog/fmt/chrono.h>)
#include <spdlog/fmt/chrono.h>
#elif __has_include(<fmt/chrono.h>)
#include <fmt/chrono.h>
#endif

namespace backoff::detail BACKOFF_MODE {

/// Prints a T's text through the library's `Formatter` of a string, so that `{:>20}` works.
template <class T, class Formatter>
struct text_formatter : Formatter {
    auto format(const T& value, auto& out) const {
        if constexpr (std::same_as<T, any_duration>) {
            return Formatter::format(to_text(value), out);
        } else {
            return Formatter::format(to_string(value), out);
        }
    }
};

}  // namespace backoff::detail

// Whole specialisations, since fmt and std have partial ones for what a step is too: a tuple.
#define BACKOFF_FORMATTER(library, type) \
    template <>                          \
    struct library::formatter<type>      \
        : backoff::detail::text_formatter<type, library::formatter<library::string_view>> {}
#define BACKOFF_FORMATTERS(library)                    \
    BACKOFF_FORMATTER(library, backoff::reason);       \
    BACKOFF_FORMATTER(library, backoff::options);      \
    BACKOFF_FORMATTER(library, backoff::any_duration); \
    BACKOFF_FORMATTER(library, backoff::step);         \
    BACKOFF_FORMATTER(library, backoff::live_step);    \
    BACKOFF_FORMATTER(library, backoff::event)

BACKOFF_FORMATTERS(std);
#if defined(FMT_VERSION)
BACKOFF_FORMATTERS(fmt);
#endif

#undef BACKOFF_FORMATTERS
#undef BACKOFF_FORMATTER
