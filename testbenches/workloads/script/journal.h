#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "testbenches/results/script_record.h"
#include "testbenches/workloads/script/statements.h"

namespace hcasim::bench::script {

/// Every record of a run, and which of them no expectation has taken yet.
class Journal {
public:
    void add_state(Record record);
    void add_refusal(Record record);
    void add(Record record, ObjectId object, Channel channel);

    /// take() and take_refusal() give the oldest record that is not yet taken, or null.
    const Record* take(ObjectId object, Channel channel);
    const Record* take_refusal(std::uint32_t line);

    std::vector<Record> in_time_order() const;
    /// The refusals, failed completions and error events that are left, in order of time.
    std::vector<const Record*> untaken_errors() const;
    Time last_time() const { return m_last_time; }

private:
    using Untaken = std::deque<const Record*>;

    const Record* keep(Record record);
    static const Record* take_from(Untaken& untaken);

    /// A deque, so that the pointers stay valid.
    std::deque<Record> m_records;
    std::map<std::pair<ObjectId, Channel>, Untaken> m_channels;
    /// The refusals that are not yet taken, by the line of the refused statement.
    std::map<std::uint32_t, Untaken> m_refusals;
    Time m_last_time;
};

}  // namespace hcasim::bench::script
