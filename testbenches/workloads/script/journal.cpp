#include "testbenches/workloads/script/journal.h"

#include <algorithm>
#include <iterator>

namespace hcasim::bench::script {

void Journal::add_state(Record record) {
    keep(std::move(record));
}

void Journal::add_refusal(Record record) {
    const Record* kept = keep(std::move(record));
    m_refusals[kept->line.value_or(0)].push_back(kept);
}

void Journal::add(Record record, ObjectId object, Channel channel) {
    m_channels[{object, channel}].push_back(keep(std::move(record)));
}

const Record* Journal::keep(Record record) {
    m_last_time = std::max(m_last_time, record.time);
    return &m_records.emplace_back(std::move(record));
}

const Record* Journal::take(ObjectId object, Channel channel) {
    return take_from(m_channels[{object, channel}]);
}

const Record* Journal::take_refusal(std::uint32_t line) {
    return take_from(m_refusals[line]);
}

const Record* Journal::take_from(Untaken& untaken) {
    if (untaken.empty()) {
        return nullptr;
    }
    const Record* oldest = untaken.front();
    untaken.pop_front();
    return oldest;
}

std::vector<Record> Journal::in_time_order() const {
    // Each host's CPU runs a little ahead of the calendar, so they were not added in order.
    std::vector<Record> records(m_records.begin(), m_records.end());
    std::stable_sort(records.begin(), records.end(), [](const Record& left, const Record& right) {
        return left.time < right.time;
    });
    return records;
}

std::vector<const Record*> Journal::untaken_errors() const {
    std::vector<const Record*> errors;
    for (const auto& [line, untaken] : m_refusals) {
        errors.insert(errors.end(), untaken.begin(), untaken.end());
    }
    for (const auto& [channel, untaken] : m_channels) {
        std::copy_if(untaken.begin(), untaken.end(), std::back_inserter(errors),
                     [](const Record* record) { return record->is_error; });
    }
    std::stable_sort(errors.begin(), errors.end(), [](const Record* left, const Record* right) {
        return left->time < right->time;
    });
    return errors;
}

}  // namespace hcasim::bench::script
