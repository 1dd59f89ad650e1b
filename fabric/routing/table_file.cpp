#include "fabric/routing/table_file.h"

#include <fmt/format.h>

#include <map>

#include "fabric/topology/lids.h"
#include "models/base/text.h"
#include "models/io/text_file.h"

namespace hcasim::fabric {
namespace {

constexpr std::string_view kHeading = "unicast lids";
constexpr std::uint64_t kNoRouteInFile = 255;

/// Finds a node by something that only one has.
template <class Key>
class Directory {
public:
    void add(const Key& key, std::uint32_t node) {
        const auto [entry, is_new] = m_nodes.try_emplace(key, node);
        entry->second = is_new ? node : kNone;
    }

    std::uint32_t find(const Key& key) const {
        const auto entry = m_nodes.find(key);
        return entry == m_nodes.end() ? kNone : entry->second;
    }

private:
    std::map<Key, std::uint32_t> m_nodes;
};

class TableReader {
public:
    explicit TableReader(const Topology& topology) : m_topology(topology) {
        m_routes.tables.assign(topology.switch_count(),
                               {std::vector(topology.host_count(), kNoPort)});
        for (std::uint32_t node = 0; node < topology.switch_count(); ++node) {
            m_switch_guids.add(topology.switches[node].guid, node);
            m_switch_names.add(topology.switches[node].name, node);
        }
        for (std::uint32_t host = 0; host < topology.host_count(); ++host) {
            m_host_guids.add(topology.hosts[host].guid, host);
            m_host_names.add(topology.hosts[host].name, host);
            m_host_lids.add(topology.hosts[host].lid, host);
        }
    }

    void read(TextFile file) {
        m_switch = kNone;
        while (file.next_line()) {
            const std::string line = with_plain_spaces(file.line());
            const std::string lower = lower_case(line);
            if (lower.starts_with(kHeading)) {
                start_table(file, line);
            } else if (lower.starts_with("multicast")) {
                m_switch = kNone;
            } else if (lower.starts_with("0x") && m_switch != kNone) {
                read_entry(file, line);
            }
        }
    }

    Routes finish() { return std::move(m_routes); }

private:
    static std::uint64_t guid_in(std::string_view line) {
        const std::size_t place = lower_case(line).find("guid 0x");
        const std::string_view rest = place == std::string_view::npos ? "" : line.substr(place + 5);
        return parse_hex(rest.substr(0, rest.find_first_of(" :"))).value_or(0);
    }

    static std::string between(std::string_view line, char open, char close) {
        const std::size_t first = line.find(open);
        const std::size_t last = line.rfind(close);
        return first < last && last != std::string_view::npos
                   ? printable(line.substr(first + 1, last - first - 1))
                   : "";
    }

    void start_table(const TextFile& file, std::string_view line) {
        std::string name = between(line, '(', ')');
        name = name.starts_with('\'') ? between(name, '\'', '\'') : name;
        m_switch = m_switch_guids.find(guid_in(line));
        m_switch = m_switch != kNone ? m_switch : m_switch_names.find(name);
        if (m_switch == kNone) {
            file.fail(fmt::format("{} has no switch {:#018x}, {}", printable(m_topology.spec),
                                  guid_in(line), quote(name)));
        }
        if (!m_seen.try_emplace(m_switch, file.name()).second) {
            file.fail(fmt::format("{} has a table already, in {}", quote(name), m_seen[m_switch]));
        }
    }

    std::uint32_t host_of(std::string_view line, std::uint64_t lid) const {
        if (lower_case(line).find("switch portguid") != std::string_view::npos) {
            return kNone;
        }
        if (guid_in(line) == 0) {
            return lid == 0 ? kNone : m_host_lids.find(lid);
        }
        const std::uint32_t host = m_host_guids.find(guid_in(line));
        return host != kNone ? host : m_host_names.find(between(line, '\'', '\''));
    }

    void read_entry(const TextFile& file, std::string_view line) {
        const std::vector<std::string_view> words = split_words(line);
        const std::optional<std::uint64_t> lid = parse_hex(words[0]);
        if (!lid || words.size() < 2) {
            file.fail("expected a LID and a port");
        }
        const std::uint64_t port = file.count(words[1], "the port", kNoPort - 1);
        const SwitchPlan& plan = m_topology.switches[m_switch];
        const std::uint32_t host = host_of(line, *lid);
        if (host == kNone || port == 0 || (port == kNoRouteInFile && plan.ports < port)) {
            return;
        }
        if (port > plan.ports) {
            file.fail(fmt::format("{} has no cable on port {}", quote(plan.name), port));
        }
        // A host with several LIDs is reached by its first.
        PortIndex& entry = m_routes.tables[m_switch].ports[host];
        entry = entry == kNoPort ? static_cast<PortIndex>(port - 1) : entry;
    }

    const Topology& m_topology;
    Routes m_routes;
    std::uint32_t m_switch = kNone;
    std::map<std::uint32_t, std::string> m_seen;
    Directory<std::uint64_t> m_switch_guids;
    Directory<std::string> m_switch_names;
    Directory<std::uint64_t> m_host_guids;
    Directory<std::string> m_host_names;
    Directory<std::uint64_t> m_host_lids;
};

std::vector<std::string> table_files_at(const std::string& path) {
    std::vector<std::string> files = files_at(path);
    std::erase_if(files, [](const std::string& file) {
        const std::string start = lower_case(with_plain_spaces(TextFile(file).beginning()));
        return start.find(kHeading) == std::string::npos;
    });
    return files;
}

}  // namespace

bool is_folder_with_tables(const std::string& path) {
    return is_folder(path) && !table_files_at(path).empty();
}

Routes read_tables(const std::string& path, const Topology& topology) {
    check_table_size(topology);
    const std::vector<std::string> files = table_files_at(path);
    if (files.empty()) {
        throw InputError(printable(path) +
                         ": has no forwarding table, which starts with 'Unicast lids'");
    }
    TableReader reader(topology);
    for (const std::string& file : files) {
        reader.read(TextFile(file));
    }
    return reader.finish();
}

std::string tables_as_text(const Topology& topology, const Routes& routes) {
    std::string text;
    const auto out = std::back_inserter(text);
    for (std::uint32_t node = 0; node < topology.switch_count(); ++node) {
        const SwitchPlan& plan = topology.switches[node];
        fmt::format_to(out, "{} [0-{}] of switch Lid {} guid {:#018x} ('{}'):\n", kHeading,
                       lids_needed(topology), lid_of_switch(topology, node), plan.guid, plan.name);
        std::uint32_t count = 0;
        for (std::uint32_t host = 0; host < topology.host_count(); ++host) {
            if (const PortIndex port = routes.tables[node].ports[host]; port != kNoPort) {
                fmt::format_to(out, "{:#06x} {:03} # Channel Adapter portguid {:#018x}: '{}'\n",
                               lid_of_host(host), port + 1, topology.hosts[host].guid,
                               topology.description_of(host));
                ++count;
            }
        }
        fmt::format_to(out, "{} lids dumped\n", count);
    }
    return text;
}

}  // namespace hcasim::fabric
