#include "monitor.h"

int main(int argc, char** argv) {
    return run_monitor(argc, argv);
}
