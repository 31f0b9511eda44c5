#pragma once

#include <backoff/schedule/options.hpp>

#include <chrono>

namespace backoff::presets {

/// Calls to a remote service.
inline constexpr options http{.retries = 5,
                              .min = std::chrono::milliseconds{500},
                              .max = std::chrono::seconds{30},
                              .jitter = jitter::full};

/// Deadlocks and serialisation failures in a database server.
inline constexpr options database{.retries = 7,
                                  .min = std::chrono::milliseconds{100},
                                  .max = std::chrono::seconds{5},
                                  .increment = std::chrono::milliseconds{200},
                                  .jitter = jitter::full};

/// A lock that others hold briefly.
inline constexpr options lock_contention{.retries = 7,
                                         .min = std::chrono::milliseconds{50},
                                         .max = std::chrono::seconds{2},
                                         .increment = std::chrono::milliseconds{100},
                                         .jitter = jitter::full};

/// A slow device: more attempts than `http`, in less time.
inline constexpr options conservative{.retries = 7,
                                      .min = std::chrono::milliseconds{500},
                                      .max = std::chrono::seconds{10},
                                      .increment = std::chrono::milliseconds{500},
                                      .jitter = jitter::full};

/// A connection that must always come back. The pacer's default.
inline constexpr options reconnect{.retries = unlimited,
                                   .min = std::chrono::milliseconds{100},
                                   .max = std::chrono::minutes{3},
                                   .jitter = 0.15};

/// Work that nobody waits for, and that should outlast a restart. The queue's default.
inline constexpr options background{.jitter = 0.5};

/// Many small items, of which a few fail for a moment.
inline constexpr options queue{.retries = 2,
                               .min = std::chrono::milliseconds{50},
                               .max = std::chrono::seconds{10},
                               .increment = std::chrono::milliseconds{50}};

}  // namespace backoff::presets
