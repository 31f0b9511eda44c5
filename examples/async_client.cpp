// An Asio coroutine prints the greeting of a local TCP server that may not have started yet.

#include <backoff/asio.hpp>

#include "number.hpp"

#include <asio/co_spawn.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/read_until.hpp>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>

using namespace std::chrono_literals;
using asio::ip::tcp;

namespace {

asio::awaitable<tcp::socket> connect_to(tcp::endpoint server) {
    tcp::socket socket{co_await asio::this_coro::executor};
    co_await socket.async_connect(server, asio::use_awaitable);
    co_return socket;
}

void log_retry(const backoff::event& event) {
    if (!event.reason) std::cerr << event << '\n';
}

asio::awaitable<void> print_greeting(tcp::endpoint server) {
    auto socket = co_await backoff::async_retry(
        backoff::presets::reconnect, [&] { return connect_to(server); },
        {.timeout = 1min, .attempt_timeout = 5s, .on_event = log_retry});
    std::string line;
    co_await asio::async_read_until(socket, asio::dynamic_buffer(line, 4096), '\n',
                                    asio::use_awaitable);
    std::cout << line;
}

}  // namespace

int main(int argc, char** argv) {
    const int port = argc == 2 ? whole_number(argv[1]) : 0;
    if (port < 1 || port > 65535) {
        std::cerr << "usage: async_client PORT, from 1 to 65535\n";
        return 2;
    }
    asio::io_context io;
    std::exception_ptr failure;
    asio::co_spawn(
        io, print_greeting({asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)}),
        [&](const std::exception_ptr& error) { failure = error; });
    io.run();
    if (failure) std::cerr << backoff::describe(failure) << '\n';
    return failure ? 1 : 0;
}
