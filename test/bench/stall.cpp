// The stall of `herd fleet`, for real and at a fifth of the size: 20 clients make 140 calls a
// second over loopback TCP, to 8 workers with a queue. Each guard has a server of its own, in the
// same minute.

#include <backoff/asio.hpp>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <sys/resource.h>

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <iostream>
#include <mutex>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

using namespace std::chrono_literals;
using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;
using std::chrono::steady_clock;
using seconds = std::chrono::duration<double>;

namespace {

constexpr std::size_t clients = 20;
constexpr std::size_t workers = 8;
constexpr double served_a_second = 25;  // By one worker.
constexpr double calls_a_second = 0.7 * workers * served_a_second;
constexpr std::size_t longest_queue = 800;  // 4 s of work.
constexpr std::size_t stall_start = 5;
constexpr std::size_t stall_end = 15;
constexpr std::size_t run_length = 58;

const auto start = steady_clock::now();

steady_clock::time_point at(std::size_t second) { return start + second * 1s; }

/// Answers each connection with one byte, even if the client has gone. A full queue closes it.
class server {
public:
    explicit server(asio::io_context& io) : acceptor_{io, {asio::ip::address_v4::loopback(), 0}} {
        asio::co_spawn(io, accept(), asio::detached);
        for (unsigned seed = 0; seed < workers; ++seed) {
            workers_.emplace_back(
                [this, seed](const std::stop_token& stop) { work(stop, std::mt19937{seed}); });
        }
    }

    [[nodiscard]] tcp::endpoint address() const { return acceptor_.local_endpoint(); }

private:
    awaitable<void> accept() {
        for (;;) {
            auto client = co_await acceptor_.async_accept(use_awaitable);
            const std::scoped_lock lock{mutex_};
            if (queue_.size() < longest_queue) queue_.push_back(std::move(client));
            has_work_.notify_one();
        }
    }

    void work(const std::stop_token& stop, std::mt19937 random) {
        std::unique_lock lock{mutex_};
        while (has_work_.wait(lock, stop, [&] { return !queue_.empty(); }) &&
               !stop.stop_requested()) {
            tcp::socket client = std::move(queue_.front());
            queue_.pop_front();
            lock.unlock();
            if (steady_clock::now() >= at(stall_start))
                std::this_thread::sleep_until(at(stall_end));
            std::this_thread::sleep_for(
                seconds{std::exponential_distribution{served_a_second}(random)});
            asio::error_code ignored;
            client.write_some(asio::buffer("k", 1), ignored);
            client.close();
            lock.lock();
        }
    }

    tcp::acceptor acceptor_;
    std::mutex mutex_;
    std::condition_variable_any has_work_;
    std::deque<tcp::socket> queue_;
    std::vector<std::jthread> workers_;
};

awaitable<void> request(tcp::endpoint address) {
    tcp::socket socket{co_await asio::this_coro::executor};
    co_await socket.async_connect(address, use_awaitable);
    std::array<char, 1> reply{};
    co_await socket.async_read_some(asio::buffer(reply), use_awaitable);
}

class fleet {
public:
    fleet(asio::io_context& io, std::string guard) : guard_{std::move(guard)}, server_{io} {
        asio::co_spawn(io, make_calls(), asio::detached);
    }

    /// Until, in every later second, 90% of new calls succeed at their first attempt.
    void print_recovery() const {
        std::size_t recovered = run_length;
        const auto is_good = [&](std::size_t second) {
            return first_successes_.at(second) >= 0.9 * calls_.at(second);
        };
        if (!is_good(stall_start - 2))
            throw std::runtime_error{"the server was not healthy before its stall"};
        while (recovered > stall_end && is_good(recovered - 1)) --recovered;
        std::cout << "stall_" << guard_ << ".s "
                  << (recovered == run_length ? "never" : std::to_string(recovered - stall_end))
                  << '\n';
    }

private:
    awaitable<void> make_calls() {
        std::mt19937 random{1};
        asio::steady_timer timer{co_await asio::this_coro::executor};
        for (auto next = start; next < at(run_length);) {
            timer.expires_at(next);
            co_await timer.async_wait(use_awaitable);
            asio::co_spawn(timer.get_executor(),
                           call(random() % clients, static_cast<std::size_t>((next - start) / 1s)),
                           asio::detached);
            next += std::chrono::round<std::chrono::nanoseconds>(
                seconds{std::exponential_distribution{calls_a_second}(random)});
        }
    }

    awaitable<void> call(std::size_t client, std::size_t second) {
        ++calls_.at(second);
        const backoff::context limits{
            .attempt_timeout = 1s,
            .budget = guard_ == "budget" ? &budgets_.at(client) : nullptr,
            .breaker = guard_ == "breaker" ? &breakers_.at(client) : nullptr};
        const auto attempt = [this] { return request(server_.address()); };
        const auto ended =
            co_await backoff::async_try_retry(backoff::presets::http, attempt, limits);
        if (ended && ended.attempts == 1) ++first_successes_.at(second);
    }

    std::string guard_;
    server server_;
    std::array<backoff::retry_budget, clients> budgets_;
    std::array<backoff::circuit_breaker, clients> breakers_;
    std::array<double, run_length> calls_{};
    std::array<double, run_length> first_successes_{};
};

}  // namespace

int main() {
    rlimit files{};  // Each queued request holds a socket.
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    // Never destroyed, since calls that are still under way refer to them.
    static auto* const io = new asio::io_context;
    static const std::array fleets{new fleet{*io, "jitter"}, new fleet{*io, "budget"},
                                   new fleet{*io, "breaker"}};
    io->run_until(at(run_length + 2));
    for (const fleet* one : fleets) one->print_recovery();
}
