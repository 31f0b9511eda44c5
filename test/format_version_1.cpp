// Users store options text and seeds, so both must mean the same on every platform and in every
// release. text.cpp and jitter.cpp pin readable cases; this pins a digest of many more.

#include <backoff/delays.hpp>
#include <backoff/text.hpp>

#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>

namespace format_version_1_tests {

namespace {

/// Each statement draws once, because compilers evaluate operands in different orders.
std::string generate_options_text(std::mt19937_64& engine) {
    const auto draw_number = [&](std::uint64_t limit) { return std::to_string(engine() % limit); };
    const auto draw_choice = [&](const std::array<std::string, 3>& choices) {
        return choices[static_cast<std::size_t>(engine() % choices.size())];
    };
    const std::string fraction = "0." + draw_number(1'000'000'000'000'000);

    std::string text = "retries=20, min=1" + draw_number(1000);
    text += draw_choice({"ns", "us", "ms"});
    text += ", max=2" + draw_number(100);
    text += draw_choice({"s", ".5m", "h"});
    text += ", seed=" + draw_number(UINT64_MAX);
    if (engine() % 8 == 0) return text + ", jitter=decorrelated";

    const std::string growth = draw_number(1'000'000'000);
    text += draw_choice({"", ", factor=1." + growth, ", increment=" + growth + "ns"});
    const std::string named_jitter = draw_choice({"0", "full", "equal"});
    return text + ", jitter=" + draw_choice({named_jitter, fraction, "additive(" + fraction + ")"});
}

}  // namespace

TEST_CASE("2,000 options texts give the text and the delays of format version 1") {
    std::mt19937_64 engine{1};
    std::uint64_t digest = 0;
    const auto add_to_digest = [&](const std::string& text) {
        for (const char byte : text) {
            digest = (digest ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
        }
    };
    for (int index = 0; index < 2000; ++index) {
        const backoff::options parsed = backoff::parse_options(generate_options_text(engine));
        add_to_digest(to_string(parsed));
        for (const auto delay : backoff::delays(parsed)) {
            add_to_digest(std::to_string(delay.count()));
        }
    }
    // Computed with the headers of commit 4ea08b7, built by g++ 12. Never change it.
    CHECK(digest == 9399642222649688579U);
}

}  // namespace format_version_1_tests
