#pragma once

// Rejects a compiler or a standard library that is too old.
//
// Firmware is the exception. Its newest compiler that we can test is arm-none-eabi-g++ 12, so
// delays.hpp and its includes do not include this header, and use only what GCC 12 has. That is
// why they have `never<T>` for `static_assert(false)`, and an `operator|` of their own.

#include <backoff/base/config.hpp>

// Features, not versions: the newest cross compilers for Windows and Arm64 are GCC 15.
#if __cpp_explicit_this_parameter < 202110L || __cpp_lib_ranges < 202202L
#error "backoff needs C++23 as in GCC 16 or Clang 22: this compiler or standard library is too old"
#include <backoff needs C++23 as in GCC 16 or Clang 22>
#endif
