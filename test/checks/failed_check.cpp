// A check that fails on purpose, in each test framework. failed_check.sh reads what is printed.

#include <backoff/backoff.hpp>
#include <backoff/testing.hpp>

using namespace std::chrono_literals;
using backoff::testing::waits;

constexpr backoff::options policy{.retries = 3, .min = 1s};

#if defined(WITH_GTEST)

#include <gtest/gtest.h>
TEST(schedule, differs) { EXPECT_EQ(waits{backoff::delays(policy)}, waits({1s, 2s, 5s})); }

#else

#if defined(WITH_CATCH2)
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
#else
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#endif
TEST_CASE("differs") { CHECK(waits{backoff::delays(policy)} == waits{1s, 2s, 5s}); }

#endif
