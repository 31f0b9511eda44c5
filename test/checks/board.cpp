// A board for examples/firmware.cpp under QEMU. Its sensor is never ready, and it prints each wait.

#include <array>
#include <cstdint>

namespace {

/// Semihosting: the emulator carries out the request.
void ask_emulator([[maybe_unused]] std::uintptr_t request,
                  [[maybe_unused]] std::uintptr_t argument) {
#if defined(__arm__)
    asm volatile("mov r0, %0; mov r1, %1; bkpt 0xab"
                 :
                 : "r"(request), "r"(argument)
                 : "r0", "r1", "memory");
#endif
}

constexpr std::uintptr_t print_text = 0x04;
constexpr std::uintptr_t leave = 0x18;
constexpr std::uintptr_t as_success = 0x20026;
constexpr std::uintptr_t as_failure = 0x20023;

}  // namespace

extern "C" {

bool wait_for_sensor();

std::uint32_t device_id() { return 42; }
bool is_sensor_ready() { return false; }

void wait_nanoseconds(std::uint32_t count) {
    std::array<char, 12> text{};
    char* first = &text[10];
    *first = '\n';
    for (; count != 0; count /= 10) *--first = static_cast<char>('0' + count % 10);
    ask_emulator(print_text, reinterpret_cast<std::uintptr_t>(first));
}

void reset_handler() { ask_emulator(leave, wait_for_sensor() ? as_failure : as_success); }

struct vector_table {
    std::uintptr_t stack_top;
    void (*reset)();
};
[[gnu::section(".vectors"), gnu::used]] extern const vector_table vectors{0x20004000,
                                                                          reset_handler};
}
