#include "../support/test.hpp"
#include "example.hpp"
#include "server.hpp"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <map>
#include <mutex>

TEST_CASE("eight SQLite writers contend, and the count is exact") {
    const scratch_folder folder;
    example writers{"sqlite_writers", {folder / "counter.db"}};
    CHECK(writers.finish() == 0);
    CHECK(std::stoi(writers.expect("counter 80 after ")) > 0);
}

TEST_CASE("the reconnecting client follows a server that goes away and comes back") {
    server feed;
    example client{"reconnect", {feed.port()}};
    const auto next_wait_ms = [&] { return std::stoi(client.expect("reconnecting in ")); };
    CHECK(next_wait_ms() <= 115);
    CHECK(next_wait_ms() >= 170);

    std::atomic<bool> may_close = false;
    feed.serve([&](connection to) {
        to.send("first life\n");
        may_close.wait(false);
    });
    client.expect("first life");
    std::this_thread::sleep_for(1s);  // Long enough to count as stable.
    may_close = true;
    may_close.notify_all();
    feed.go_away();
    CHECK(next_wait_ms() <= 115);
    CHECK(next_wait_ms() >= 170);

    feed.serve([](connection to) {
        to.send("second life\n");
        to.wait_for_close();
    });
    client.expect("second life");
    client.ctrl_c();
    CHECK(client.finish() == 0);
}

TEST_CASE("the asynchronous client waits for a server that starts late") {
    server late;
    example client{"async_client", {late.port()}};
    client.expect("Connection refused");
    client.expect("Connection refused");
    late.serve([](connection to) { to.send("hello at last\n"); });
    CHECK(client.expect("hello") == " at last");
    CHECK(client.finish() == 0);
}

TEST_CASE("1,000 files reach a flaky server with an outage, and just the bad two are listed") {
    const scratch_folder folder;
    for (int i = 0; i < 1000; ++i) std::ofstream{folder / (std::to_string(i) + " #?.txt")} << i;

    std::mutex mutex;
    int outage_left = 200;  // In requests, so that it ends however slow the machine is.
    std::map<std::string, int> requests;
    std::map<std::string, std::string> stored;
    int active = 0;
    int most_active = 0;
    server web;
    const auto store = [&](connection client) {
        const auto [path, body] = read_request(client);
        if (body.empty()) return;
        std::unique_lock lock{mutex};
        most_active = std::max(most_active, ++active);
        lock.unlock();
        std::this_thread::sleep_for(1ms);
        lock.lock();
        --active;
        const int number = std::stoi(body);
        const int earlier = requests[path]++;
        if (number % 37 == 0 && earlier == 0) return;  // The connection drops.
        if (stored.size() >= 300 && number != 13 && earlier < 3 && outage_left-- > 0) return;
        int status = number == 7 || (number % 10 == 0 && earlier == 0) ? 503 : 201;
        if (number == 13) status = 403;
        if (status == 201) stored[path] = body;
        client.send(http_reply(status, "page"));
    };
    web.serve(store);

    example upload{"upload", {folder / "", web.url()}};
    CHECK(upload.finish() == 1);
    web.go_away();
    CHECK(outage_left <= 0);
    CHECK(stored.size() == 998);
    CHECK(stored["/999%20%23%3F.txt"] == "999");
    CHECK(most_active <= 8);
    CHECK(most_active > 1);
    CHECK(contains(upload.output(), "\ruploaded 998 of 1000\n"));
    CHECK(contains(upload.output(), "\"13 #?.txt\": HTTP 403 (permanent, attempts: 1)\n"));
    CHECK(contains(upload.output(), "\"7 #?.txt\": HTTP 503 (exhausted, attempts: 8)\n"));
    CHECK(std::ranges::count(upload.output(), '\n') == 3);
}

TEST_CASE("many transfers on one thread are each retried, and one that waits holds up no other") {
    std::mutex mutex;
    std::map<std::string, int> requests;
    server web;
    web.serve([&](connection client) {
        const auto path = read_request(client).path;
        const std::scoped_lock lock{mutex};
        const int earlier = requests[path]++;
        std::string reply = http_reply(earlier == 0 ? 503 : 200, "content");
        if (earlier == 1) reply.resize(reply.size() - 3);
        if (path == "/missing") reply = http_reply(404, "page");
        if (path == "/later") reply = http_reply(429, "page", "Retry-After: 50");
        client.send(reply);
    });
    std::vector urls{web.url() + "/later", web.url() + "/missing"};
    for (int i = 0; i < 50; ++i) urls.push_back(web.url() + "/" + std::to_string(i));

    example client{"fetch_all", urls};
    for (int i = 0; i < 50; ++i) client.expect(": 7 bytes");
    client.ctrl_c();
    CHECK(client.finish() == 1);
    web.go_away();
    CHECK(contains(client.output(), "/missing: gave up (permanent) at attempt 0"));
    CHECK(requests["/later"] == 1);
    CHECK(requests["/missing"] == 1);
    CHECK(requests["/49"] == 3);
}

TEST_CASE("the last of many transfers ends the program") {
    server web;
    web.serve([](connection client) {
        read_request(client);
        client.send(http_reply(200, "content"));
    });
    CHECK(example{"fetch_all", {web.url(), web.url()}}.finish() == 0);
}
