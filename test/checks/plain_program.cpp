// Uses the library with neither exceptions nor stop tokens. Given an argument, it passes bad
// options.

#include <backoff/backoff.hpp>

using namespace std::chrono_literals;

int main(int argc, char** /*argv*/) {
    auto o = backoff::parse_options("retries=2, min=1ms, jitter=50%");
    if (argc > 1) o = {.retries = -1, .min = 30s};

    int calls = 0;
    for (auto [attempt, duration, sleep] : backoff::generate_backoff(o)) {
        ++calls;
        sleep();
    }
    for (const auto step : backoff::generate_backoff(o, {.timeout = 1h})) {
        ++calls;
        step.sleep();
    }
    const auto error = backoff::retry(o, [&] {
        ++calls;
        return std::make_error_code(std::errc::timed_out);
    });
    const auto text = backoff::retry(o, [&] { return to_string(o); }, {.timeout = 1h});
    return calls == 9 && error && !text.empty() && backoff::pacer{o}.sleep() ? 0 : 1;
}
