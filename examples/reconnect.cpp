// Prints what a local TCP server sends, and reconnects whenever it goes away. Ctrl-C ends it.

#include <backoff/backoff.hpp>

#include "ctrl_c.hpp"
#include "number.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <iostream>

using namespace std::chrono_literals;

namespace {

bool connect_to(int socket, std::uint16_t port) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(port);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return connect(socket, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
}

void print_until_closed(int socket, const std::stop_token& stop) {
    const std::stop_callback wake{stop, [&] { shutdown(socket, SHUT_RDWR); }};
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = read(socket, buffer.data(), buffer.size())) > 0;) {
        std::cout.write(buffer.data(), size).flush();
    }
}

void log_wait(const backoff::event& event) {
    if (!event.reason) std::cerr << "reconnecting in " << event.delay / 1ms << " ms\n";
}

}  // namespace

int main(int argc, char** argv) {
    const int port = argc == 2 ? whole_number(argv[1]) : 0;
    if (port < 1 || port > 65535) {
        std::cerr << "usage: reconnect PORT, from 1 to 65535\n";
        return 2;
    }
    const auto stop = stop_on_ctrl_c();

    backoff::pacer pacer{backoff::presets::reconnect, {.stop = stop, .on_event = log_wait}};
    do {
        const int socket = ::socket(AF_INET, SOCK_STREAM, 0);
        if (connect_to(socket, static_cast<std::uint16_t>(port))) {
            pacer.connected(1s);
            print_until_closed(socket, stop);
        }
        close(socket);
    } while (pacer.sleep());
}
