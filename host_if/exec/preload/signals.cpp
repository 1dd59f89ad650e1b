// The library's two signals. The program keeps its own handlers for them, but cannot block them.

#include "host_if/exec/preload/signals.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>
#include <x86intrin.h>

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>

#include "host_if/exec/preload/interpose.h"
#include "host_if/exec/preload/simulator.h"

namespace hcasim::host::preload {
namespace {

using programs::kProbeSignal;
using Action = struct sigaction;

bool signals_are_taken = false;

Action* programs_action(int signal) {
    static std::array<Action, 2> actions;
    const bool is_ours = signals_are_taken && (signal == SIGSEGV || signal == kProbeSignal);
    return is_ours ? &actions[signal == SIGSEGV ? 0 : 1] : nullptr;
}

void pass_on(int signal, siginfo_t* info, void* context) {
    const Action action = *programs_action(signal);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        if (signal == SIGSEGV && (action.sa_handler == SIG_DFL || info->si_code > 0)) {
            const Action fatal{};
            HCASIM_HIDDEN(sigaction)(signal, &fatal, nullptr);
            raise(signal);
        }
        return;
    }
    if ((action.sa_flags & SA_RESETHAND) != 0) {
        *programs_action(signal) = {};
    }
    // A plain handler ignores the other two.
    action.sa_sigaction(signal, info, context);
}

sigset_t without_ours(sigset_t set) {
    if (signals_are_taken) {
        sigdelset(&set, SIGSEGV);
        sigdelset(&set, kProbeSignal);
    }
    return set;
}

// The time-stamp counter

/// The C library reads the real clocks through it, for its own purposes.
bool is_in_vdso(std::uintptr_t address) {
    const std::uintptr_t start = getauxval(AT_SYSINFO_EHDR);
    if (start == 0) {
        return false;
    }
    const auto* header = std::bit_cast<const Elf64_Ehdr*>(start);
    return address - start < std::bit_cast<const Elf64_Phdr*>(start + header->e_phoff)->p_memsz;
}

std::uint64_t counter_at(std::uintptr_t address) {
    // At 10 GHz. perftest takes a rate within 2% of the real processor's for that one.
    constexpr std::int64_t kTickPs = 100;
    if (shared_page() == nullptr || is_in_vdso(address)) {
        const RealCounter real;
        return __rdtsc();
    }
    // The costs of posting and polling are fitted to loops that already read it.
    return read_clock(Time::ps(kTickPs)).in_ps() / kTickPs;
}

void on_fault(int signal, siginfo_t* info, void* context) {
    constexpr std::string_view kRdtsc = "\x0F\x31";
    constexpr std::string_view kRdtscp = "\x0F\x01\xF9";
    greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
    const auto* code = std::bit_cast<const char*>(registers[REG_RIP]);
    for (const std::string_view instruction : {kRdtsc, kRdtscp}) {
        if (info->si_code == SI_KERNEL &&
            std::equal(instruction.begin(), instruction.end(), code)) {
            const std::uint64_t count = counter_at(registers[REG_RIP]);
            registers[REG_RAX] = static_cast<std::uint32_t>(count);
            registers[REG_RDX] = static_cast<greg_t>(count >> 32);
            registers[REG_RCX] = instruction == kRdtscp ? 0 : registers[REG_RCX];
            registers[REG_RIP] += std::ssize(instruction);
            return;
        }
    }
    pass_on(signal, info, context);
}

// Spinning

struct Samples {
    std::uint64_t activity = 0;
    std::int64_t cpu_ns = 0;
    std::size_t count = 0;
    std::array<std::size_t, 16> states{};
};

thread_local Samples samples;

std::int64_t thread_cpu_ns() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

std::size_t hash_of(const mcontext_t& machine) {
    const auto hash = [](const void* bytes, std::size_t count) {
        return std::hash<std::string_view>{}({static_cast<const char*>(bytes), count});
    };
    return hash(machine.gregs, (REG_RIP + 1) * sizeof(greg_t)) ^
           hash(machine.fpregs->_xmm, sizeof machine.fpregs->_xmm);
}

/// A thread that has run, and has all its registers as they were before, is getting nowhere.
bool spins(const mcontext_t& machine) {
    constexpr std::int64_t kLeastRunNs = 10'000;
    if (samples.activity != thread_activity()) {
        samples = {thread_activity()};
    }
    if (thread_cpu_ns() - samples.cpu_ns < kLeastRunNs) {
        return false;
    }
    const std::size_t state = hash_of(machine);
    const bool is_repeat = std::ranges::find(samples.states, state) != samples.states.end();
    samples.states[samples.count++ % samples.states.size()] = state;
    return is_repeat;
}

void on_probe(int signal, siginfo_t* info, void* context) {
    if (info->si_code != SI_TKILL || info->si_pid == getpid()) {
        pass_on(signal, info, context);
        return;
    }
    if (spins(static_cast<ucontext_t*>(context)->uc_mcontext) && shared_page() != nullptr) {
        wait(Ask::spin, Time::never());
    }
    samples.cpu_ns = thread_cpu_ns();
}

}  // namespace

void take_signals() {
    signals_are_taken = true;
    Action action{.sa_flags = SA_SIGINFO | SA_RESTART};
    action.sa_sigaction = on_probe;
    HCASIM_HIDDEN(sigaction)(kProbeSignal, &action, programs_action(kProbeSignal));
    action.sa_sigaction = on_fault;
    action.sa_flags |= SA_ONSTACK | SA_NODEFER;
    sigaddset(&action.sa_mask, kProbeSignal);
    HCASIM_HIDDEN(sigaction)(SIGSEGV, &action, programs_action(SIGSEGV));
    // Whoever started the program may have blocked them.
    sigaddset(&action.sa_mask, SIGSEGV);
    HCASIM_HIDDEN(pthread_sigmask)(SIG_UNBLOCK, &action.sa_mask, nullptr);
    prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
}

RealCounter::RealCounter() {
    prctl(PR_SET_TSC, PR_TSC_ENABLE);
}

RealCounter::~RealCounter() {
    prctl(PR_SET_TSC, signals_are_taken ? PR_TSC_SIGSEGV : PR_TSC_ENABLE);
}

HCASIM_EXPORT int sigaction(int signal, const Action* wanted, Action* before) noexcept {
    Action action = wanted == nullptr ? Action{} : *wanted;
    action.sa_mask = without_ours(action.sa_mask);
    Action* kept = programs_action(signal);
    if (kept == nullptr) {
        return HCASIM_HIDDEN(sigaction)(signal, wanted == nullptr ? nullptr : &action, before);
    }
    if (before != nullptr) {
        *before = *kept;
    }
    *kept = wanted == nullptr ? *kept : action;
    return 0;
}

HCASIM_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
    Action* kept = programs_action(number);
    if (kept == nullptr) {
        return HCASIM_HIDDEN(signal)(number, handler);
    }
    kept->sa_flags = 0;
    return std::exchange(kept->sa_handler, handler);
}

HCASIM_EXPORT int pthread_sigmask(int how, const sigset_t* wanted, sigset_t* before) noexcept {
    const sigset_t set = wanted == nullptr ? sigset_t{} : without_ours(*wanted);
    return HCASIM_HIDDEN(pthread_sigmask)(how, wanted == nullptr ? nullptr : &set, before);
}

HCASIM_EXPORT int sigprocmask(int how, const sigset_t* wanted, sigset_t* before) noexcept {
    return as_minus_one(pthread_sigmask(how, wanted, before));
}

}  // namespace hcasim::host::preload
