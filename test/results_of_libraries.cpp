// The real result types of other libraries.

#include <backoff/live.hpp>
#include <backoff/queue.hpp>
#include <backoff/retry_state.hpp>

#include "support/judging.hpp"
#include "support/queues.hpp"

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <boost/asio/error.hpp>
#include <boost/outcome/result.hpp>
#include <boost/outcome/std_outcome.hpp>
#include <boost/system/system_error.hpp>
#include <boost/tuple/tuple.hpp>
#include <boost/variant2/variant.hpp>
#include <tl/expected.hpp>

#include <expected>

namespace {

const auto busy = std::make_error_code(std::errc::device_or_resource_busy);

template <template <class, class> class Expected, template <class> class Unexpected>
void check_expected() {
    const auto failing = []<class E>(const E& error) {
        return Expected<int, E>{Unexpected<E>{error}};
    };
    CHECK(returning(Expected<int, std::string>{1}) == reason::succeeded);
    CHECK(returning(Expected<void, std::string>{}) == reason::succeeded);
    CHECK(returning(failing(std::string{"disk full"})) == reason::exhausted);
    CHECK(words_for(failing(std::string{"disk full"})) == "disk full");
    CHECK(returning(failing(std::error_code{})) == reason::exhausted);
    CHECK(returning(failing(backoff::cancelled{})) == reason::stopped);
    CHECK(returning(Expected<std::error_code, int>{busy}) == reason::exhausted);
}

struct reply {
    int status;
};

}  // namespace

template <>
struct backoff::result_traits<reply> {
    static bool failed(const reply& r) { return r.status >= 400; }
};

TEST_CASE("std::expected") { check_expected<std::expected, std::unexpected>(); }
TEST_CASE("tl::expected") { check_expected<tl::expected, tl::unexpected>(); }

TEST_CASE("absl::Status and StatusOr") {
    const auto unavailable = backoff::retry_if(absl::IsUnavailable);
    CHECK(returning(absl::OkStatus(), unavailable) == reason::succeeded);
    CHECK(returning(absl::UnavailableError("down"), unavailable) == reason::exhausted);
    CHECK(returning(absl::PermissionDeniedError("no"), unavailable) == reason::permanent);
    CHECK(returning(std::pair{absl::InternalError(""), 1}) == reason::exhausted);
    CHECK(returning(absl::StatusOr<int>{0}) == reason::succeeded);
    CHECK(returning(absl::StatusOr<reply>{reply{200}}) == reason::succeeded);
    CHECK(returning(absl::StatusOr<reply>{reply{503}}) == reason::exhausted);
    CHECK(words_for(absl::StatusOr<int>{absl::NotFoundError("no row")}) == "NOT_FOUND: no row");
}

TEST_CASE("a live loop keeps the words of an absl::Status") {
    auto loop = backoff::generate_backoff({.retries = 0}, {});
    for (const auto step : loop) step.sleep(absl::UnavailableError("down"));
    CHECK_THROWS_WITH_AS(loop.rethrow(), "UNAVAILABLE: down", std::runtime_error);
}

TEST_CASE("a queue hands over a status that its classifier does not name") {
    std::vector<backoff::failure<int>> failures;
    backoff::retry_queue<int> queue{[](int&) { return absl::PermissionDeniedError("no key"); },
                                    keep_in(failures),
                                    {.classifier = backoff::retry_if(absl::IsUnavailable)}};
    queue.enqueue(1);
    queue.drain();
    REQUIRE(failures.size() == 1);
    CHECK(failures[0].reason == reason::permanent);
    CHECK(backoff::describe(failures[0].error) == "PERMISSION_DENIED: no key");
    CHECK_THROWS_AS(std::rethrow_exception(failures[0].error), backoff::bad_result<absl::Status>);
}

TEST_CASE("Boost.Outcome, also when it holds an exception and no error") {
    using outcome = boost::outcome_v2::std_outcome<int>;
    const outcome thrown{std::make_exception_ptr(std::range_error{"thrown"})};
    CHECK(returning(outcome{1}) == reason::succeeded);
    CHECK(returning(outcome{busy}) == reason::exhausted);
    CHECK(returning(thrown) == reason::exhausted);
    CHECK(words_for(thrown) == "thrown");
    CHECK_THROWS_AS(backoff::retry({.retries = 0}, [&] { return outcome{thrown}; }).value(),
                    std::range_error);
    CHECK(returning(boost::outcome_v2::result<void>{
              boost::system::error_code{boost::asio::error::timed_out}}) == reason::exhausted);
}

TEST_CASE("Boost's operation_aborted ends a loop, without asio.hpp") {
    const boost::system::error_code aborted = boost::asio::error::operation_aborted;
    CHECK(returning(aborted) == reason::stopped);
    CHECK(throwing(boost::system::system_error{aborted}) == reason::stopped);
    CHECK(throwing(boost::system::system_error{boost::asio::error::timed_out}) ==
          reason::exhausted);

    auto loop = backoff::generate_backoff({}, {});
    for (const auto step : loop) step.give_up(boost::system::system_error{aborted});
    CHECK(loop.reason() == reason::stopped);
}

TEST_CASE("retry_state knows Boost's operation_aborted too, and it closes no breaker") {
    backoff::testing::virtual_time time;
    backoff::circuit_breaker breaker{{.failures = 1}};
    backoff::retry_state state{{.retries = 0}, {.breaker = &breaker}};
    CHECK((state.start_attempt() && !state.finish_attempt(backoff::verdict::retry)));
    time.advance(1s);
    state.reset();
    REQUIRE(state.start_attempt());
    const boost::system::system_error aborted{boost::asio::error::operation_aborted};
    CHECK_FALSE(state.finish_attempt(backoff::verdict::give_up, std::make_exception_ptr(aborted)));
    CHECK(state.reason() == reason::stopped);
    CHECK(breaker.is_open());
}

TEST_CASE("Boost's variant2 and tuple") {
    using either = boost::variant2::variant<int, std::error_code>;
    CHECK(returning(either{1}) == reason::succeeded);
    CHECK(returning(either{busy}) == reason::exhausted);
    CHECK(returning(boost::make_tuple(1, std::error_code{})) == reason::succeeded);
    CHECK(returning(boost::make_tuple(1, busy)) == reason::exhausted);
}
