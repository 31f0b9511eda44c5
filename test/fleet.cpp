// What the default budget and breaker do for a server, in the model of `herd fleet`.

#include "../tools/herd/fleet_model.hpp"
#include "support/test.hpp"

using fleet::fault;
using fleet::policy;

namespace {

struct guarded {
    fleet::score budget;
    fleet::score breaker;
};

/// Checks what holds in every scene.
guarded play(const fleet::scene& scene, double most_wrongly_refused = 0.02) {
    guarded scores{mean_score(scene, policy::budget), mean_score(scene, policy::breaker)};
    CHECK(scores.breaker.wrongly_refused <= most_wrongly_refused);
    if (scene.fault == fault::errors) return scores;  // That fault never ends.
    REQUIRE(scores.budget.recovery);
    REQUIRE(scores.breaker.recovery);
    return scores;
}

}  // namespace

TEST_CASE("with jitter alone, a server never recovers from a stall") {
    const auto score = mean_score({.runs = 1}, policy::jitter_only);
    CHECK(!score.recovery);
    CHECK(score.succeeded < 0.01);
}

TEST_CASE("a stall") {
    const auto [budget, breaker] = play({.fault = fault::stall});
    CHECK(*budget.recovery <= 11);
    CHECK(budget.attempts_per_call <= 1.05);
    CHECK(*breaker.recovery <= 5);
    CHECK(breaker.succeeded >= 0.76);
}

TEST_CASE("a short refusal costs little more than the calls that it meets") {
    const auto [budget, breaker] = play({.fault = fault::refusal});
    CHECK(budget.succeeded >= 0.82);
    CHECK(breaker.succeeded >= 0.82);
}

TEST_CASE("a slow server") {
    const auto [budget, breaker] = play({.fault = fault::slow});
    CHECK(*budget.recovery <= 11);
    CHECK(*breaker.recovery <= 2);
    CHECK(breaker.succeeded >= 0.82);
}

TEST_CASE("half a server") { CHECK(play({.fault = fault::half}).breaker.succeeded >= 0.35); }

TEST_CASE("scattered errors pay for their own retries") {
    const auto [budget, breaker] = play({.fault = fault::errors});
    CHECK(budget.succeeded >= 0.999);
    CHECK(breaker.succeeded >= 0.999);
}

TEST_CASE("one dead shard does not take the others with it") {
    const auto [budget, breaker] = play({.fault = fault::shard});
    CHECK(budget.attempts_per_call <= 1.07);
    CHECK(breaker.wrongly_refused < 0.001);
}

TEST_CASE("quiet clients, also after a healthy hour") {
    for (const auto healthy : {120s, 3600s}) {
        const auto [budget, breaker] =
            play({.healthy_for = healthy, .clients = 1000, .workers = 10, .service = 35ms});
        CHECK(*budget.recovery <= 35);
        CHECK(*breaker.recovery <= 35);
    }
}

TEST_CASE("a reserve of 3 brings quiet clients back in half the time") {
    const auto [budget, breaker] =
        play({.clients = 1000, .workers = 10, .service = 35ms, .reserve = 3});
    CHECK(*budget.recovery <= 17);
    CHECK(*breaker.recovery <= 17);
    CHECK(breaker.succeeded >= 0.58);
}

TEST_CASE("a small service rides out a short fault behind a new breaker") {
    CHECK(play({.fault = fault::lone}).breaker.succeeded >= 0.98);
    CHECK(play({.fault = fault::sparse}).breaker.succeeded >= 0.80);
}

TEST_CASE("other sizes, loads and timeouts recover too") {
    for (const fleet::scene& scene :
         {fleet::scene{.clients = 3, .runs = 1}, fleet::scene{.clients = 1000, .runs = 1},
          fleet::scene{.load = 0.85, .runs = 1}, fleet::scene{.attempt_timeout = 300ms, .runs = 1},
          fleet::scene{.attempt_timeout = 3s, .runs = 1}}) {
        // A refusal is wrong if the server could have answered in half the attempt's timeout. With
        // 3 s that is so while its queue is still long, before any probe can show it: 2.2% here.
        const auto [budget, breaker] = play(scene, scene.attempt_timeout > 1s ? 0.025 : 0.02);
        const double without_retries = *mean_score(scene, policy::no_retries).recovery;
        CHECK(*budget.recovery <= 1.5 * without_retries);
        CHECK(*breaker.recovery <= 1.5 * without_retries);
    }
}
