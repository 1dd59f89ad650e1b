#include "fabric/plan/partitions.h"

#include <fmt/format.h>

#include <map>

#include "models/base/text.h"
#include "models/io/text_file.h"
#include "models/link/port_tables.h"

namespace hcasim::fabric {
namespace {

constexpr std::uint16_t kDefaultPartition = 0x7FFF;
constexpr std::size_t kMostPartitions = 128;

class PartitionReader {
public:
    PartitionReader(const std::string& path, const Topology& topology, std::uint32_t manager)
        : m_file(path), m_topology(topology), m_manager(manager) {}

    std::vector<std::vector<std::uint16_t>> read() {
        while (m_file.next_line()) {
            const std::string line = with_plain_spaces(m_file.line());
            std::string_view rest = std::string_view(line).substr(0, line.find('#'));
            // A multicast group takes the rest of its line, and has colons of its own.
            while (!(rest = trimmed(rest)).empty() &&
                   !lower_case(rest.substr(0, 4)).starts_with("mgid")) {
                const std::size_t end = std::min(rest.find_first_of(",:;"), rest.size());
                take(trimmed(rest.substr(0, end)), end < rest.size() ? rest[end] : ',');
                rest.remove_prefix(std::min(end + 1, rest.size()));
            }
            if (rest.ends_with(';')) {
                take("", ';');
            }
        }
        if (m_part != Part::between) {
            m_file.fail("the last partition has no ';': is the file truncated?");
        }
        return tables();
    }

private:
    enum class Part : std::uint8_t { between, flags, members };
    /// By host: whether it is a full member.
    using Members = std::map<std::uint32_t, bool>;

    void take(std::string_view item, char after) {
        const std::size_t equals = std::min(item.find('='), item.size());
        const std::string_view name = trimmed(item.substr(0, equals));
        const std::string value =
            lower_case(trimmed(item.substr(std::min(equals + 1, item.size()))));
        if (m_part == Part::between && (!item.empty() || after != ';')) {
            start_partition(name, value);
        } else if (lower_case(name) == "defmember") {
            m_default_is_full = is_full(value);
        } else if (m_part == Part::members && !name.empty()) {
            add_member(name, value.empty() ? m_default_is_full : is_full(value));
        }
        if (after == ';' && m_part == Part::flags) {
            m_file.fail("expected a ':' between the partition and its members");
        }
        if (after != ',') {
            m_part = after == ':' ? Part::members : Part::between;
        }
    }

    /// OpenSM takes any start of these words.
    bool is_full(const std::string& word) const {
        const auto starts = [&word](std::string_view whole) {
            return !word.empty() && whole.starts_with(word);
        };
        if (!starts("full") && !starts("both") && !starts("limited")) {
            m_file.fail(quote(word) + " is not full, limited or both");
        }
        return !starts("limited");
    }

    std::optional<std::uint64_t> number(std::string_view word) const {
        if (lower_case(word).starts_with("0x")) {
            return parse_hex(word);
        }
        const bool is_decimal = word.find_first_not_of("0123456789") == std::string_view::npos;
        return is_decimal ? std::optional{m_file.count(word, "the number", ~0ULL)} : std::nullopt;
    }

    void start_partition(std::string_view name, const std::string& value) {
        std::uint16_t pkey = lower_case(name) == "default" ? kDefaultPartition : 1;
        if (value.empty()) {
            while (pkey != kDefaultPartition && m_partitions.contains(pkey)) {
                ++pkey;
            }
        } else {
            const std::uint64_t given = number(value).value_or(0);
            pkey = given & kDefaultPartition;
            if (pkey == 0 || given > 0xFFFF) {
                m_file.fail(quote(value) + " is not a P_Key from 0x0001 to 0xffff");
            }
        }
        m_members = &m_partitions[pkey];
        if (m_partitions.size() > kMostPartitions) {
            m_file.fail(fmt::format("a port's table holds at most {} partitions", kMostPartitions));
        }
        m_default_is_full = false;
        m_part = Part::flags;
    }

    void add_member(std::string_view name, bool full) {
        const std::optional<std::uint64_t> guid = number(name);
        const std::string word = lower_case(name);
        if (!guid && word != "all" && word != "all_cas" && word != "self" &&
            word != "all_switches" && word != "all_routers") {
            m_file.fail(quote(name) +
                        " is not a port's GUID, ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS or SELF");
        }
        // As in OpenSM, a GUID that is not in the subnet is no error.
        for (std::uint32_t host = 0; host < m_topology.host_count(); ++host) {
            if (word == "all" || word == "all_cas" || (word == "self" && host == m_manager) ||
                guid == m_topology.hosts[host].guid) {
                (*m_members)[host] = full;
            }
        }
    }

    std::vector<std::vector<std::uint16_t>> tables() {
        // Every port is at least a limited member of the default one, and the manager a full
        // member.
        Members& everyone = m_partitions[kDefaultPartition];
        for (std::uint32_t host = 0; host < m_topology.host_count(); ++host) {
            everyone[host] = everyone[host] || host == m_manager;
        }
        std::vector<std::vector<std::uint16_t>> pkeys(m_topology.host_count());
        for (const auto& [pkey, members] : m_partitions) {
            for (const auto& [host, full] : members) {
                // The default partition has the highest key, and comes first.
                pkeys[host].insert(pkeys[host].begin(),
                                   pkey | (full ? link::PortTables::kFullMember : 0));
            }
        }
        return pkeys;
    }

    TextFile m_file;
    const Topology& m_topology;
    std::uint32_t m_manager;
    std::map<std::uint16_t, Members> m_partitions;
    Part m_part = Part::between;
    Members* m_members = nullptr;
    bool m_default_is_full = false;
};

}  // namespace

std::vector<std::vector<std::uint16_t>> read_partitions(const std::string& path,
                                                        const Topology& topology,
                                                        std::uint32_t manager) {
    return PartitionReader(path, topology, manager).read();
}

}  // namespace hcasim::fabric
