#pragma once

// A fleet of clients on the library's real delays, in simulated time.

#include <backoff/backoff.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <queue>
#include <random>
#include <utility>
#include <vector>

namespace herd {

using milliseconds = std::chrono::duration<double, std::milli>;

struct totals {
    double calls = 0;
    double gave_up = 0;
    milliseconds last_success{};
};

/// Clients with a schedule each, and the time at which each next acts.
class fleet {
public:
    fleet(backoff::options o, std::size_t size, std::mt19937_64& random) : retries_{o.retries} {
        for (std::size_t client = 0; client < size; ++client) {
            o.seed = random();
            clients_.push_back({backoff::pacer{o}});
        }
    }

    void wake(std::size_t client, milliseconds at) { agenda_.emplace(at, client); }

    /// Wakes the client after its next delay, unless it has no retries left.
    void back_off(std::size_t client, milliseconds from) {
        auto& [waits, failures] = clients_[client];
        if (failures++ < retries_) {
            wake(client, from + waits.next());
        } else {
            ++sum.gave_up;
        }
    }

    /// Calls `act(client, now)` in order of time, until nobody is left.
    void run(auto act) {
        while (!agenda_.empty()) {
            const auto [now, client] = agenda_.top();
            agenda_.pop();
            act(client, now);
        }
    }

    totals sum;

private:
    struct member {
        backoff::pacer waits;
        int failures = 0;
    };
    using entry = std::pair<milliseconds, std::size_t>;

    int retries_;
    std::vector<member> clients_;
    std::priority_queue<entry, std::vector<entry>, std::greater<>> agenda_;
};

/// Each client needs one write to a versioned record. An attempt is four messages (read, reply,
/// write, reply) of |normal(10, 2)| ms, and a write succeeds if it carries the current version.
inline totals contend(const backoff::options& o, std::size_t clients, std::mt19937_64& random) {
    std::normal_distribution<double> normal{10, 2};
    const auto message = [&] { return milliseconds{std::abs(normal(random))}; };
    constexpr int unread = -1;
    std::vector<int> seen(clients, unread);
    int version = 0;

    fleet all{o, clients, random};
    for (std::size_t client = 0; client < clients; ++client) all.wake(client, message());
    all.run([&](std::size_t client, milliseconds now) {
        const auto replied = now + message();
        if (seen[client] == unread) {
            seen[client] = version;
            all.wake(client, replied + message());
            return;
        }
        ++all.sum.calls;
        if (std::exchange(seen[client], unread) == version) {
            ++version;
            all.sum.last_success = std::max(all.sum.last_success, replied);
        } else {
            all.back_off(client, replied + message());
        }
    });
    return all.sum;
}

inline constexpr milliseconds outage_length{10'000};
inline constexpr milliseconds slot_length{100};
inline constexpr int served_per_slot = 100;

/// The calls in each slot that had any, by the slot's start.
using load = std::map<milliseconds, int>;

/// All clients call as the server goes down. Once back, it serves so many calls a slot and refuses
/// the rest. A refusal takes 10 ms.
inline totals ride_out(const backoff::options& o, std::size_t clients, std::mt19937_64& random,
                       load& calls) {
    fleet all{o, clients, random};
    for (std::size_t client = 0; client < clients; ++client) all.wake(client, {});
    all.run([&](std::size_t client, milliseconds now) {
        ++all.sum.calls;
        const int place = ++calls[std::floor(now / slot_length) * slot_length];
        if (now >= outage_length && place <= served_per_slot) {
            all.sum.last_success = now;
        } else {
            all.back_off(client, now + milliseconds{10});
        }
    });
    return all.sum;
}

}  // namespace herd
