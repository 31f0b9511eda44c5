#pragma once

// The server that `herd fleet` simulates, and what goes wrong with it.

#include <backoff/retry_state.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <optional>
#include <utility>

namespace fleet {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

inline constexpr std::chrono::duration<double> one_second{1};

enum class fault : unsigned char {
    stall,    ///< The workers start nothing.
    refusal,  ///< Every request fails in 1 ms.
    slow,     ///< 30% of the workers are left.
    half,     ///< Half of them are.
    errors,   ///< 20% of served requests fail, all through the run.
    shard,    ///< One of four shards refuses.
    lone,     ///< A short refusal meets each client's first and only call.
    sparse,   ///< The same, but each client makes about one call a second, at random.
};

constexpr nanoseconds usual_length(fault kind) {
    if (kind == fault::lone || kind == fault::sparse) return 2s;
    return kind == fault::half || kind == fault::shard ? 60s : 10s;
}

// Not written in `scene` itself, where it crashes GCC 16.2 on a braced list of scenes.
inline constexpr double default_reserve = backoff::budget_options{}.reserve;

struct scene {
    fleet::fault fault = fleet::fault::stall;
    nanoseconds fault_length = usual_length(fault);
    nanoseconds healthy_for = 120s;
    std::size_t clients = 100;
    std::size_t workers = 40;
    nanoseconds service = 40ms;  ///< The mean time to serve a request.
    double load = 0.7;           ///< New calls, as a share of what the server can do.
    nanoseconds attempt_timeout = 1s;
    backoff::options schedule = backoff::presets::http;
    double reserve = default_reserve;
    std::size_t runs = 5;

    /// Each client is a small service of its own, which starts as the fault does.
    [[nodiscard]] bool has_few_calls() const {
        return fault == fault::lone || fault == fault::sparse;
    }
    [[nodiscard]] double calls_per_second() const {
        return load * static_cast<double>(workers) * (one_second / service);
    }
    [[nodiscard]] nanoseconds scored_for() const {
        return has_few_calls() ? fault_length : std::max<nanoseconds>(60s, fault_length);
    }
    [[nodiscard]] nanoseconds end() const { return healthy_for + scored_for() + 120s; }
    [[nodiscard]] std::size_t shards() const { return fault == fault::shard ? 4 : 1; }
    [[nodiscard]] double error_rate() const { return fault == fault::errors ? 0.2 : 0; }

    [[nodiscard]] bool is_at_fault(std::size_t shard, nanoseconds now) const {
        return fault != fault::errors && shard == 0 && now >= healthy_for &&
               now < healthy_for + fault_length;
    }
    [[nodiscard]] bool refuses(std::size_t shard, nanoseconds now) const {
        return (fault == fault::refusal || fault == fault::shard || has_few_calls()) &&
               is_at_fault(shard, now);
    }
    /// In each shard.
    [[nodiscard]] std::size_t working(nanoseconds now) const {
        const bool is_whole = !is_at_fault(0, now);
        if (is_whole || refuses(0, now)) return workers / shards();
        if (fault == fault::stall) return 0;
        return fault == fault::slow ? workers * 3 / 10 : workers / 2;
    }
};

/// Workers behind a queue that holds 4 s of work. They serve a request even if its client has gone.
template <class Request>
class shard {
public:
    explicit shard(const scene& setting)
        : per_request_{setting.service /
                       static_cast<nanoseconds::rep>(setting.workers / setting.shards())} {}

    [[nodiscard]] nanoseconds backlog() const {
        return per_request_ * static_cast<nanoseconds::rep>(queue_.size());
    }

    /// False if the queue is full.
    bool take(const Request& request) {
        if (backlog() >= 4s) return false;
        queue_.push_back(request);
        return true;
    }

    /// The request that a free worker starts, if there are both.
    std::optional<Request> start(std::size_t working) {
        if (busy_ >= working || queue_.empty()) return std::nullopt;
        ++busy_;
        std::optional<Request> first = std::move(queue_.front());
        queue_.pop_front();
        return first;
    }
    void finish() { --busy_; }

private:
    nanoseconds per_request_;
    std::deque<Request> queue_;
    std::size_t busy_ = 0;
};

}  // namespace fleet
