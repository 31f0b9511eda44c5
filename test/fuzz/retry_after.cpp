// Any header is no hint, or a wait that is not negative.

#include <backoff/http.hpp>

#include <chrono>
#include <cstddef>
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    using time_point = std::chrono::system_clock::time_point;
    for (const auto now : {time_point{}, time_point::min(), time_point::max()}) {
        const auto hint = backoff::http::retry_after({data, size}, now);
        if (hint && (hint->count() < 0 || size > 256)) std::abort();
    }
    if (backoff::http::date({data, size}) && size > 256) std::abort();
    return 0;
}
