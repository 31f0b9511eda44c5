#pragma once

// Calls a gRPC service through outages and hung calls, behind a breaker.

#include <backoff/backoff.hpp>

#include <greeter.grpc.pb.h>
#include <grpcpp/grpcpp.h>

#include <charconv>
#include <chrono>
#include <iostream>
#include <optional>
#include <stop_token>
#include <string>

/// A channel's wait to reconnect grows to two minutes by default, so calls would go on failing long
/// after the server is back.
inline auto make_channel(const std::string& address, std::chrono::milliseconds longest_reconnect) {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS,
                     static_cast<int>(longest_reconnect.count()));
    return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

inline backoff::verdict verdict_for(const grpc::Status& status, const grpc::ClientContext& call) {
    using backoff::verdict;
    if (status.ok()) return verdict::accept;
    // A call that ran out of time may have been done, so retry that only if it is safe to repeat.
    if (status.error_code() != grpc::UNAVAILABLE && status.error_code() != grpc::DEADLINE_EXCEEDED)
        return verdict::give_up;

    const auto& trailers = call.GetServerTrailingMetadata();
    const auto pushback = trailers.find("grpc-retry-pushback-ms");
    if (pushback == trailers.end()) return verdict::retry;
    // A value that is negative or unreadable asks for no retry at all.
    int count = -1;
    const char* end = pushback->second.end();
    const bool is_number = std::from_chars(pushback->second.begin(), end, count).ptr == end;
    return is_number && count >= 0 ? verdict::retry_after(std::chrono::milliseconds{count})
                                   : verdict::give_up;
}

class greeter_client {
public:
    explicit greeter_client(const std::string& address,
                            std::chrono::milliseconds longest_reconnect = std::chrono::seconds{1})
        : stub_{make_channel(address, longest_reconnect)} {}

    std::optional<std::string> greet(const std::string& name, const std::stop_token& stop) {
        using namespace std::chrono_literals;
        greeter::Text request;
        request.set_text(name);
        greeter::Text reply;
        std::optional<grpc::ClientContext> context;
        const auto call = [&](backoff::step_view step) {
            context.emplace();  // Each serves one call only.
            context->set_deadline(std::chrono::system_clock::now() +
                                  *step.time_left<std::chrono::milliseconds>());
            // A channel that no call waits on makes progress only every 5 s.
            context->set_wait_for_ready(true);
            const std::stop_callback cancel{stop, [&] { context->TryCancel(); }};
            return stub_.Greet(&*context, request, &reply);
        };
        const auto classify = [&](const grpc::Status& status) {
            return verdict_for(status, *context);
        };
        const auto outcome = backoff::try_retry(backoff::presets::http, call, classify,
                                                {.timeout = 20s,
                                                 .attempt_timeout = 2s,
                                                 .stop = stop,
                                                 .breaker = &breaker_,
                                                 .on_event = log_failure});
        return outcome ? std::optional{reply.text()} : std::nullopt;
    }

private:
    static void log_failure(const backoff::event& event) {
        if (event.error) std::cerr << event << '\n';
    }

    greeter::Greeter::Stub stub_;
    backoff::circuit_breaker breaker_;  // One for each backend.
};
