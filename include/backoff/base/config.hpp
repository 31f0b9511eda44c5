#pragma once

// The version, and macros for all that depends on the compiler or the platform.

// GCC 12 reports 202100 for C++23. A compiler continues after #error, but not after a missing
// header, so the #include suppresses the errors that would follow. Its name repeats the message,
// because clang-scan-deps does not print an #error.
#if __cplusplus <= 202002L && (!defined(_MSVC_LANG) || _MSVC_LANG <= 202002L)
#error "backoff needs C++23 as in GCC 16 or Clang 22: compile with -std=c++23"
#include <backoff needs C++23 as in GCC 16 or Clang 22>
#endif

#define BACKOFF_VERSION_MAJOR 0
#define BACKOFF_VERSION_MINOR 5
#define BACKOFF_VERSION_PATCH 0

#include <version>

// Whether the standard library has a system beneath it, with a steady clock, thread-local variables
// and a heap. Otherwise this is bare metal. MinGW without threads has those and does not say so.
#if defined(__GLIBCXX__) && !defined(_GLIBCXX_HAS_GTHREADS) && \
    !defined(_GLIBCXX_USE_CLOCK_MONOTONIC) && !defined(_WIN32)
#define BACKOFF_HAS_SYSTEM 0
#elif defined(_LIBCPP_HAS_MONOTONIC_CLOCK) && !_LIBCPP_HAS_MONOTONIC_CLOCK
#define BACKOFF_HAS_SYSTEM 0
#else
#define BACKOFF_HAS_SYSTEM 1
#endif

// The standard library has neither fork() nor pthread_condattr_setclock(), so only these two
// macros test the system's name.
#if BACKOFF_HAS_SYSTEM && (defined(__unix__) || defined(__APPLE__)) && !defined(_WIN32)
#define BACKOFF_HAS_FORK 1
#else
#define BACKOFF_HAS_FORK 0
#endif
#if BACKOFF_HAS_FORK && !defined(__APPLE__)
#define BACKOFF_HAS_CONDITION_CLOCK 1
#else
#define BACKOFF_HAS_CONDITION_CLOCK 0
#endif

// A standard library that was built without threads has no std::stop_token.
#if defined(__cpp_lib_jthread)
#define BACKOFF_HAS_STOP_TOKEN 1
#else
#define BACKOFF_HAS_STOP_TOKEN 0
#endif

// Inlining is what lets literal options fold into constants, at -Os too. With no optimisation
// nothing folds, and it would only slow the build down.
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define BACKOFF_INLINE [[gnu::always_inline]] inline
#define BACKOFF_INLINE_LAMBDA __attribute__((always_inline))
#else
#define BACKOFF_INLINE inline
#define BACKOFF_INLINE_LAMBDA
#endif

// Rare paths are kept out of line, or they take the registers of the common one.
#if defined(__GNUC__)
#define BACKOFF_NOINLINE [[gnu::noinline]]
#define BACKOFF_COLD [[gnu::cold]] inline
#else
#define BACKOFF_NOINLINE
#define BACKOFF_COLD inline
#endif

// For what a program must have only one of, even if its libraries use -fvisibility=hidden.
#if defined(__GNUC__) && !defined(_WIN32)
#define BACKOFF_VISIBLE [[gnu::visibility("default")]]
#else
#define BACKOFF_VISIBLE
#endif

// The linker keeps one copy of an inline function. So code that throws or catches stands in
// `namespace backoff BACKOFF_MODE`, which gives it other names where exceptions are off.
#if defined(__cpp_exceptions)
#define BACKOFF_MODE
#else
#define BACKOFF_MODE ::inline no_exceptions
#endif
