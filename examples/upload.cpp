// Uploads a folder with libcurl, eight files at a time, and lists what failed and why.

#include <backoff/queue.hpp>

#include "ctrl_c.hpp"
#include "curl.hpp"

#include <chrono>
#include <filesystem>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

namespace fs = std::filesystem;

namespace {

void put(const std::string& url, const fs::path& path, backoff::step_view step,
         const std::stop_token& stop) {
    const auto file = open_file(path, "rb");
    const std::unique_ptr<char, decltype(&curl_free)> name{
        curl_easy_escape(nullptr, path.filename().c_str(), 0), curl_free};
    const auto request = new_request(url + "/" + name.get());
    curl_easy_setopt(request.get(), CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(request.get(), CURLOPT_READDATA, file.get());
    curl_easy_setopt(request.get(), CURLOPT_INFILESIZE_LARGE,
                     static_cast<curl_off_t>(fs::file_size(path)));
    curl_easy_setopt(
        request.get(), CURLOPT_WRITEFUNCTION,
        +[](char*, std::size_t, std::size_t size, void*) { return size; });
    perform(request.get(), step.time_left<std::chrono::milliseconds>(), stop);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3 || !fs::is_directory(argv[1])) {
        std::cerr << "usage: upload FOLDER URL\n";
        return 2;
    }
    const auto stop = stop_on_ctrl_c();
    curl_global_init(CURL_GLOBAL_DEFAULT);
    std::vector<fs::path> files;
    for (const auto& entry : fs::directory_iterator{argv[1]}) {
        if (entry.is_regular_file()) files.push_back(entry.path());
    }

    // The handler and on_event are called one at a time, so these need no lock.
    std::vector<backoff::failure<fs::path>> failures;
    std::size_t uploaded = 0;
    const auto show_progress = [&](const backoff::event& event) {
        if (event.reason != backoff::reason::succeeded) return;
        std::cout << "\ruploaded " << ++uploaded << " of " << files.size() << std::flush;
    };
    backoff::retry_queue<fs::path> queue{
        [&](const fs::path& path, const std::stop_token& token, backoff::step_view step) {
            put(argv[2], path, step, token);
        },
        [&](backoff::failure<fs::path> failed) { failures.push_back(std::move(failed)); },
        {.concurrency = 8,
         .classifier = http_verdict,
         .context = {
             .attempt_timeout = std::chrono::minutes{5}, .stop = stop, .on_event = show_progress}}};

    std::vector<fs::path> refused;
    for (const auto& path : files) {
        if (!queue.enqueue(path)) refused.push_back(path);
    }
    queue.drain();

    std::cout << '\n';
    for (const auto& [id, path, error, reason, attempts] : failures) {
        std::cout << path.filename() << ": " << backoff::describe(error) << " (" << reason
                  << ", attempts: " << attempts << ")\n";
    }
    for (const auto& path : refused) std::cout << path.filename() << ": not started\n";
    return uploaded == files.size() ? 0 : 1;
}
