#pragma once

// What HTTP says about retrying.

#include <backoff/base/toolchain.hpp>

#include <backoff/text/values.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <ctime>
#include <iomanip>
#include <optional>
#include <string>
#include <string_view>

namespace backoff {
namespace detail {

/// Any of the three forms of RFC 9110, section 5.6.7.
inline std::optional<std::chrono::sys_seconds> http_date(
    std::string_view text, std::chrono::system_clock::time_point now) {
    namespace chrono = std::chrono;
    const auto this_year =
        chrono::year_month_day{
            chrono::floor<chrono::days>(chrono::time_point_cast<chrono::seconds>(now))}
            .year();
    // Go's servers, among others, call GMT by these names.
    std::string date{text};
    for (const std::string_view zone : {" utc", " +0000"}) {
        if (lower_case(text).ends_with(zone))
            date = join(text.substr(0, text.size() - zone.size()), " GMT");
    }
    std::tm t{};
    const auto is = [&](const char* form) { return scan(date, std::get_time(&t, form)); };
    if (is("%a, %d-%b-%y %H:%M:%S GMT")) {
        // Two digits mean the latest such year that is at most 50 ahead.
        const int latest = static_cast<int>(this_year) + 50 - 1900;
        t.tm_year = latest - (latest - t.tm_year + 1000) % 100;
    } else if (!is("%a, %d %b %Y %H:%M:%S GMT") && !is("%a %b %d %H:%M:%S %Y")) {
        return std::nullopt;
    }
    const auto day = chrono::year{t.tm_year + 1900} / (t.tm_mon + 1) / t.tm_mday;
    if (!day.ok()) return std::nullopt;
    return chrono::sys_days{day} + chrono::seconds{t.tm_hour * 3600 + t.tm_min * 60 + t.tm_sec};
}

/// Longer header values are not read.
inline constexpr std::size_t longest_header = 256;

/// A number of seconds, whole or not. Nearly all are whole, and those need no stream.
inline std::optional<nanoseconds> read_seconds(std::string_view text) {
    if (text.find_first_not_of("0123456789.") != std::string_view::npos) return std::nullopt;
    if (std::int64_t whole = 0; read_whole(text, whole))
        return saturate(std::chrono::seconds{whole});
    double seconds = 0;
    if (!scan(text, seconds)) return std::nullopt;
    return saturate(std::chrono::duration<double>{seconds});
}

/// One number of seconds, Unix time, date or duration with its unit.
inline std::optional<nanoseconds> one_retry_after(std::string_view value,
                                                  std::chrono::system_clock::time_point now) {
    value = trim(value);
    // In microseconds, since nanoseconds end in the year 2262.
    const auto present = std::chrono::time_point_cast<std::chrono::microseconds>(now);
    if (const auto seconds = read_seconds(value)) {
        const auto as_time = std::chrono::duration_cast<std::chrono::microseconds>(*seconds) -
                             present.time_since_epoch();
        // A device that has not set its clock is in 1970, and there 30 is still 30 s.
        const bool is_time =
            *seconds > std::chrono::years{1} && std::chrono::abs(as_time) <= std::chrono::days{1};
        return is_time ? to_wait(as_time) : *seconds;
    }
    if (is_digit_at(value, 0)) {
        any_duration wait;
        const complaint wrong = read(lower_case(value), wait);
        if (wrong.empty()) return wait;
        if (wrong == too_long) return longest;
    }
    const auto date = http_date(value, now);
    if (!date) return std::nullopt;
    return to_wait(*date - present);
}

}  // namespace detail

namespace http {

/// A status that may well be different next time.
[[nodiscard]] constexpr bool is_transient(long status) {
    return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504) ||
           (status >= 520 && status <= 524) || status == 529;
}

/// The time in a `Date` header. As the `now` of `retry_after`, it keeps a wrong local clock from
/// changing the wait.
[[nodiscard]] inline std::optional<std::chrono::system_clock::time_point> date(
    std::string_view value) {
    using clock = std::chrono::system_clock;
    if (value.size() > detail::longest_header) return std::nullopt;
    const auto sent = detail::http_date(detail::trim(value), clock::now());
    const auto limit = std::chrono::duration_cast<std::chrono::seconds>((clock::duration::max)());
    if (!sent || std::chrono::abs(sent->time_since_epoch()) >= limit) return std::nullopt;
    return *sent;
}

/// The wait that a `Retry-After` value asks for, in seconds, as a date or as a Unix time. A past
/// date gives zero, a huge number saturates, and of a value that was sent twice the larger counts.
/// Anything else, or more than 256 bytes, is no hint. An empty `now` is the local time.
[[nodiscard]] inline std::optional<std::chrono::nanoseconds> retry_after(
    std::string_view value,
    std::optional<std::chrono::system_clock::time_point> now = std::nullopt) {
    if (value.size() > detail::longest_header) return std::nullopt;
    if (!now) now = std::chrono::system_clock::now();
    std::optional<std::chrono::nanoseconds> largest;
    // A date has a comma of its own, so a value ends at the first comma before which it is whole.
    for (std::size_t start = 0, end = 0; end < value.size(); ++end) {
        end = (std::min)(value.find(',', end), value.size());
        const auto wait = detail::one_retry_after(value.substr(start, end - start), *now);
        if (!wait) continue;
        if (!largest || *wait > *largest) largest = wait;
        if (end == value.size()) return largest;
        start = end + 1;
    }
    return std::nullopt;
}

}  // namespace http
}  // namespace backoff
