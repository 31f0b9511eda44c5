#pragma once

#include <chrono>
#include <iostream>
#include <string_view>

namespace bench {

/// Each timed ratio is the median of this many pairs, whose two sides alternate.
inline constexpr int rounds = 9;

double milliseconds(auto work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>{std::chrono::steady_clock::now() - start}
        .count();
}

/// One sample, as the "name value" line that scripts/bench reads.
inline void print(std::string_view name, double sample) {
    std::cout << name << ' ' << sample << '\n';
}

}  // namespace bench
