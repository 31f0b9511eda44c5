#pragma once

#include <pthread.h>

#include <csignal>
#include <stop_token>
#include <thread>

/// A token that Ctrl-C or SIGTERM stops. Call it once, before any other thread starts.
inline std::stop_token stop_on_ctrl_c() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);

    // request_stop() is not safe in a signal handler, so a thread waits for the signal.
    std::stop_source source;
    std::thread{[signals, source]() mutable {
        int received = 0;
        sigwait(&signals, &received);
        source.request_stop();
    }}.detach();
    return source.get_token();
}
