// Cortex-M firmware that polls a busy sensor, with no exceptions, heap or threads.
// The library gives the delays, and the board does its own waiting.

#include <backoff/delays.hpp>

#include <chrono>
#include <cstdint>

using namespace std::chrono_literals;

// The board's drivers.
extern "C" {
std::uint32_t device_id();
bool is_sensor_ready();
void wait_nanoseconds(std::uint32_t count);
}

extern "C" bool wait_for_sensor() {
    // There is no entropy here, so each device's own number keeps it out of step with the others.
    for (const auto delay :
         backoff::delays({.min = 1ms, .max = 100ms, .jitter = 0.5, .seed = device_id()})) {
        if (is_sensor_ready()) return true;
        wait_nanoseconds(static_cast<std::uint32_t>(delay.count()));  // `max` fits 32 bits.
    }
    return is_sensor_ready();
}
