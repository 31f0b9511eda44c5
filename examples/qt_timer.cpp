// Retries from Qt's event loop, which never blocks: prints a file that may not be there yet.

#include <backoff/retry_state.hpp>

#include <QCoreApplication>
#include <QFile>
#include <QTimer>
#include <chrono>
#include <exception>
#include <iostream>
#include <stdexcept>

using namespace std::chrono_literals;

namespace {

class reader {
public:
    explicit reader(const QString& path) : file_{path} {
        timer_.setSingleShot(true);
        timer_.setTimerType(Qt::PreciseTimer);  // A coarse one may fire early.
        timer_.callOnTimeout([this] { attempt(); });
        timer_.start(0ms);
    }

private:
    void attempt() {
        if (retries_.start_attempt()) {
            const auto wait = file_.open(QIODevice::ReadOnly)
                                  ? retries_.finish_attempt(backoff::verdict::accept)
                                  : retries_.finish_attempt(backoff::verdict::retry, error());
            if (wait) {
                timer_.start(std::chrono::ceil<std::chrono::milliseconds>(*wait));
                return;
            }
        }
        if (file_.isOpen()) std::cout << file_.readAll().toStdString();
        QCoreApplication::exit(file_.isOpen() ? 0 : 1);
    }

    [[nodiscard]] std::exception_ptr error() const {
        return std::make_exception_ptr(std::runtime_error{file_.errorString().toStdString()});
    }

    QFile file_;
    QTimer timer_;  // A member, so that no attempt follows the reader's destruction.
    // Qt makes a macro of `forever`.
    backoff::retry_state retries_{{.retries = backoff::unlimited, .max = 2s, .jitter = 0.5},
                                  {.timeout = 1min, .on_event = [](const backoff::event& event) {
                                       std::cerr << event << '\n';
                                   }}};
};

}  // namespace

int main(int argc, char** argv) {
    const QCoreApplication application{argc, argv};
    if (argc != 2) {
        std::cerr << "usage: qt_timer FILE\n";
        return 2;
    }
    reader waiting{QCoreApplication::arguments().at(1)};
    return QCoreApplication::exec();
}
