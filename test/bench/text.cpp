// Reading and writing text, at the usual size and at the limit.

#include <backoff/backoff.hpp>

#include "bench.hpp"

#include <string>

namespace {

std::string repeated(const std::string& part, std::size_t times) {
    std::string all;
    while (times-- > 0) all += part;
    return all;
}

const std::string seconds = "30";
const std::string date = "Sun, 06 Nov 1994 08:49:37 GMT";
const std::string many_values = repeated("120, ", 50) + "30";
const std::string one_line = "retries=5, min=100ms, max=10s, jitter=full";
const std::string long_file = repeated("# A line of comment, as a file has.\n", 110) + one_line;

auto header_seconds() { return backoff::http::retry_after(seconds); }
auto header_date() { return backoff::http::retry_after(date); }
auto header_long() { return backoff::http::retry_after(many_values); }
auto parse_line() { return backoff::parse_options(one_line); }
auto parse_file() { return backoff::parse_options(long_file); }
auto write_options() { return to_string(backoff::presets::http); }

}  // namespace

BENCH_CASE(header_seconds);
BENCH_CASE(header_date);
BENCH_CASE(header_long);
BENCH_CASE(parse_line);
BENCH_CASE(parse_file);
BENCH_CASE(write_options);
