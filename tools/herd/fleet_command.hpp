#pragma once

// `herd fleet`: reads the scene from the command line, and writes CSV.

#include <backoff/text.hpp>

#include "fleet_model.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace fleet {

inline constexpr const char* usage = R"(usage: herd fleet [--FLAG VALUE]... [--timeline] [OPTIONS]

Runs a fleet against one server in simulated time, with no retries, jitter only, a budget and a
breaker. Writes CSV: the calls that succeed, attempts a call, and seconds to recover or "never".
With --timeline, it writes the successes in each second. OPTIONS, such as "retries=3", are laid
over presets::http.

  --fault            stall, refusal, slow, half, errors or shard    stall
                     lone or sparse: a refusal that each client
                     meets with one call, or one call a second
  --fault-length     how long it lasts                              10s; half, shard 60s; lone, sparse 2s
  --healthy-for      the time before it                             120s
  --clients          each has its own budget or breaker             100
  --workers          the server's                                   40
  --service          the mean time to serve a request               40ms
  --load             new calls, as a share of what it can serve     70%
  --attempt-timeout  when a client gives up on a request            1s
  --reserve          the retries that a new budget holds            10
  --runs             the figures are their mean                     5
)";

/// The flags of a command line. What is not a flag is the schedule's text.
class flags {
public:
    explicit flags(const std::vector<std::string>& arguments) {
        for (auto next = arguments.begin(); next != arguments.end(); ++next) {
            if (!next->starts_with("--")) {
                rest.append(*next).append(" ");
                continue;
            }
            const auto equals = next->find('=');
            const std::string name = plain(next->substr(0, equals));
            std::string value = equals != std::string::npos ? next->substr(equals + 1) : "";
            if (equals == std::string::npos && name != "--timeline" && next + 1 != arguments.end())
                value = *++next;
            if (!values_.emplace(name, value).second)
                throw std::invalid_argument{name + " is given twice"};
        }
    }

    /// If the flag is given, sets `field` to what `read` makes of it, which is empty for a bad
    /// value.
    void take(const std::string& name, auto& field, const std::string& allowed, auto read) {
        const auto given = values_.extract(name);
        if (!given) return;
        const auto value = read(plain(given.mapped()));
        if (!value)
            throw std::invalid_argument{name + " (" + given.mapped().substr(0, 40) + ") must be " +
                                        allowed};
        field = *value;
    }

    void take_count(const std::string& name, std::size_t& field, std::size_t most) {
        take(name, field, "a whole number from 1 to " + std::to_string(most),
             [&](const std::string& text) {
                 const double n = number(text);
                 const bool fits = n >= 1 && n <= static_cast<double>(most) && n == std::floor(n);
                 return fits ? std::optional{static_cast<std::size_t>(n)} : std::nullopt;
             });
    }

    void take_duration(const std::string& name, nanoseconds& field) {
        take(name, field, "a duration with its unit, from 1ms to 24h", [](const std::string& text) {
            try {
                return std::optional<nanoseconds>{
                    backoff::parse_options("min=" + text, {.max = 24h}).min};
            } catch (const backoff::invalid_options&) {
                return std::optional<nanoseconds>{};
            }
        });
        if (field < 1ms)
            throw std::invalid_argument{name + " (" + std::to_string(field.count()) +
                                        "ns) must be 1ms or more"};
    }

    void refuse_others() const {
        if (!values_.empty())
            throw std::invalid_argument{values_.begin()->first +
                                        " is not a flag: see herd fleet --help"};
    }

    /// Also a percentage. NaN if it is neither.
    static double number(const std::string& text) {
        std::istringstream in{text};
        double value = 0;
        std::string unit;
        if (!(in >> value) || (std::getline(in, unit) && unit != "%")) return std::nan("");
        return unit == "%" ? value / 100 : value;
    }

    std::string rest;

private:
    static std::string plain(std::string text) {
        std::erase(text, ' ');
        for (char& c : text)
            c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
        return text;
    }

    std::map<std::string, std::string> values_;
};

