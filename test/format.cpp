// Built with spdlog, with fmt alone, and for std::format.

#include <backoff/format.hpp>

#include "support/test.hpp"

#if defined(WITH_SPDLOG)
#include <fmt/ranges.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>
namespace library = fmt;
#elif defined(WITH_FMT)
#include <fmt/ranges.h>
namespace library = fmt;
#else
namespace library = std;
#endif

#include <memory>
#include <sstream>
#include <stdexcept>

TEST_CASE("reasons, options, durations, steps and events format") {
    const backoff::options o{.min = 1'234'567us};
    CHECK(library::format("[{:>10}]", reason::timed_out) == "[ timed_out]");
    CHECK(library::format("{}", o) == "retries=7, min=1234567us, max=10s, jitter=0");
    CHECK(library::format("{} {} {}", o.min, o.max, backoff::event{}.delay) == "1234567us 10s 0ns");
    CHECK(library::format("{}", backoff::generate_backoff(o).front()) == "attempt 0: 1234567us");
    CHECK(library::format("{}", *backoff::generate_backoff(o, {}).begin()) ==
          "attempt 0: 1234567us");
    CHECK(library::format("{}", backoff::event{3, 5s}) == "attempt 3 failed, retrying in 5s");
}

#if defined(WITH_SPDLOG)
TEST_CASE("spdlog logs a retry on one line, and braces in the error stay text") {
    std::ostringstream out;
    spdlog::logger log{"test", std::make_shared<spdlog::sinks::ostream_sink_st>(out)};
    log.set_pattern("%v");
    log.warn("{}",
             backoff::event{0, 112'345us, 0s,
                            std::make_exception_ptr(std::runtime_error{"bad {} {0}\nreply"})});
    CHECK(out.str() == "attempt 0 failed, retrying in 112ms: bad {} {0} reply\n");
}
#endif
