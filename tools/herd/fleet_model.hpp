#pragma once

// A fleet of clients against one server, in simulated time, on the real retry_state, budget and
// breaker. docs/protecting.md describes the model.

#include <backoff/retry_state.hpp>

#include "fleet_server.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <queue>
#include <random>
#include <stdexcept>
#include <utility>
#include <vector>

namespace fleet {

enum class policy : unsigned char { no_retries, jitter_only, budget, breaker };

/// Of the calls that arrive in the minute after the fault starts, or all through a longer fault.
/// Where clients make few calls, of those that arrive during the fault.
struct score {
    double succeeded = 0;
    double attempts_per_call = 0;
    double wrongly_refused = 0;
    /// Seconds from the fault's end until, in every later second, 90% of new calls succeed at their
    /// first attempt. Empty for never.
    std::optional<double> recovery;
    /// In each second of the run.
    std::vector<double> successes;
};

class simulation final : backoff::time_source {
public:
    simulation(const scene& setting, policy guard, std::uint64_t seed)
        : scene_{setting},
          policy_{guard},
          random_{seed},
          shards_(setting.shards(), shard{setting}),
          seconds_(static_cast<std::size_t>(setting.end() / 1s)) {
        const backoff::budget_options budget{.reserve = setting.reserve};
        for (std::size_t client = 0; client < setting.clients; ++client) {
            budgets_.emplace_back(budget);
            breakers_.emplace_back(backoff::breaker_options{.budget = budget});
        }
    }

    /// Calls `progress` in each simulated second.
    score run(const std::function<void()>& progress) {
        plan_first_arrivals();
        plan(scene_.healthy_for + scene_.fault_length, step::fault_end);
        // A little past the end, so that the last calls have had their first attempt.
        while (!agenda_.empty() && agenda_.top().at < scene_.end() + scene_.attempt_timeout) {
            const entry next = agenda_.top();
            agenda_.pop();
            if (progress && next.at / 1s != now_ / 1s) progress();
            now_ = next.at;
            act(next);
        }
        return result();
    }

private:
    static constexpr long most_calls_at_once = 1'000'000;
    static constexpr long most_attempts = 50'000'000;

    struct call {
        backoff::retry_state retries;
        nanoseconds arrived;
        std::size_t shard;
        int awaited = 0;  // The attempt whose answer it waits for, from 1.
    };
    struct request {
        std::shared_ptr<call> caller;
        int attempt = 0;
    };
    using shard = fleet::shard<request>;

    enum class step : unsigned char { arrival, client_arrival, retry, failure, served, fault_end };
    struct entry {
        nanoseconds at;
        step what;
        request about;
        std::size_t client = 0;  // For a client_arrival.

        bool operator>(const entry& other) const { return at > other.at; }
    };
    struct second {
        int arrived = 0;
        int succeeded_at_once = 0;
        int successes = 0;
    };

    time_point now() override { return time_point{now_}; }
    void wait(nanoseconds, const backoff::stop_token&) override {}  // retry_state never waits.

    void plan(nanoseconds from_now, step what, request about) {
        // Never past the end of the run, however long the wait.
        agenda_.push({now_ + std::min(from_now, scene_.end() + scene_.attempt_timeout), what,
                      std::move(about)});
    }
    void plan(nanoseconds from_now, step what) { plan(from_now, what, {}); }

    nanoseconds exponential(double mean_seconds) {
        const std::chrono::duration<double> drawn{
            std::exponential_distribution<>{}(random_)*mean_seconds};
        return backoff::any_duration{drawn};
    }
    nanoseconds next_arrival() { return exponential(1 / scene_.calls_per_second()); }

    void act(const entry& next) {
        switch (next.what) {
            case step::arrival:
                plan(next_arrival(), step::arrival);
                arrive(static_cast<std::size_t>(random_() % scene_.clients));
                break;
            case step::client_arrival:
                // Later calls than these could not change how the scored ones end.
                if (scene_.fault == fault::sparse &&
                    now_ < scene_.healthy_for + scene_.fault_length + 30s)
                    agenda_.push({now_ + exponential(1), step::client_arrival, {}, next.client});
                arrive(next.client);
                break;
            case step::retry: attempt(next.about.caller); break;
            case step::failure: answer(next.about, false); break;
            case step::served:
                shards_[next.about.caller->shard].finish();
                answer(next.about, !std::bernoulli_distribution{scene_.error_rate()}(random_));
                start_work(next.about.caller->shard);
                break;
            case step::fault_end: start_work(0); break;
        }
    }

    void plan_first_arrivals() {
        if (!scene_.has_few_calls()) plan(next_arrival(), step::arrival);
        for (std::size_t client = 0; scene_.has_few_calls() && client < scene_.clients; ++client) {
            const nanoseconds first = scene_.fault == fault::sparse ? exponential(1) : 0s;
            agenda_.push({scene_.healthy_for + first, step::client_arrival, {}, client});
        }
    }

