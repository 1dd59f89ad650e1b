#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace hcasim {

/// Counts what became of each record of an input file. A reader calls meet() where it reads a
/// record, and use() or leave_out() where it decides, so a record that it forgets still shows.
class Account {
public:
    /// Numbers of records, keyed by the words that follow the number in a report.
    using Counts = std::map<std::string, std::uint64_t, std::less<>>;

    Account() = default;
    /// `unit` says what the format's records are, such as "lines" or "events".
    explicit Account(std::string unit) : m_unit(std::move(unit)) {}

    void meet(std::uint64_t records = 1) { m_records += records; }
    /// Counts records as used. `as` names their kind, such as "flows".
    void use(std::string_view as, std::uint64_t records = 1);
    /// Counts records as ignored. `why` follows the number in a note, as in "3 lines after the last
    /// flow are ignored".
    void leave_out(std::string_view why, std::uint64_t records = 1);

    const std::string& unit() const { return m_unit; }
    std::uint64_t records() const { return m_records; }
    const Counts& used() const { return m_used; }
    const Counts& left_out() const { return m_left_out; }
    /// The records that were met, less those used or left out. Anything but 0 is a reader's bug.
    std::int64_t balance() const;
    /// A sentence for each kind of record that was not used.
    std::vector<std::string> notes() const;

private:
    std::string m_unit = "lines";
    std::uint64_t m_records = 0;
    Counts m_used;
    Counts m_left_out;
};

/// Adds `more` to the count of `kind`. Beyond a few dozen kinds, new ones are counted together as
/// `rest`, since a file can name any number of them.
void add_count(Account::Counts& counts, std::string_view kind, std::uint64_t more,
               std::string_view rest);
std::uint64_t sum_of(const Account::Counts& counts);

}  // namespace hcasim
