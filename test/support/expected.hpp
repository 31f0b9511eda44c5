#pragma once

#include <optional>

/// The least that counts as expected-like.
template <class Error>
struct expected {
    std::optional<Error> failure = std::nullopt;

    [[nodiscard]] bool has_value() const { return !failure; }
    [[nodiscard]] const Error& error() const { return *failure; }
    explicit operator bool() const { return has_value(); }
};