inline scene read_scene(flags& given) {
    fault kind = fault::stall;
    given.take("--fault", kind, "stall, refusal, slow, half, errors, shard, lone or sparse",
               [](const std::string& text) {
                   constexpr std::array names{"stall",  "refusal", "slow", "half",
                                              "errors", "shard",   "lone", "sparse"};
                   const auto* found = std::ranges::find(names, text);
                   return found != names.end()
                              ? std::optional{static_cast<fault>(found - names.begin())}
                              : std::nullopt;
               });
    scene s{.fault = kind};
    given.take_duration("--fault-length", s.fault_length);
    given.take_duration("--healthy-for", s.healthy_for);
    given.take_count("--clients", s.clients, 100'000);
    given.take_count("--workers", s.workers, 10'000);
    given.take_duration("--service", s.service);
    given.take("--load", s.load, "from 1% to 200%, as in 70% or 0.7", [](const std::string& text) {
        const double share = flags::number(text);
        return share >= 0.01 && share <= 2 ? std::optional{share} : std::nullopt;
    });
    given.take_duration("--attempt-timeout", s.attempt_timeout);
    given.take("--reserve", s.reserve, "a number from 0 to 1000", [](const std::string& text) {
        const double retries = flags::number(text);
        return retries >= 0 && retries <= 1000 ? std::optional{retries} : std::nullopt;
    });
    given.take_count("--runs", s.runs, 100);
    given.refuse_others();
    s.schedule = backoff::parse_options(given.rest, s.schedule);

    std::ostringstream problem;
    problem << std::setprecision(3);
    const double calls =
        s.has_few_calls() ? static_cast<double>(s.clients) * ((s.fault_length + 30s) / one_second)
                          : s.calls_per_second() * ((s.end() + s.attempt_timeout) / one_second);
    if (s.workers % s.shards() != 0) {
        problem << "--workers (" << s.workers << ") must be a multiple of 4, for four shards";
    } else if (s.calls_per_second() < 10) {
        problem << "--load, --workers and --service give " << s.calls_per_second()
                << " calls a second; it takes 10 to tell a good second from a bad one";
    } else if (calls > 5e6) {
        problem << "a run would have " << calls / 1e6
                << " million calls, and the limit is 5: give fewer --workers, a longer --service "
                   "or shorter times";
    }
    if (!problem.str().empty()) throw std::invalid_argument{problem.str()};
    return s;
}

inline void run_command(const std::vector<std::string>& arguments) {
    flags given{arguments};
    bool as_timeline = false;
    given.take("--timeline", as_timeline, "given alone", [](const std::string& text) {
        return text.empty() ? std::optional{true} : std::nullopt;
    });
    const scene s = read_scene(given);

    constexpr std::array names{"no retries", "jitter only", "budget", "breaker"};
    const double all_seconds =
        (s.end() + s.attempt_timeout) / one_second * static_cast<double>(s.runs * names.size());
    double seconds = 0;
    auto last_shown = std::chrono::steady_clock::now();
    const auto show_progress = [&] {
        ++seconds;
        if (std::chrono::steady_clock::now() - last_shown < 3s) return;
        last_shown = std::chrono::steady_clock::now();
        std::cerr << std::floor(100 * seconds / all_seconds) << "% simulated\n";
    };
    std::array<score, names.size()> scores;
    for (std::size_t i = 0; i < names.size(); ++i)
        scores[i] = mean_score(s, static_cast<policy>(i), show_progress);

    if (as_timeline) {
        std::cout << "second,no_retries,jitter_only,budget,breaker\n";
        for (std::size_t second = 0; second < scores[0].successes.size(); ++second) {
            std::cout << second;
            for (const score& one : scores) std::cout << ',' << one.successes[second];
            std::cout << '\n';
        }
        return;
    }
    std::cout << "policy,succeeded_percent,attempts_per_call,wrongly_refused_percent,recovery_s\n";
    for (std::size_t i = 0; i < names.size(); ++i) {
        std::cout << std::fixed << std::setprecision(2) << names[i] << ','
                  << 100 * scores[i].succeeded << ',' << scores[i].attempts_per_call << ','
                  << 100 * scores[i].wrongly_refused << ',';
        if (scores[i].recovery) std::cout << std::setprecision(1) << *scores[i].recovery;
        // With errors, the fault never ends.
        if (!scores[i].recovery && s.fault != fault::errors) std::cout << "never";
        std::cout << '\n';
    }
}

}  // namespace fleet
