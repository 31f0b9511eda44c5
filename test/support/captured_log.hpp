#pragma once

#include <iostream>
#include <sstream>
#include <string>

/// While it lives, it gets what is written to `std::cerr`.
class captured_log {
public:
    captured_log() = default;
    captured_log(const captured_log&) = delete;
    captured_log& operator=(const captured_log&) = delete;
    ~captured_log() { std::cerr.rdbuf(real_); }

    [[nodiscard]] std::string text() const { return text_.str(); }

private:
    std::stringbuf text_;
    std::streambuf* real_ = std::cerr.rdbuf(&text_);
};
