// What a schedule does to a server when a whole fleet uses it. Writes CSV.

#include <backoff/backoff.hpp>

#include "fleet_command.hpp"
#include "herd_scenes.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

using namespace std::chrono_literals;

namespace {

constexpr const char* usage = R"(usage: herd contention|outage|load [OPTIONS]...
       herd fleet --help   compares budgets and breakers against a server that can be overloaded

Runs a fleet in simulated time, once for each OPTIONS, such as "jitter=full", and writes CSV.
Unless the options say otherwise, clients retry forever and the seed is 1.

  contention  100 clients each need one write to a versioned record; the mean of 100 runs.
              Gives the writes, and the time of the last success. min is 10ms and max 2s.
  outage      1,000 clients call as a server goes down for 10 s. Once back, it serves 100
              calls each 100 ms. Gives the calls, the most in any 100 ms, and the time from
              its return to the last success.
  load        The same outage, as the calls in each 100 ms.
)";

void print_contention(const backoff::options& o, std::mt19937_64& random) {
    constexpr int runs = 100;
    herd::totals sum;
    for (int run = 0; run < runs; ++run) {
        const auto one = herd::contend(o, 100, random);
        sum = {sum.calls + one.calls, sum.gave_up + one.gave_up,
               sum.last_success + one.last_success};
    }
    std::cout << std::round(sum.calls / runs) << ',' << std::round(sum.last_success.count() / runs)
              << ',' << sum.gave_up / runs << ',' << std::quoted(to_string(o)) << '\n';
}

void print_outage(const backoff::options& o, std::mt19937_64& random) {
    herd::load load;
    const auto sum = herd::ride_out(o, 1000, random, load);
    int peak = 0;
    int peak_after = 0;
    for (const auto& [start, calls] : load) {
        peak = std::max(peak, calls);
        if (start >= herd::outage_length) peak_after = std::max(peak_after, calls);
    }
    std::cout << sum.calls << ',' << peak << ',' << peak_after << ',';
    if (sum.last_success > 0s)
        std::cout << std::round((sum.last_success - herd::outage_length).count());
    std::cout << ',' << sum.gave_up << ',' << std::quoted(to_string(o)) << '\n';
}

void print_load(const backoff::options& o, std::mt19937_64& random) {
    herd::load load;
    herd::ride_out(o, 1000, random, load);
    for (const auto& [start, calls] : load) {
        std::cout << start.count() << ',' << calls << ',' << std::quoted(to_string(o)) << '\n';
    }
}

void play(const char* columns, auto print, const backoff::options& base,
          std::vector<std::string> texts) {
    if (texts.empty()) texts.emplace_back();
    std::vector<backoff::options> all;
    all.reserve(texts.size());
    for (const auto& text : texts) all.push_back(backoff::parse_options(text, base));

    std::cout << std::setprecision(12) << columns << ",options\n";
    for (const auto& o : all) {
        std::mt19937_64 random{o.seed.value_or(1)};
        print(o, random);
    }
}

}  // namespace

int main(int argc, char** argv) try {
    const std::string scene = argc > 1 ? argv[1] : "";
    const std::vector<std::string> texts(argv + std::min(argc, 2), argv + argc);
    if (std::count(argv, argv + argc, std::string{"--help"}) > 0 || scene == "-h") {
        std::cout << (scene == "fleet" ? fleet::usage : usage);
    } else if (scene == "fleet") {
        fleet::run_command(texts);
    } else if (scene == "contention") {
        play("calls,time_ms,gave_up", print_contention,
             {.retries = backoff::forever, .min = 10ms, .max = 2s}, texts);
    } else if (scene == "outage") {
        play("calls,peak,peak_once_back,recovery_ms,gave_up", print_outage,
             {.retries = backoff::forever}, texts);
    } else if (scene == "load") {
        play("time_ms,calls", print_load, {.retries = backoff::forever}, texts);
    } else {
        std::cerr << usage;
        return 2;
    }
} catch (const std::invalid_argument& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
