// Eight writers share one SQLite file with no busy timeout, and lose no update.

#include <backoff/backoff.hpp>

#include <sqlite3.h>

#include <atomic>
#include <chrono>
#include <iostream>
#include <latch>
#include <memory>
#include <string>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

namespace {

auto connect(const char* path) {
    sqlite3* db = nullptr;
    sqlite3_open(path, &db);  // If this fails, so does the first statement.
    return std::unique_ptr<sqlite3, decltype(&sqlite3_close)>{db, sqlite3_close};
}

int execute(sqlite3* db, const char* sql) {
    return sqlite3_exec(db, sql, nullptr, nullptr, nullptr);
}

int read_counter(sqlite3* db, int& value) {
    const auto store = [](void* target, int, char** columns, char**) {
        *static_cast<int*>(target) = std::stoi(columns[0]);
        return 0;
    };
    return sqlite3_exec(db, "SELECT n FROM counter", store, &value, nullptr);
}

// The whole transaction is retried. Its snapshot is stale once another writer has committed, so
// retrying the UPDATE alone would never succeed.
int increment(sqlite3* db) {
    int seen = 0;
    int rc = execute(db, "PRAGMA synchronous = NORMAL; BEGIN");
    if (rc == SQLITE_OK) rc = read_counter(db, seen);
    std::this_thread::sleep_for(1ms);  // Work that depends on what was read.
    const auto update = "UPDATE counter SET n = " + std::to_string(seen + 1) + "; COMMIT";
    if (rc == SQLITE_OK) rc = execute(db, update.c_str());
    if (rc != SQLITE_OK) execute(db, "ROLLBACK");
    return rc;
}

backoff::verdict classify(int rc) {
    if (rc == SQLITE_OK) return backoff::verdict::accept;
    // The low byte covers extended codes such as SQLITE_BUSY_SNAPSHOT.
    return (rc & 0xff) == SQLITE_BUSY ? backoff::verdict::retry : backoff::verdict::give_up;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) {
        std::cerr << "usage: sqlite_writers NEW_DATABASE_FILE\n";
        return 2;
    }
    const auto db = connect(argv[1]);
    if (execute(db.get(), "CREATE TABLE counter AS SELECT 0 AS n; PRAGMA journal_mode = WAL") !=
        SQLITE_OK) {
        std::cerr << argv[1] << ": " << sqlite3_errmsg(db.get()) << '\n';
        return 1;
    }

    std::atomic<int> retries = 0;
    std::latch ready{8};
    const auto write = [&] {
        const auto own = connect(argv[1]);
        ready.arrive_and_wait();
        for (int i = 0; i < 10; ++i) {
            const auto outcome = backoff::try_retry(
                backoff::presets::lock_contention, [&] { return increment(own.get()); }, classify);
            retries += outcome.attempts - 1;
            if (!outcome)
                std::cerr << outcome.reason << ": " << sqlite3_errstr(outcome.value()) << '\n';
        }
    };
    std::vector<std::jthread> writers(8);
    for (auto& writer : writers) writer = std::jthread{write};
    writers.clear();

    int count = 0;
    read_counter(db.get(), count);
    std::cout << "counter " << count << " after " << retries << " retries\n";
    return count == 80 ? 0 : 1;
}
