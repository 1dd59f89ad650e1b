// Each fuzz target feeds arbitrary bytes to a group of parsers. An InputError is a correct refusal;
// a crash, a hang or any other exception is a bug.
#pragma once

#include <string>
#include <string_view>

#include "models/base/error.h"

namespace hcasim::fuzz {

/// Fuzzes the reader of every trace format.
void trace(std::string_view input);
/// Fuzzes the reader of every topology format, and then the routing engines.
void topology(std::string_view input);
/// Fuzzes forwarding tables, P_Key partitions, headroom tables, size distributions and placements.
void tables(std::string_view input);
/// Fuzzes configuration files with the values of all keys, opensm.conf, and verbs scripts.
void settings(std::string_view input);
/// Fuzzes the readers of capture files, and the protocol analyser.
void capture(std::string_view input);
/// Decodes a packet of either link layer, which must encode back to the same bytes.
void packet(std::string_view input);
/// Loads the input as an ELF file, and runs it for a while.
void elf(std::string_view input);
/// Fuzzes the GDB server. Each line is a packet; one that starts with $ has its own framing.
void gdb(std::string_view input);
/// Hands the adapter what a faulty driver might: commands, WQEs and register writes.
void device(std::string_view input);

/// Runs `action`, and accepts an InputError from it as long as that gives a cause.
template <class Action>
void unless_refused(const Action& action) {
    try {
        action();
    } catch (const InputError& refusal) {
        invariant(*refusal.what() != 0, "a refusal gives its cause");
    }
}

}  // namespace hcasim::fuzz
