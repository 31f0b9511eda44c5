#pragma once

#include <backoff/base/exceptions.hpp>
#include <backoff/run/printing.hpp>

#include <cstdint>
#include <cstdio>
#include <exception>
#include <mutex>
#include <string>
#include <utility>

namespace backoff::detail BACKOFF_MODE {

/// Runs `on_failure` and `on_event` one at a time. What they throw must not cost an item, so it is
/// kept for `drain()`.
class callbacks {
public:
    ~callbacks() {
        if (unreported_ == 0) return;
        std::string words;
        detail::catching([&] { words = one_line(describe(first_)); });  // Memory may be short.
        // NOLINTNEXTLINE(modernize-use-std-print): it adds about 100 kB to a program.
        std::fprintf(stderr,
                     "backoff: a retry_queue's callbacks threw %lu time(s) since the last drain(), "
                     "first: %s\n",
                     static_cast<unsigned long>(unreported_), words.c_str());
    }

    void run(auto callback) {
        const std::scoped_lock one_at_a_time{running_};
        const auto error = detail::catching(callback);
        if (!error) return;
        const std::scoped_lock lock{mutex_};
        ++errors_;
        if (unreported_++ == 0) first_ = error;
    }

    /// The first exception since the last call.
    std::exception_ptr take_error() {
        const std::scoped_lock lock{mutex_};
        unreported_ = 0;
        return std::exchange(first_, nullptr);
    }

    [[nodiscard]] std::uint64_t errors() const {
        const std::scoped_lock lock{mutex_};
        return errors_;
    }

private:
    std::mutex running_;
    mutable std::mutex mutex_;
    std::exception_ptr first_;
    std::uint64_t errors_ = 0;
    std::uint64_t unreported_ = 0;
};

}  // namespace backoff::detail