    void arrive(std::size_t client) {
        backoff::options schedule = scene_.schedule;
        schedule.seed = random_();
        if (policy_ == policy::no_retries) schedule.retries = 0;
        backoff::retry_state retries{
            schedule,
            {.budget = policy_ == policy::budget ? &budgets_[client] : nullptr,
             .breaker = policy_ == policy::breaker ? &breakers_[client] : nullptr,
             .clock = this}};
        const auto fresh = std::make_shared<call>(
            call{std::move(retries), now_, static_cast<std::size_t>(random_() % shards_.size())});
        count(now_, &second::arrived);
        if (is_scored(*fresh)) ++calls_;
        attempt(fresh);
    }

    void attempt(const std::shared_ptr<call>& caller) {
        shard& target = shards_[caller->shard];
        if (!caller->retries.start_attempt()) {
            const bool could_serve = !scene_.is_at_fault(caller->shard, now_) &&
                                     target.backlog() < scene_.attempt_timeout / 2;
            if (could_serve && is_scored(*caller)) ++wrongly_refused_;
            return;
        }
        if (++all_attempts_ > most_attempts ||
            std::cmp_greater(agenda_.size(), most_calls_at_once)) {
            throw std::invalid_argument{
                "too many retries to simulate: over 50,000,000 attempts, or 1,000,000 at once"};
        }
        if (is_scored(*caller)) ++attempts_;
        caller->awaited = caller->retries.attempts();
        const request sent{caller, caller->awaited};
        const bool is_taken = !scene_.refuses(caller->shard, now_) && target.take(sent);
        plan(is_taken ? scene_.attempt_timeout : 1ms, step::failure, sent);
        start_work(caller->shard);
    }

    void start_work(std::size_t number) {
        while (auto next = shards_[number].start(scene_.working(now_))) {
            plan(exponential(scene_.service / one_second), step::served, std::move(*next));
        }
    }

    void answer(const request& sent, bool is_success) {
        call& caller = *sent.caller;
        if (caller.awaited != sent.attempt) return;  // It has timed out, or been answered.
        caller.awaited = 0;
        const auto wait = caller.retries.finish_attempt(is_success ? backoff::verdict::accept
                                                                   : backoff::verdict::retry);
        if (wait) plan(*wait, step::retry, sent);
        if (!is_success) return;
        count(now_, &second::successes);
        if (sent.attempt == 1) count(caller.arrived, &second::succeeded_at_once);
        if (is_scored(caller)) ++succeeded_;
    }

    void count(nanoseconds at, int second::* field) {
        const auto index = static_cast<std::size_t>(at / 1s);
        if (index < seconds_.size()) ++(seconds_[index].*field);
    }

    [[nodiscard]] bool is_scored(const call& caller) const {
        const nanoseconds since_fault = caller.arrived - scene_.healthy_for;
        return since_fault >= 0s && since_fault < scene_.scored_for();
    }

    [[nodiscard]] score result() const {
        const double calls = std::max(calls_, 1.0);
        score all{
            succeeded_ / calls, attempts_ / calls, wrongly_refused_ / calls, std::nullopt, {}};
        std::size_t well_from = 0;
        for (const second& one : seconds_) {
            all.successes.push_back(one.successes);
            if (one.succeeded_at_once < 0.9 * one.arrived) well_from = all.successes.size();
        }
        // A few good seconds at the very end may be luck.
        if (well_from + 10 <= seconds_.size()) {
            all.recovery =
                std::max(0.0, static_cast<double>(well_from) -
                                  (scene_.healthy_for + scene_.fault_length) / one_second);
        }
        return all;
    }

    scene scene_;
    policy policy_;
    std::mt19937_64 random_;
    std::deque<backoff::retry_budget> budgets_;
    std::deque<backoff::circuit_breaker> breakers_;
    std::vector<shard> shards_;
    std::priority_queue<entry, std::vector<entry>, std::greater<>> agenda_;
    nanoseconds now_{};
    std::vector<second> seconds_;
    long all_attempts_ = 0;
    double calls_ = 0;
    double attempts_ = 0;
    double succeeded_ = 0;
    double wrongly_refused_ = 0;
};

/// The mean of `setting.runs` runs. It has recovered only if every run has.
inline score mean_score(const scene& setting, policy guard,
                        const std::function<void()>& progress = nullptr) {
    score mean{0, 0, 0, 0.0, {}};
    const auto runs = static_cast<double>(setting.runs);
    for (std::size_t run = 0; run < setting.runs; ++run) {
        const score one =
            simulation{setting, guard, setting.schedule.seed.value_or(1) + run}.run(progress);
        mean.succeeded += one.succeeded / runs;
        mean.attempts_per_call += one.attempts_per_call / runs;
        mean.wrongly_refused += one.wrongly_refused / runs;
        if (!one.recovery) mean.recovery.reset();
        if (mean.recovery) *mean.recovery += *one.recovery / runs;
        mean.successes.resize(one.successes.size());
        for (std::size_t i = 0; i < one.successes.size(); ++i)
            mean.successes[i] += one.successes[i] / runs;
    }
    return mean;
}

}  // namespace fleet
