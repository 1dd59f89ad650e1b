// Each target gives any bytes to a group of our parsers. A refusal is no finding. A crash, a hang
// or any other exception is one.
#pragma once

#include <string>
#include <string_view>

#include "models/base/error.h"

namespace hcasim::fuzz {

/// Every trace format.
void trace(std::string_view input);
/// Every topology format, and then the routing engines.
void topology(std::string_view input);
/// Forwarding tables, partitions, headroom tables, distributions of sizes, and placements.
void tables(std::string_view input);
/// Configuration files with the values of all keys, opensm.conf, and verbs scripts.
void settings(std::string_view input);
/// Capture files, and the analyser.
void capture(std::string_view input);
/// A packet of either link layer, which must encode back to its own bytes.
void packet(std::string_view input);
/// An ELF file, which then runs for a while.
void elf(std::string_view input);
/// Each line is a packet from GDB. One that starts with $ has its own framing.
void gdb(std::string_view input);
/// What a faulty driver might hand the adapter: commands, WQEs and register writes.
void device(std::string_view input);

template <class Action>
void unless_refused(const Action& action) {
    try {
        action();
    } catch (const InputError& refusal) {
        invariant(*refusal.what() != 0, "a refusal gives its cause");
    }
}

}  // namespace hcasim::fuzz
