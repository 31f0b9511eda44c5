// Shows a schedule: each attempt's wait, when it can start, and the worst total.

#include <backoff/backoff.hpp>

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>

using namespace std::chrono_literals;
using seconds = std::chrono::duration<double>;

namespace {

constexpr const char* usage = R"(usage: schedule [OPTIONS]

Shows the wait before each attempt, and when each can start if attempts take no time.
OPTIONS is text such as "min=100ms, max=10s, jitter=full" or "preset=http, retries=3".
Keys: preset, retries, min, max, factor, increment, jitter, fast_first, seed.
)";

constexpr int most_rows = 30;
constexpr int bar_width = 32;

std::string show(seconds time) {
    std::ostringstream out;
    const auto in = [&](seconds unit, const char* name) {
        out << std::setprecision(time < 10'000 * unit ? 4 : 10) << time / unit << name;
        return out.str();
    };
    if (time >= 2h) return in(1h, "h");
    if (time >= 1s || time == 0s) return in(1s, "s");
    return time >= 1ms ? in(1ms, "ms") : in(1us, "us");
}

std::string show(seconds low, seconds high) {
    return low == high ? show(low) : show(low) + " - " + show(high);
}

void print(const backoff::options& o) {
    const int rows = std::min(o.retries, most_rows);
    seconds full_width{};
    for (int n = 1; n <= rows; ++n) full_width += backoff::window_after(o, n)->high;
    const auto column = [&](seconds time) {
        return static_cast<std::size_t>(time > 0s ? time / full_width * (bar_width - 1) : 0);
    };

    std::cout << o << "\n\n"
              << std::left << std::setw(9) << "attempt" << std::setw(20) << "waits before it"
              << std::setw(20) << "starts at" << "0s to " << show(full_width) << '\n';
    seconds earliest{};
    seconds latest{};
    for (int attempt = 0; attempt <= rows; ++attempt) {
        const auto [low, high] =
            attempt == 0 ? backoff::window{} : *backoff::window_after(o, attempt);
        earliest += low;
        latest += high;
        std::string bar(bar_width, '.');
        for (auto i = column(earliest); i <= column(latest); ++i) bar[i] = '#';
        std::cout << std::setw(9) << attempt << std::setw(19)
                  << (attempt == 0 ? "" : show(low, high)) << ' ' << std::setw(19)
                  << show(earliest, latest) << ' ' << bar << '\n';
    }

    if (o.retries == backoff::forever) {
        std::cout << "and so on, forever\n";
        return;
    }
    if (rows < o.retries) std::cout << "and " << o.retries - rows << " more\n";
    const auto total = backoff::max_total_wait(o);
    std::cout << "\nworst total wait: "
              << (total == std::chrono::nanoseconds::max() ? "292 years or more" : show(total))
              << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
    std::string text;
    for (int i = 1; i < argc; ++i) text.append(argv[i]).append(" ");
    if (text == "--help " || text == "-h ") {
        std::cout << usage;
    } else {
        print(backoff::parse_options(text));
    }
} catch (const backoff::invalid_options& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
