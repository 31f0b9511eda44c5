#pragma once

#include <charconv>
#include <string>

/// The number that is all of `text`, or else 0. So "10m" is not taken for 10.
inline int whole_number(const std::string& text) {
    const char* const end = text.data() + text.size();
    int number = 0;
    return std::from_chars(text.data(), end, number).ptr == end ? number : 0;
}
