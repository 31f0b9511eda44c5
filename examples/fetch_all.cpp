// Fetches many URLs at once on one thread, with libcurl's multi interface. Each has a retry_state,
// so one that waits holds up no other.

#include <backoff/backoff.hpp>

#include "ctrl_c.hpp"
#include "curl.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <iostream>
#include <list>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using std::chrono::steady_clock;

namespace {

struct fetch {
    std::string url;
    backoff::retry_state retries;
    curl_request request = new_request(url);
    std::string body{};  // NOLINT(readability-redundant-member-init)
    /// When the next attempt starts. Empty while one is under way, and once the loop has ended.
    std::optional<steady_clock::time_point> due = steady_clock::now();
};

void start(fetch& one, CURLM* multi) {
    one.due.reset();
    if (!one.retries.start_attempt()) return;
    one.body.clear();
    CURL* request = one.request.get();
    curl_easy_setopt(request, CURLOPT_PRIVATE, &one);
    curl_easy_setopt(request, CURLOPT_WRITEDATA, &one.body);
    curl_easy_setopt(
        request, CURLOPT_WRITEFUNCTION, +[](char* data, std::size_t, std::size_t size, void* body) {
            static_cast<std::string*>(body)->append(data, size);
            return size;
        });
    limit_time(request, one.retries.time_left<milliseconds>());
    curl_multi_add_handle(multi, request);
}

void finish(CURL* request, CURLcode code, CURLM* multi) {
    char* owner = nullptr;
    curl_easy_getinfo(request, CURLINFO_PRIVATE, &owner);
    fetch& one = *reinterpret_cast<fetch*>(owner);
    curl_multi_remove_handle(multi, request);

    const auto failure = failure_of(request, code);
    const auto wait =
        failure ? one.retries.finish_attempt(failure->verdict, std::make_exception_ptr(*failure))
                : one.retries.finish_attempt(backoff::verdict::accept);
    if (wait) one.due = steady_clock::now() + *wait;
    if (!failure) std::cout << one.url << ": " << one.body.size() << " bytes\n" << std::flush;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 2) {
        std::cerr << "usage: fetch_all URL...\n";
        return 2;
    }
    const auto stop = stop_on_ctrl_c();
    curl_global_init(CURL_GLOBAL_DEFAULT);
    std::list<fetch> all;
    const curl_multi multi = new_multi();
    const std::stop_callback wake{stop, [&] { curl_multi_wakeup(multi.get()); }};

    for (int i = 1; i < argc; ++i) {
        const auto log = [url = argv[i]](const backoff::event& event) {
            if (event.error) std::cerr << url << ": " << event << '\n';
        };
        all.push_back({argv[i], backoff::retry_state{
                                    backoff::presets::http,
                                    {.timeout = 1min, .attempt_timeout = 20s, .on_event = log}}});
    }

    const auto has_ended = [](const fetch& one) { return one.retries.reason().has_value(); };
    while (!stop.stop_requested()) {
        int count = 0;
        curl_multi_perform(multi.get(), &count);
        while (const CURLMsg* done = curl_multi_info_read(multi.get(), &count)) {
            finish(done->easy_handle, done->data.result, multi.get());
        }
        milliseconds idle = 1min;
        for (fetch& one : all) {
            if (one.due && *one.due <= steady_clock::now()) start(one, multi.get());
            if (one.due)
                idle = std::clamp(std::chrono::ceil<milliseconds>(*one.due - steady_clock::now()),
                                  0ms, idle);
        }
        if (std::ranges::all_of(all, has_ended)) break;
        curl_multi_poll(multi.get(), nullptr, 0, static_cast<int>(idle.count()), nullptr);
    }
    const auto has_succeeded = [](const fetch& one) {
        return one.retries.reason() == backoff::reason::succeeded;
    };
    return std::ranges::all_of(all, has_succeeded) ? 0 : 1;
}
