#pragma once

// Values as text, the same in every locale. Messages and the text form of options share it.

#include <backoff/base/duration.hpp>

#include <array>
#include <charconv>
#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace backoff::detail {

struct unit {
    const char* symbol;
    nanoseconds length;
    const char* names;  // What people also write, in the singular, each between spaces.
};

/// Days are read, but the text form has always written them as hours.
inline constexpr unit one_day{"d", std::chrono::days{1}, " day "};
inline constexpr std::array<unit, 6> units{
    {{"h", std::chrono::hours{1}, " hr hour "},
     {"m", std::chrono::minutes{1}, " min minute "},
     {"s", std::chrono::seconds{1}, " sec second "},
     {"ms", std::chrono::milliseconds{1}, " msec milli millisecond "},
     {"us", std::chrono::microseconds{1}, " usec microsecond "},
     {"ns", nanoseconds{1}, " nsec nanosecond "}}};

inline std::string to_text(std::string_view words) { return std::string{words}; }

template <class Number>
    requires std::is_arithmetic_v<Number>
BACKOFF_COLD std::string to_text(Number value) {
    if constexpr (std::signed_integral<Number> && !std::same_as<Number, nanoseconds::rep>) {
        return to_text(nanoseconds::rep{value});  // So that a program has one copy of the code.
    } else {
        std::array<char, 32> digits{};
        char* const first = digits.data();
        return {first, std::to_chars(first, first + digits.size(), value).ptr};
    }
}

BACKOFF_COLD std::string to_text(nanoseconds value);

/// Refers to anything that has a `to_text`. It hides the type, or each message would have code of
/// its own.
class text_part {
public:
    text_part(const char* words) : value_{words} {}
    template <class T>
        requires(!std::convertible_to<const T&, const char*>)
    text_part(const T& value) : value_{&value}, write_{write<T>} {}

    [[nodiscard]] std::string text() const {
        return write_ != nullptr ? write_(value_) : static_cast<const char*>(value_);
    }

private:
    template <class T>
    BACKOFF_COLD static std::string write(const void* value) {
        return to_text(*static_cast<const T*>(value));
    }

    const void* value_;
    std::string (*write_)(const void*) = nullptr;
};

BACKOFF_COLD std::string join_parts(std::initializer_list<text_part> parts) {
    std::string joined;
    for (const text_part& part : parts) joined += part.text();
    return joined;
}

template <class... Parts>
BACKOFF_INLINE std::string join(const Parts&... parts) {
    return join_parts({parts...});
}

/// In the largest unit that keeps it whole, so that it reads back exactly.
BACKOFF_COLD std::string to_text(nanoseconds value) {
    if (value == not_a_number) return "nan";
    for (const auto& [symbol, length, names] : units) {
        if (value / length != 0 && value % length == nanoseconds{}) {
            return join(value / length, symbol);
        }
    }
    return "0s";
}

/// Text from a server or a file must not start a line or steer a terminal.
inline std::string one_line(std::string_view words) {
    words = words.substr(0, words.find_last_not_of(" \r\n") + 1);
    std::string line;
    while (!words.empty()) {
        const auto byte = [&](std::size_t i) {
            return i < words.size() ? static_cast<unsigned char>(words[i]) : 0U;
        };
        // UTF-8 has controls too, and two more line ends.
        std::size_t control_size = byte(0) < 0x20 || byte(0) == 0x7f ? 1 : 0;
        if (byte(0) == 0xc2 && byte(1) >> 5 == 4) control_size = 2;
        if (byte(0) == 0xe2 && byte(1) == 0x80 && byte(2) >> 1 == 0x54) control_size = 3;
        line += control_size == 0 ? words[0] : ' ';
        words.remove_prefix(control_size == 0 ? 1 : control_size);
    }
    return line;
}

/// For people: 112ms, 1.25s, 2m5s, 1h30m.
inline std::string rounded_text(nanoseconds value) {
    const nanoseconds wait = to_wait(value);
    const auto count_of = [&](nanoseconds step) { return saturating_add(wait, step / 2) / step; };
    if (wait >= std::chrono::milliseconds{59'950}) {
        const bool has_hours = count_of(units[2].length) >= 3600;
        const auto& [larger, smaller] =
            has_hours ? std::array{units[0], units[1]} : std::array{units[1], units[2]};
        const auto count = count_of(smaller.length);
        return join(count / 60, larger.symbol,
                    count % 60 == 0 ? "" : join(count % 60, smaller.symbol));
    }
    nanoseconds last_digit{1};
    while (wait / last_digit >= 1000) last_digit *= 10;
    const nanoseconds rounded = count_of(last_digit) * last_digit;
    for (const auto& [symbol, length, names] : units) {
        if (rounded >= length)
            return join(std::chrono::duration<double, std::nano>{rounded} / length, symbol);
    }
    return "0s";
}

}  // namespace backoff::detail
