#pragma once

/// All that the shared object shows to the program that loads it.
extern "C" int run_monitor(int argc, char** argv);
