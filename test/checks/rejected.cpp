// Mistakes that must not compile. rejected.sh builds each, and looks for the words after "says:".

#include <backoff/backoff.hpp>
#include <backoff/queue.hpp>
#include <backoff/testing.hpp>
#if defined(WITH_ASIO)
#include <backoff/asio.hpp>
#endif

#if defined(DEFERRED)
#include <utility>
// Asio needs that first.
#include <asio/experimental/deferred.hpp>
#include <asio/steady_timer.hpp>
#endif

#include <future>

using namespace std::chrono_literals;

// clang-format off: each case's words stay on its line.
int main() {
#if defined(BARE_NUMBER)  // says: a duration needs its unit: write 100ms
    const backoff::options o{.min = 100};
#elif defined(BARE_NUMBER_IN_CALL)  // says: a duration needs its unit: write 100ms
    backoff::retry({.retries = 3, .min = 100}, [] {});
#elif defined(BARE_NUMBER_IN_EVERY)  // says: a duration needs its unit: write 100ms
    const auto o = backoff::every(100);
#elif defined(TIMEOUT_IN_OPTIONS)  // says: write generate_backoff({.retries = 3}, {.timeout = 5s})
    const auto loop = backoff::generate_backoff({.retries = 3, .timeout = 1s});
#elif defined(COUNT_FOR_OPTIONS)  // says: write generate_backoff({.retries = 3}, {.timeout = 5s})
    const auto loop = backoff::generate_backoff(3);
#elif defined(CONTEXT_FIRST)  // says: write generate_backoff({.retries = 3}, {.timeout = 5s})
    const auto loop = backoff::generate_backoff({.timeout = 1s}, backoff::presets::http);
#elif defined(TIMEOUT_IN_RETRY_OPTIONS)  // says: write retry({.retries = 3}, fetch, {.timeout = 5s
    backoff::retry({.retries = 3, .timeout = 1s}, [] {});
#elif defined(TIMEOUT_IN_STATE_OPTIONS)  // says: limits go in a context
    const backoff::retry_state state{{.retries = 3, .timeout = 1s}};
#elif defined(NO_SCHEDULE)  // says: write retry({.retries = 3}, fetch, {.timeout = 5s
    backoff::retry([] {});
#elif defined(OPERATION_FIRST)  // says: write retry({.retries = 3}, fetch, {.timeout = 5s
    backoff::try_retry([] {}, {.retries = 3});
#elif defined(CLASSIFIER_LAST)  // says: write retry({.retries = 3}, fetch, {.timeout = 5s
    backoff::retry({}, [] {}, {.timeout = 1s}, backoff::retry_on<int>);
#elif defined(BREAKER_BY_VALUE)  // says: write .breaker = &breaker
    backoff::circuit_breaker breaker;
    const auto loop = backoff::generate_backoff({}, {.breaker = breaker});
#elif defined(LIVE_IS_LAST)  // says: step.sleep(); } } loop.rethrow();
    for (const auto step : backoff::generate_backoff({}, {})) if (step.is_last()) break;
#elif defined(COPIED_LOOP)  // says: deleted
    auto loop = backoff::generate_backoff({1s, 2s}, {});
    const auto by_value = [loop] {};
#elif defined(PLAIN_RETHROW)  // says: write generate_backoff(schedule, {})
    backoff::generate_backoff().rethrow();
#elif defined(SLEEP_ON_TEXT)  // says: For text, write sleep(std::runtime_error{text})
    for (const auto step : backoff::generate_backoff({}, {})) step.sleep("30");
#elif defined(SLEEP_ON_NUMBER)  // says: As an error, write sleep(std::runtime_error{std::to_string(status)})
    for (const auto step : backoff::generate_backoff({}, {})) step.sleep(503);
#elif defined(SLEEP_ON_POINTER)  // says: For a pointer, write sleep(*pointer)
    for (const auto step : backoff::generate_backoff({}, {})) step.sleep(std::make_shared<std::runtime_error>("disk full"));
#elif defined(GIVE_UP_ON_HINT)  // says: sleep() and next_wait() also take a duration
    for (const auto step : backoff::generate_backoff({}, {})) step.give_up(1s);
#elif defined(PLAIN_GIVE_UP)  // says: write generate_backoff(schedule, {})
    for (const auto step : backoff::generate_backoff()) step.give_up();
#elif defined(PLAIN_NEXT_WAIT)  // says: write generate_backoff(schedule, {})
    for (const auto step : backoff::generate_backoff()) if (!step.next_wait()) break;
#elif defined(UNUSED_WAIT)  // says: the body must make this wait
    for (const auto step : backoff::generate_backoff({}, {})) step.next_wait();
#elif defined(WAITS_OF_LIVE_LOOP)  // says: backoff::testing::virtual_time lives
    const backoff::testing::waits all{backoff::generate_backoff({}, {})};
#elif defined(JITTER_TRUE)               // says: jitter needs an amount: write .jitter = 0.5
    const backoff::options o{.jitter = true};
#elif defined(INVALID_CONSTANT)          // says: reject_invalid_options
    constexpr auto range = backoff::delays({.min = 30s});
#elif defined(UNSEEDED_CONSTANT)         // says: unseeded_jitter_key
    constexpr auto range = backoff::delays({.jitter = 0.5});
#elif defined(CURVE_OF_NUMBERS)          // says: returns a std::chrono duration
    const auto range = backoff::delays({}, [](int attempt) { return attempt; });
#elif defined(JITTERED_OPTIONS)  // says: write delays(options) | jittered(0.5)
    const auto range = backoff::presets::http | backoff::jittered(0.5);
#elif defined(NAMED_MOVE_ONLY_VIEW)  // says: this range cannot be copied: pass std::move(range)
    auto waits = std::vector{1s} | std::views::take(1);
    const backoff::retry_state state{waits};
#elif defined(BOOL_RESULT)  // says: if false, null or empty means that, add backoff::until_true
    backoff::retry({}, [] { return true; });
#elif defined(POINTER_RESULT)  // says: if false, null or empty means that, add backoff::until_true
    backoff::retry({1s}, [] { return "text"; });
#elif defined(OPTIONAL_RESULT)  // says: if false, null or empty means that, add backoff::until_true
    backoff::retry({}, [] { return std::optional<std::string>{}; });
#elif defined(UNTIL_TRUE_ON_CODE)  // says: until_true takes a bool, a pointer or an optional
    backoff::retry({}, [] { return std::error_code{}; }, backoff::until_true);
#elif defined(UNTIL_TRUE_ON_NUMBER)  // says: until_true takes a bool, a pointer or an optional
    backoff::retry({}, [] { return 0; }, backoff::until_true);
#elif defined(UNTIL_TRUE_ON_VOID)  // says: until_true takes a bool, a pointer or an optional
    backoff::retry({}, [] {}, backoff::until_true);
#elif defined(INTEGER_RESULT)  // says: are failures: add a verdict function
    backoff::retry({}, [] { return 0; }, {.timeout = 1s});
#elif defined(ENUM_RESULT)  // says: are failures: add a verdict function
    backoff::retry({}, [] { return std::future_status::ready; });
#elif defined(OPTIONAL_ERROR)  // says: specialise backoff::result_traits for it
    backoff::retry({}, [] { return std::optional<std::error_code>{}; });
#elif defined(STATUS_MEMBER)  // says: specialise backoff::result_traits for it
    struct reply { int status; };
    backoff::retry({}, [] { return reply{503}; });
#elif defined(FUTURE)  // says: call get() on a future inside the operation
    backoff::retry({}, [] { return std::async([] {}); }, backoff::retry_on<std::runtime_error>);
#elif defined(FUTURES)  // says: call get() on a future inside the operation
    backoff::retry({}, [] { return std::vector<std::future<int>>{}; });
#elif defined(DEFERRED)  // says: use backoff::async_retry for a coroutine
    asio::steady_timer* timer = nullptr;
    backoff::retry({}, [&] { return timer->async_wait(asio::experimental::deferred); });
#elif defined(ASIO_AWAITABLE_BODY)  // says: use backoff::async_retry for a coroutine
    backoff::retry_queue<int> queue{[](int&) -> asio::awaitable<void> { co_return; }, backoff::discard};
#elif defined(UNUSED_OUTCOME)  // says: try_retry does not throw: test the outcome
    backoff::try_retry({}, [] {});
#elif defined(BARE_PREDICATE)            // says: wrap a predicate in backoff::retry_if
    backoff::retry({}, [] { return 0; }, [](int status) { return status != 0; });
#elif defined(OTHER_PARAMETER)           // says: a classifier takes the operation's result
    backoff::retry({}, [] { return 0; }, backoff::retry_if(&std::string::empty));
#elif defined(SLEEP_IN_OPERATION)        // says: no member named 'sleep'
    backoff::retry({}, [](auto step) { step.sleep(); });
#elif defined(AMBIGUOUS_BODY)            // says: if false, null or empty means that, add backoff::until_true
    backoff::retry_queue<int> queue{[](int&) { return true; }, backoff::discard};
#elif defined(PARTIAL_PREDICATE)  // says: but not which other results are failures
    std::ignore = backoff::try_retry({}, [] { return 13; }, backoff::retry_on<int> || backoff::retry_if([](int rc) { return rc == 5; }));
#elif defined(PARTIAL_PREDICATE_IN_QUEUE)  // says: but not which other results are failures
    struct reply { int status; };
    backoff::retry_queue<int> queue{[](int&) { return reply{500}; }, backoff::discard, {.classifier = backoff::retry_if([](reply r) { return r.status == 503; })}};
#elif defined(ASIO_PARTIAL_PREDICATE)  // says: but not which other results are failures
    const auto call = backoff::async_try_retry({}, []() -> asio::awaitable<int> { co_return 13; }, backoff::retry_if([](int rc) { return rc == 5; }));
#elif defined(NO_HANDLER)                // says: or is backoff::discard
    backoff::retry_queue<int> queue{[](int&) {}, nullptr};
#endif
}
