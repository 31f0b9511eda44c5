// Jobs that many machines share. PostgreSQL holds them, and delay_after says when each is due.
// The database is the one that libpq's variables name: PGHOST, PGDATABASE and so on.

#include <backoff/backoff.hpp>

#include "number.hpp"
#include "postgres.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <iostream>
#include <memory>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

namespace {

constexpr const char* usage = R"(usage: job_table create
       job_table add PAYLOAD
       job_table work LEASE_SECONDS PROGRAM   until no job is open, runs PROGRAM with a payload as its input
)";

constexpr backoff::options policy{.retries = 3, .min = 400ms, .jitter = backoff::jitter::equal};

void create(database& db) {
    db.once(R"(CREATE TABLE jobs (
        id bigserial PRIMARY KEY,
        payload text NOT NULL,
        state text NOT NULL DEFAULT 'open',
        attempts integer NOT NULL DEFAULT 0,
        run_at timestamptz NOT NULL DEFAULT now()))");
    db.once("CREATE INDEX ON jobs (run_at) WHERE state = 'open'");
}

// A claim counts the attempt and hides the job for a lease. So the job of a worker that dies comes
// back by itself, and one that kills every worker is buried in the end.
constexpr const char* claim = R"(
    UPDATE jobs SET attempts = attempts + 1, run_at = now() + $1 * interval '1 second'
    WHERE id = (SELECT id FROM jobs WHERE state = 'open' AND run_at <= now()
                ORDER BY run_at LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING id, attempts, payload)";

// A success counts however late it is. The others count only while the job is still this worker's:
// once its lease has run out and another has claimed it, `attempts` no longer matches.
constexpr const char* succeed = "UPDATE jobs SET state = 'done' WHERE id = $1";
constexpr const char* fail = R"(
    UPDATE jobs SET state = $3, run_at = now() + $4 * interval '1 microsecond'
    WHERE id = $1 AND attempts = $2 AND state = 'open')";
constexpr const char* give_back = R"(
    UPDATE jobs SET attempts = attempts - 1, run_at = now() WHERE id = $1 AND attempts = $2)";

/// Throws if the program cannot be started, which is not the job's fault.
bool succeeds(std::string program, const std::string& payload) {
    // As input, since an argument has a limit on its size and may be taken for an option.
    const auto close = [](std::FILE* open) { std::fclose(open); };
    const std::unique_ptr<std::FILE, decltype(close)> input{std::tmpfile()};
    if (!input || std::fputs(payload.c_str(), input.get()) < 0 ||
        std::fseek(input.get(), 0, SEEK_SET) != 0) {
        throw std::system_error{errno, std::generic_category(), "cannot store a payload"};
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(input.get()), STDIN_FILENO);
    const std::array<char*, 2> argv{program.data(), nullptr};
    pid_t child = 0;
    const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        throw std::system_error{error, std::generic_category(), "cannot run " + program};
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0;
}

void work(database& db, const std::string& lease_seconds, const std::string& program) {
    while (!db.until_done("SELECT 1 FROM jobs WHERE state = 'open' LIMIT 1").empty()) {
        const auto job = db.until_done(claim, lease_seconds);
        if (job.empty()) {
            std::this_thread::sleep_for(100ms);
            continue;
        }
        const int attempts = std::stoi(job[1]);
        try {
            if (attempts <= policy.retries + 1 && succeeds(program, job[2])) {
                db.until_done(succeed, job[0]);
                continue;
            }
        } catch (const std::system_error&) {
            db.until_done(give_back, job[0], job[1]);
            throw;
        }
        const auto wait = backoff::delay_after(policy, attempts);
        const std::string state = wait ? "open" : "buried";
        db.until_done(fail, job[0], job[1], state, std::to_string(wait.value_or(0s) / 1us));
    }
}

}  // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> args(argv + 1, argv + argc);
    if (args.size() == 1 && args[0] == "create") {
        database db;
        create(db);
    } else if (args.size() == 2 && args[0] == "add") {
        database{}.once("INSERT INTO jobs (payload) VALUES ($1)", args[1]);
    } else if (args.size() == 3 && args[0] == "work" && whole_number(args[1]) > 0) {
        database db;
        work(db, args[1], args[2]);
    } else {
        std::cerr << usage;
        return 2;
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
