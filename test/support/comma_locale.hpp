#pragma once

#include <ctime>
#include <locale>
#include <string>

/// While it lives, the global locale writes 1.234,5 and reads no English date.
class comma_locale {
public:
    comma_locale() = default;
    comma_locale(const comma_locale&) = delete;
    comma_locale& operator=(const comma_locale&) = delete;
    ~comma_locale() { std::locale::global(before_); }

private:
    struct punctuation : std::numpunct<char> {
    protected:
        [[nodiscard]] char do_decimal_point() const override { return ','; }
        [[nodiscard]] char do_thousands_sep() const override { return '.'; }
        [[nodiscard]] std::string do_grouping() const override { return "\3"; }
    };

    struct foreign_dates : std::time_get<char> {
    protected:
        iter_type do_get(iter_type from, iter_type, std::ios_base&, std::ios_base::iostate& state,
                         std::tm*, char, char) const override {
            state |= std::ios_base::failbit;
            return from;
        }
    };

    std::locale before_ = std::locale::global(
        {std::locale{std::locale::classic(), new punctuation}, new foreign_dates});
};
