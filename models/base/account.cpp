#include "models/base/account.h"

#include <fmt/format.h>

#include "models/base/units.h"

namespace hcasim {

void add_count(Account::Counts& counts, std::string_view kind, std::uint64_t more,
               std::string_view rest) {
    constexpr std::size_t kMostKinds = 48;
    if (more == 0) {
        return;
    }
    if (const auto known = counts.find(kind); known != counts.end()) {
        known->second += more;
        return;
    }
    counts[std::string(counts.size() < kMostKinds ? kind : rest)] += more;
}

std::uint64_t sum_of(const Account::Counts& counts) {
    std::uint64_t sum = 0;
    for (const auto& [kind, count] : counts) {
        sum += count;
    }
    return sum;
}

void Account::use(std::string_view as, std::uint64_t records) {
    add_count(m_used, as, records, "of other kinds");
}

void Account::leave_out(std::string_view why, std::uint64_t records) {
    add_count(m_left_out, why, records, "records of other kinds are left out");
}

std::int64_t Account::balance() const {
    return static_cast<std::int64_t>(m_records - sum_of(m_used) - sum_of(m_left_out));
}

std::vector<std::string> Account::notes() const {
    std::vector<std::string> sentences;
    for (const auto& [why, count] : m_left_out) {
        sentences.push_back(fmt::format("{} {}", with_commas(count), why));
    }
    if (balance() > 0) {
        sentences.push_back(fmt::format("{} {} were read and not used",
                                        with_commas(static_cast<std::uint64_t>(balance())),
                                        m_unit));
    }
    return sentences;
}

}  // namespace hcasim
