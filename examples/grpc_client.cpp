// Greets each name through the client of grpc_client.hpp. Ctrl-C ends it.

#include "ctrl_c.hpp"
#include "grpc_client.hpp"

#include <iostream>

int main(int argc, char** argv) {
    if (argc < 3) {
        std::cerr << "usage: grpc_client HOST:PORT NAME...\n";
        return 2;
    }
    const auto stop = stop_on_ctrl_c();
    greeter_client client{argv[1]};
    int status = 0;
    for (int i = 2; i < argc; ++i) {
        const auto greeting = client.greet(argv[i], stop);
        if (greeting) std::cout << *greeting << '\n';
        if (!greeting) status = 1;
    }
    return status;
}
