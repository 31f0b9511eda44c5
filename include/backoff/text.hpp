#pragma once

// Options as text, for environment variables, flags and small files.

#include <backoff/base/toolchain.hpp>

#include <backoff/schedule/checks.hpp>
#include <backoff/schedule/options.hpp>
#include <backoff/schedule/presets.hpp>
#include <backoff/text/pairs.hpp>
#include <backoff/text/values.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <iosfwd>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace backoff::detail BACKOFF_MODE {

inline constexpr std::size_t longest_options_text = 4096;

inline void require_readable(std::string_view text) {
    if (text.size() > longest_options_text) {
        reject("text (", text.size(), " bytes) must be at most ", longest_options_text, " bytes");
    }
    if (text.find('\0') != std::string_view::npos) {
        reject("text has a zero byte: it must be UTF-8, not UTF-16");
    }
}

/// Adds what is wrong with a value, if anything is. `wrong` is what reading it gave.
inline void check_value(std::string_view name, std::string_view value, complaint wrong,
                        problem_list& problems) {
    if (value.empty()) {
        problems.add(excerpt(name), " has no value");
    } else if (value.find(',') != std::string_view::npos) {
        problems.add(excerpt(name), " (", excerpt(value),
                     ") has a comma: write decimals with a point, and thousands with no separator");
    } else if (!wrong.empty()) {
        problems.add(excerpt(name), " (", excerpt(value), ") ", wrong);
    }
}

inline complaint read_preset(std::string_view text, options& o) {
    const std::string name = bare_name(text);
    for (const auto& [known, preset] : {std::pair{"http", presets::http},
                                        {"database", presets::database},
                                        {"lockcontention", presets::lock_contention},
                                        {"conservative", presets::conservative},
                                        {"reconnect", presets::reconnect},
                                        {"background", presets::background},
                                        {"queue", presets::queue}}) {
        if (name != known) continue;
        o = preset;
        return {};
    }
    return "must be http, database, lock_contention, conservative, reconnect, background or queue";
}

/// Empty if `name` is not a key.
inline std::optional<complaint> read_field(std::string_view name, std::string_view text,
                                           options& o) {
    if (name == "preset") return read_preset(text, o);
    if (name == "retries") return read(text, o.retries);
    if (name == "min") return read(text, o.min);
    if (name == "max") return read(text, o.max);
    if (name == "factor") return read(text, o.factor);
    if (name == "increment") return read(text, o.increment);
    if (name == "jitter") return read(text, o.jitter);
    if (name == "fastfirst") return read(text, o.fast_first);
    if (name == "seed") return read(text, o.seed);
    return std::nullopt;
}

/// What to write in place of a key that is not known.
inline std::string advice_for(const std::string& name) {
    for (const std::string_view key : keys) {
        if (name.ends_with(bare_name(key)))
            return join("is not known: write ", key, ", with no prefix");
    }
    if (name.ends_with("attempts") || name.ends_with("tries"))
        return "is not known: write retries, which is one fewer, so 4 attempts are retries=3";
    return "must be preset, retries, min, max, factor, increment, jitter, fast_first or seed";
}

inline void refuse_key(std::string_view key, problem_list& problems) {
    problems.add("key (", excerpt(key), ") ", advice_for(bare_name(key)));
}

/// An INI header or a parent key: a name with no value that is not one of the keys.
inline bool is_section(const text_pair& pair) {
    options unused;
    return pair.value.empty() && !read_field(bare_name(pair.key), "", unused);
}

/// Takes off the one section that may come first. `name=` is a section only if it has something in
/// it, or braces. By itself it is a key that lacks its value.
inline void remove_section(std::vector<text_pair>& pairs, std::string_view text,
                           problem_list& problems) {
    if (pairs.empty() || !is_section(pairs.front())) return;
    const bool is_alone = pairs.size() == 1 && text.find('{') == std::string_view::npos;
    if (is_alone && pairs.front().sign == '=') refuse_key(pairs.front().key, problems);
    pairs.erase(pairs.begin());
}

inline void apply(const text_pair& pair, options& o, problem_list& problems) {
    const auto& [key, value, sign] = pair;
    const auto wrong = read_field(bare_name(key), value, o);
    if (is_section(pair)) {
        problems.add("section (", excerpt(key), ") must be the only one, and come before the keys");
    } else if (!wrong) {
        refuse_key(key, problems);
    } else {
        check_value(key, value, *wrong, problems);
    }
}

}  // namespace backoff::detail

namespace backoff BACKOFF_MODE {

/// Lays text such as "retries=5, min=100ms, max=10s, jitter=full" over `base`.
/// Throws `invalid_options`, which names every key that is wrong.
[[nodiscard]] inline options parse_options(std::string_view text, options base = {}) {
    detail::require_readable(text);
    detail::problem_list problems;
    auto pairs = detail::split_pairs(text, problems);
    detail::remove_section(pairs, text, problems);
    // The preset goes first, wherever it stands.
    const auto preset = std::ranges::find_if(
        pairs, [](const auto& pair) { return detail::bare_name(pair.key) == "preset"; });
    if (preset != pairs.end()) std::rotate(pairs.begin(), preset, preset + 1);

    std::set<std::string> given;
    for (const auto& pair : pairs) {
        if (given.insert(detail::bare_name(pair.key)).second) {
            detail::apply(pair, base, problems);
        } else {
            problems.add("key (", detail::excerpt(pair.key), ") must be given only once");
        }
    }
    problems.raise_if_any();

    // The growth that the text chooses replaces the base's.
    if (given.contains("increment") && base.increment && !given.contains("factor"))
        base.factor.reset();
    if (given.contains("factor") && base.factor && !given.contains("increment"))
        base.increment.reset();
    detail::require_valid(base);
    return base;
}

/// Reads one duration, such as "30s" or "1m 30s", as `parse_options` does. Throws
/// `invalid_options`.
[[nodiscard]] inline std::chrono::nanoseconds parse_duration(std::string_view text) {
    detail::require_readable(text);
    const std::string plain = detail::plain_text(text);
    const std::string_view value = detail::trim(plain);
    any_duration duration;
    detail::problem_list problems;
    detail::check_value("duration", value, detail::read(value, duration), problems);
    problems.raise_if_any();
    return duration;
}

/// Text that `parse_options` reads back equal, in any locale and in every later release.
[[nodiscard]] inline std::string to_string(const options& o) {
    std::string text =
        detail::join("retries=", o.retries == unlimited ? "forever" : detail::to_text(o.retries),
                     ", min=", o.min, ", max=", o.max);
    if (o.factor) text += detail::join(", factor=", *o.factor);
    if (o.increment) text += detail::join(", increment=", *o.increment);
    text += detail::join(", jitter=", o.jitter);
    if (o.fast_first) text += ", fast_first=true";
    if (o.seed) text += detail::join(", seed=", *o.seed);
    return text;
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const options& o) {
    return out << to_string(o);
}

}  // namespace backoff
