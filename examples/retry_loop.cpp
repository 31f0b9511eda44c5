// A retry loop is a range-for loop. This one waits for a lock that another thread holds.

#include <backoff/backoff.hpp>

#include <chrono>
#include <iostream>
#include <latch>
#include <mutex>
#include <thread>

using namespace std::chrono_literals;

int main() {
    std::mutex device;
    std::latch taken{1};
    const std::jthread other_user{[&] {
        const std::scoped_lock lock{device};
        taken.count_down();
        std::this_thread::sleep_for(1s);
    }};
    taken.wait();

    for (auto [attempt, duration, sleep] : backoff::generate_backoff({.jitter = 0.25})) {
        if (const std::unique_lock lock{device, std::try_to_lock}) {
            std::cout << "attempt " << attempt << ": got the device\n";
            return 0;
        }
        std::cout << "attempt " << attempt << ": busy, waiting " << duration / 1ms << " ms\n"
                  << std::flush;
        sleep();
    }
    std::cout << "gave up\n";
    return 1;
}
