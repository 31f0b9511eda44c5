#pragma once

// Everything but asio.hpp, format.hpp, queue.hpp and testing.hpp.

#include <backoff/base/toolchain.hpp>

#include <backoff/delays.hpp>
#include <backoff/generate.hpp>
#include <backoff/http.hpp>
#include <backoff/live.hpp>
#include <backoff/pacer.hpp>
#include <backoff/retry.hpp>
#include <backoff/retry_state.hpp>
#include <backoff/text.hpp>
#include <backoff/validate.hpp>
