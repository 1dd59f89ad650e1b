#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "testbenches/workloads/script/journal.h"
#include "testbenches/workloads/script/software.h"
#include "testbenches/workloads/script/statements.h"

namespace hcasim::bench::script {

/// Carries out a script's statements, one after another, and checks its expectations.
class Runner : Pinned {
public:
    Runner(const Script& script, std::span<host::Driver* const> drivers)
        : m_script(script), m_software(script, drivers, m_journal) {}

    host::Task<> open() { return m_software.open(); }
    /// Runs the script. Throws SimulationError, with the file and the line, at the first
    /// expectation that fails.
    host::Task<> run();

    bool finished() const { return m_next == m_script.statements.size(); }
    Time last_finish() const { return std::max(m_last_finish, m_journal.last_time()); }
    Time asleep_until() const { return m_asleep_until; }
    /// A sentence on who waits for what. Call it only while the script is unfinished.
    std::string waiting_for() const;

    const Journal& journal() const { return m_journal; }
    const Software& software() const { return m_software; }
    std::uint64_t verified_bytes() const { return m_verified_bytes; }

private:
    /// Carries out any statement that is a verbs call.
    template <class Call>
    host::Task<> perform(const Statement& statement, ObjectId id, const Call& call) {
        return m_software.call(statement, id, call);
    }

    host::Task<> perform(const Statement& statement, ObjectId id, const Query& query);
    host::Task<> perform(const Statement& statement, ObjectId id, const Fill& fill);
    host::Task<> perform(const Statement& statement, ObjectId id, const Wait& wait);
    host::Task<> perform(const Statement& statement, ObjectId id, const ExpectNext& next);
    host::Task<> perform(const Statement& statement, ObjectId id, const ExpectNothing& nothing);
    host::Task<> perform(const Statement& statement, ObjectId id, const ExpectRefused& refused);
    host::Task<> perform(const Statement& statement, ObjectId id, const ExpectState& state);
    host::Task<> perform(const Statement& statement, ObjectId id, const ExpectMemory& memory);
    host::Task<> start(const Statement& statement);
    std::vector<std::byte> bytes_of(const Contents& contents, std::uint64_t length) const;

    const Script& m_script;
    Journal m_journal;
    Software m_software;
    std::size_t m_next = 0;
    /// How many records the current expectation has taken.
    std::uint32_t m_taken = 0;
    Time m_last_finish;
    Time m_asleep_until;
    std::uint64_t m_verified_bytes = 0;
};

}  // namespace hcasim::bench::script
