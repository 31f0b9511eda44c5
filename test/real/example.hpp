#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

/// A running example program, with both of its output streams captured.
class example {
public:
    example(const std::string& name, std::vector<std::string> arguments) {
        const char* folder = std::getenv("EXAMPLES");  // NOLINT(concurrency-mt-unsafe)
        if (folder == nullptr) throw std::runtime_error{"set EXAMPLES to their build folder"};
        std::string path = folder + ("/" + name);
        std::vector<char*> argv{path.data()};
        for (auto& argument : arguments) argv.push_back(argument.data());
        argv.push_back(nullptr);

        if (pipe2(pipe_.data(), O_CLOEXEC) != 0) throw std::runtime_error{"no pipe"};
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, pipe_[1], STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, pipe_[1], STDERR_FILENO);
        const int error = posix_spawn(&pid_, path.c_str(), &actions, nullptr, argv.data(), environ);
        posix_spawn_file_actions_destroy(&actions);
        close(pipe_[1]);
        if (error != 0) throw std::runtime_error{"cannot run " + path};
    }
    example(const example&) = delete;
    example& operator=(const example&) = delete;
    ~example() {
        if (pid_ != 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
        close(pipe_[0]);
    }

    /// Waits until it prints `text`, and returns the rest of that line.
    std::string expect(const std::string& text) {
        std::size_t end = 0;
        while ((end = output_.find('\n', output_.find(text, seen_))) == std::string::npos) {
            if (!read_more()) throw std::runtime_error{"no '" + text + "' in: " + output_};
        }
        const auto start = output_.find(text, seen_) + text.size();
        seen_ = end;
        return output_.substr(start, end - start);
    }

    void ctrl_c() const { kill(pid_, SIGINT); }

    /// Waits for its exit status. Death by a signal gives -1.
    int finish() {
        while (read_more()) {
        }
        int status = 0;
        waitpid(pid_, &status, 0);
        pid_ = 0;
        return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }

    [[nodiscard]] const std::string& output() const { return output_; }

private:
    bool read_more() {
        std::array<char, 4096> buffer{};
        const auto size = read(pipe_[0], buffer.data(), buffer.size());
        if (size > 0) output_.append(buffer.data(), static_cast<std::size_t>(size));
        return size > 0;
    }

    pid_t pid_ = 0;
    std::array<int, 2> pipe_{};
    std::string output_;
    std::size_t seen_ = 0;
};

/// An empty folder that goes with this object.
class scratch_folder {
public:
    scratch_folder() {
        if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error{"cannot make " + path_};
    }
    scratch_folder(const scratch_folder&) = delete;
    scratch_folder& operator=(const scratch_folder&) = delete;
    ~scratch_folder() { std::filesystem::remove_all(path_); }

    std::string operator/(const std::string& name) const { return path_ + "/" + name; }

private:
    std::string path_ = std::filesystem::temp_directory_path() / "backoff-XXXXXX";
};
