// This process's link to the simulator. All of it may be called from a signal's handler.
#pragma once

#include <poll.h>

#include <span>

#include "host_if/exec/common/calls.h"
#include "host_if/exec/common/channel.h"

namespace hcasim::host::preload {

using programs::Ask;

/// Null in a process that hcasim did not start, where the library changes nothing.
const programs::SharedPage* shared_page();
std::uint64_t ring_writes();

// These need a shared page.

/// The process's clock, which runs ahead of the simulation by what reading it has cost.
Time now();
/// Reads it, as a program does.
Time read_clock(Time cost);
/// Sends a request that signals do not interrupt.
programs::Reply ask(programs::Request request, int* descriptor = nullptr);

enum class Woken : std::uint8_t { by_simulator, by_descriptor, by_signal };

/// The last of any descriptors is the function's own. `mask` is as for ppoll().
Woken wait(Ask kind, Time deadline, std::span<pollfd> descriptors = {},
           const sigset_t* mask = nullptr);
/// A queue was empty. It lets time pass, so that the next look may fare better.
void idle();

/// Gives an errno.
template <class Call>
int call(Call& arguments, int* descriptor = nullptr) {
    return shared_page() == nullptr ? ENODEV
                                    : ask({.ask = Ask::call,
                                           .call = programs::index_of_call<Call>(),
                                           .argument = &arguments},
                                          descriptor)
                                          .error;
}

template <class Call>
int call(Call&& arguments) {
    return call(arguments, nullptr);
}

/// Blocks as a read of the queue's descriptor would. Gives an errno.
int take_event(programs::Name queue, int descriptor, programs::ProgramEvent& event);

void note_spawn();
/// In the child of a fork, which is a process of its own.
void leave_parent();
/// It changes whenever this thread does anything that the simulator hears of.
std::uint64_t thread_activity();

}  // namespace hcasim::host::preload
