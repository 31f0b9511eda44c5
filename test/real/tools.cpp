// The two programs that show a schedule, and how the examples read their arguments.

#include "../support/test.hpp"
#include "example.hpp"

#include <cmath>
#include <sstream>

namespace {

// From the examples' build folder.
constexpr const char* herd = "../tools/herd/herd";

std::string output_of(const std::string& name, const std::vector<std::string>& arguments,
                      int status = 0) {
    example program{name, arguments};
    CHECK(program.finish() == status);
    return program.output();
}

/// The numbers that start each row of a CSV, below its header.
std::vector<std::vector<double>> rows(const std::string& csv) {
    std::istringstream in{csv.substr(csv.find('\n') + 1)};
    std::vector<std::vector<double>> all;
    for (std::string line; std::getline(in, line);) {
        std::istringstream cells{line};
        all.emplace_back();
        for (double cell = 0; cells >> cell; cells.ignore()) all.back().push_back(cell);
    }
    return all;
}

}  // namespace

TEST_CASE("schedule shows windows, starts and the worst total") {
    CHECK(output_of("schedule", {"retries=3, min=1s", "max=3s jitter=equal"}) ==
          "retries=3, min=1s, max=3s, jitter=equal\n\n"
          "attempt  waits before it     starts at           0s to 6s\n"
          "0                            0s                  #...............................\n"
          "1        500ms - 1s          500ms - 1s          ..####..........................\n"
          "2        1s - 2s             1.5s - 3s           .......#########................\n"
          "3        1.5s - 3s           3s - 6s             ...............#################\n"
          "\nworst total wait: 6s\n");
}

TEST_CASE("schedule copes with none, endless and huge") {
    CHECK(contains(output_of("schedule", {"retries=0"}), "worst total wait: 0s"));
    CHECK(contains(output_of("schedule", {"preset=reconnect"}), "and so on, forever"));
    CHECK(
        contains(output_of("schedule", {"retries=2000000000 max=2562047h"}), "292 years or more"));
}

TEST_CASE("both explain themselves, and name bad options") {
    CHECK(output_of("schedule", {"--help"}).starts_with("usage: schedule"));
    CHECK(output_of(herd, {"--help"}).starts_with("usage: herd"));
    CHECK(output_of(herd, {"stampede"}, 2).starts_with("usage: herd"));
    CHECK(contains(output_of("schedule", {"min=100"}, 2), "min (100) has no unit"));
    CHECK(output_of(herd, {"outage", "", "min=100"}, 2).starts_with("invalid backoff options"));
}

TEST_CASE("a number with something after it is refused") {
    for (const char* bad : {"10m", "1.5", "80,80", "4294967376", ""}) {
        CAPTURE(bad);
        CHECK(output_of("download", {"http://127.0.0.1", "file", bad}, 2).starts_with("usage"));
        CHECK(
            output_of("download", {"http://127.0.0.1", "file", "9", bad}, 2).starts_with("usage"));
        CHECK(output_of("reconnect", {bad}, 2).starts_with("usage"));
        CHECK(output_of("async_client", {bad}, 2).starts_with("usage"));
    }
}

// The figures are those of the AWS Architecture Blog's simulator, as the mean of 100 runs.
TEST_CASE("herd reproduces the published contention model within 5%") {
    const auto ours =
        rows(output_of(herd, {"contention", "jitter=0", "jitter=equal", "jitter=full"}));
    const std::vector<std::vector<double>> published{{1851, 62983}, {812, 6552}, {796, 4964}};
    for (std::size_t row = 0; row < published.size(); ++row) {
        CHECK(std::abs(ours.at(row).at(0) / published[row][0] - 1) < 0.05);
        CHECK(std::abs(ours.at(row).at(1) / published[row][1] - 1) < 0.05);
    }
}

TEST_CASE("in herd's outage, clients without jitter come back in waves") {
    // Calls at 0, 1, 3 and 7 s fail. From 15 s, 100 get through every 10 s; refusals add 130 ms.
    const auto ours = rows(output_of(herd, {"outage", "min=1s", "min=1s, jitter=full"}));
    CHECK(ours.at(0) == std::vector<double>{9500, 1000, 1000, 95130, 0});
    CHECK(ours.at(1).at(2) < 100);
    CHECK(ours.at(1).at(3) < 10'100);
    CHECK(contains(output_of(herd, {"outage", "retries=1"}), "\n2000,1000,0,,1000,"));
    CHECK(rows(output_of(herd, {"load", "min=1s"})).at(5) == std::vector<double>{25000, 900});
}

TEST_CASE("herd fleet compares the four policies on the user's own scene") {
    const auto csv =
        output_of(herd, {"fleet", "--Workers", "8", "--load=80 %", "--fault", "STALL",
                         "--healthy_for", "10 s", "--clients=20", "--runs=1", "retries=3"});
    CHECK(contains(csv,
                   "policy,succeeded_percent,attempts_per_call,wrongly_refused_percent,recovery_"
                   "s\nno retries,"));
    CHECK(contains(csv, "jitter only,0.00,4.00,0.00,never\nbudget,"));
    CHECK(!csv.ends_with("never\n"));
}

TEST_CASE("herd fleet refuses senseless and huge numbers") {
    const auto refusal = [](const char* flag, const char* value) {
        return output_of(herd, {"fleet", flag, value}, 2);
    };
    CHECK(refusal("--clients", "0") == "--clients (0) must be a whole number from 1 to 100000\n");
    CHECK(refusal("--load", "70") == "--load (70) must be from 1% to 200%, as in 70% or 0.7\n");
    CHECK(refusal("--service", "40") ==
          "--service (40) must be a duration with its unit, from 1ms to 24h\n");
    CHECK(refusal("--fault", "fire").starts_with("--fault (fire) must be stall, refusal"));
    CHECK(refusal("--workers", "10000")
              .starts_with("a run would have 52.7 million calls, and the limit is 5"));
    CHECK(refusal("--worker", "4").starts_with("--worker is not a flag"));
}
