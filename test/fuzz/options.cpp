// Any text is refused with invalid_options, or gives valid options that read back equal.

#include <backoff/text.hpp>
#include <backoff/validate.hpp>

#include <cstddef>
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    backoff::options o;
    try {
        o = backoff::parse_options({data, size});
    } catch (const backoff::invalid_options&) {
        return 0;
    }
    if (!backoff::validate(o).empty() || backoff::parse_options(to_string(o)) != o) std::abort();
    return 0;
}
