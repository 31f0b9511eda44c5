#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

/// The server's end of a connection.
struct connection {
    int socket;

    void send(const std::string& text) const {
        ::send(socket, text.data(), text.size(), MSG_NOSIGNAL);
    }

    /// Empty once the client has closed.
    [[nodiscard]] std::string receive() const {
        std::array<char, 4096> buffer{};
        const auto size = recv(socket, buffer.data(), buffer.size(), 0);
        return {buffer.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
    }

    void wait_for_close() const {
        while (!receive().empty()) {
        }
    }
};

/// A loopback TCP server on a free port. It refuses connections while it is not serving.
class server {
public:
    server() = default;
    server(const server&) = delete;
    server& operator=(const server&) = delete;
    ~server() {
        go_away();
        close(reserved_);
    }

    [[nodiscard]] std::string port() const { return std::to_string(ntohs(address_.sin_port)); }
    [[nodiscard]] std::string url() const { return "http://127.0.0.1:" + port(); }

    /// Calls `handle` for each connection, on a thread of its own, and then closes it.
    void serve(std::function<void(connection)> handle) {
        listener_ = bound_socket();
        listen(listener_, SOMAXCONN);
        acceptor_ = std::jthread{[this, handle = std::move(handle)] {
            std::vector<std::jthread> handlers;
            for (int client = 0;
                 (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
                handlers.emplace_back([&handle, client] {
                    handle({client});
                    close(client);
                });
            }
        }};
    }

    /// Stops listening, and waits for the handlers.
    void go_away() {
        if (!acceptor_.joinable()) return;
        shutdown(listener_, SHUT_RDWR);
        acceptor_.join();
        close(listener_);
    }

private:
    int bound_socket() {
        const int bound = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        const int on = 1;
        setsockopt(bound, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
        auto* address = reinterpret_cast<sockaddr*>(&address_);
        socklen_t size = sizeof address_;
        if (bind(bound, address, size) != 0 || getsockname(bound, address, &size) != 0) {
            throw std::runtime_error{"cannot bind to loopback"};
        }
        return bound;
    }

    sockaddr_in address_{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    int reserved_ = bound_socket();  // Keeps the port ours while nothing listens.
    int listener_ = -1;
    std::jthread acceptor_;
};

struct http_request {
    std::string path;
    std::string body;
};

inline http_request read_request(connection client) {
    std::string text;
    const auto read_more = [&] {
        const auto more = client.receive();
        text += more;
        return !more.empty();
    };
    while (text.find("\r\n\r\n") == std::string::npos) {
        if (!read_more()) return {};
    }
    if (text.find("100-continue") != std::string::npos)
        client.send("HTTP/1.1 100 Continue\r\n\r\n");
    const auto body_start = text.find("\r\n\r\n") + 4;
    const auto length_at = text.find("Content-Length:");
    const auto length = length_at < body_start ? std::stoul(text.substr(length_at + 15)) : 0;
    while (text.size() < body_start + length) {
        if (!read_more()) return {};
    }
    const auto path_start = text.find(' ') + 1;
    return {text.substr(path_start, text.find(' ', path_start) - path_start),
            text.substr(body_start)};
}

inline std::string http_reply(int status, const std::string& body, const std::string& header = "") {
    return "HTTP/1.1 " + std::to_string(status) +
           " Status\r\nConnection: close\r\nContent-Length: " + std::to_string(body.size()) +
           "\r\n" + (header.empty() ? "" : header + "\r\n") + "\r\n" + body;
}
