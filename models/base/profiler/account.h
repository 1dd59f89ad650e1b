#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace hcasim {

/// What became of each record of an input. A reader meets a record where it reads it, and uses it
/// or leaves it out where it decides, so a record that falls between the two still shows.
class Account {
public:
    /// By the words that follow the count.
    using Counts = std::map<std::string, std::uint64_t, std::less<>>;

    Account() = default;
    /// What the format's records are, such as "lines" or "events".
    explicit Account(std::string unit) : m_unit(std::move(unit)) {}

    void meet(std::uint64_t records = 1) { m_records += records; }
    /// `as` names the kind of record, such as "flows".
    void use(std::string_view as, std::uint64_t records = 1);
    /// `why` follows the count in a note, as in "3 lines after the last flow are ignored".
    void leave_out(std::string_view why, std::uint64_t records = 1);

    const std::string& unit() const { return m_unit; }
    std::uint64_t records() const { return m_records; }
    const Counts& used() const { return m_used; }
    const Counts& left_out() const { return m_left_out; }
    /// The records that were met, less those used or left out. Any but 0 is the reader's fault.
    std::int64_t balance() const;
    /// A sentence for each kind of record that was not used.
    std::vector<std::string> notes() const;

private:
    std::string m_unit = "lines";
    std::uint64_t m_records = 0;
    Counts m_used;
    Counts m_left_out;
};

/// Adds to one of the counts. Beyond a few dozen kinds, new ones are counted together as `rest`,
/// since a file can name any number of them.
void add_count(Account::Counts& counts, std::string_view kind, std::uint64_t more,
               std::string_view rest);
std::uint64_t sum_of(const Account::Counts& counts);

}  // namespace hcasim
