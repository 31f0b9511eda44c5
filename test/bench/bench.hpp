#pragma once

#include <benchmark/benchmark.h>
#include <valgrind/callgrind.h>

namespace bench {

/// Succeeds, though the compiler cannot know that.
inline bool (*operation)() = [] { return true; };

/// Times `Call`. Under callgrind, counts its instructions instead, in a dump named `name`.
template <auto Call>
void measure(benchmark::State& state, const char* name) {
    constexpr int counted_calls = 1000;  // scripts/bench divides by this.
    // Through a pointer, so that every case is one real call and none is folded into the loop.
    const volatile auto call = Call;
    benchmark::DoNotOptimize(call());  // Seeds the thread and binds library calls.
    if (RUNNING_ON_VALGRIND != 0) {
        CALLGRIND_ZERO_STATS;
        for (int i = 0; i < counted_calls; ++i) call();
        CALLGRIND_DUMP_STATS_AT(name);
    }
    for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(call());
}

}  // namespace bench

#define BENCH_CASE(function)            \
    const auto* const function##_case = \
        benchmark::RegisterBenchmark(#function, bench::measure<function>, #function)
