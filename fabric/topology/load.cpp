#include "fabric/topology/load.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "fabric/topology/generators.h"
#include "fabric/topology/ports.h"
#include "fabric/topology/readers.h"
#include "models/base/text.h"

namespace hcasim::fabric {
namespace {

using Sizes = std::vector<std::uint32_t>;

struct Form {
    std::string_view kind;
    std::string_view numbers;
    std::size_t least;
    std::size_t most;
    /// Numbers that are left out are 1. A torus has its sides after its hosts a switch.
    Topology (*make)(const Sizes&);
};

Topology make_pair(const Sizes& /*sizes*/) {
    return {.shape = Shape::regular_tree,
            .hosts = std::vector<HostPlan>(2),
            .cables = {{CableEnd::host(0), CableEnd::host(1)}}};
}

Topology make_fat_tree(const Sizes& sizes) {
    const std::uint32_t half = sizes[0] / 2;
    if (sizes[0] % 2 != 0) {
        throw InputError(fmt::format("a fat tree's K must be even, and {} is not", sizes[0]));
    }
    return make_tree({half, half, half, sizes[0], half});
}

Topology make_hypercube(const Sizes& sizes) {
    constexpr std::uint32_t kMostDimensions = 20;
    if (sizes[0] > kMostDimensions) {
        throw InputError(fmt::format("a hypercube has at most {} dimensions", kMostDimensions));
    }
    return make_torus(Sizes(sizes[0], 2), sizes[1]);
}

constexpr auto kForms = std::to_array<Form>({
    {"pair", "", 0, 0, make_pair},
    {"star", "HOSTS", 1, 1,
     [](const Sizes& n) {
         return make_tree({n[0]});
     }},
    {"leaf-spine", "LEAVES,SPINES,HOSTS_PER_LEAF[,CABLES_PER_SPINE]", 3, 4,
     [](const Sizes& n) {
         return make_tree({.hosts_per_leaf = n[2],
                           .leaves_per_pod = n[0],
                           .spines_per_pod = n[1],
                           .spine_bundle = n[3]});
     }},
    {"fat-tree", "K", 1, 1, make_fat_tree},
    {"three-tier", "PODS,LEAVES,SPINES,CORES,HOSTS_PER_LEAF[,CABLES_PER_CORE]", 5, 6,
     [](const Sizes& n) {
         return make_tree({n[4], n[1], n[2], n[0], n[3], 1, n[5]});
     }},
    {"rail", "SERVERS,RAILS,SERVERS_PER_LEAF,SPINES[,CABLES_PER_SPINE]", 4, 5,
     [](const Sizes& n) {
         return make_rails(n[0], n[1], n[2], n[3], n[4]);
     }},
    {"hypercube", "DIMENSIONS[,HOSTS_PER_SWITCH]", 1, 2, make_hypercube},
    {"torus", "AxBx...[,HOSTS_PER_SWITCH]", 1, 2,
     [](const Sizes& n) {
         return make_torus(std::span(n).subspan(1), n[0]);
     }},
    {"dragonfly", "GROUPS,SWITCHES,HOSTS_PER_SWITCH[,CABLES_PER_PAIR]", 3, 4,
     [](const Sizes& n) {
         return make_dragonfly(n[0], n[1], n[2], n[3]);
     }},
});

std::string spelling(const Form& form) {
    return fmt::format("{}{}{}", form.kind, form.numbers.empty() ? "" : ":", form.numbers);
}

const Form* form_of(std::string_view spec) {
    const std::string_view kind = trimmed(spec.substr(0, spec.find(':')));
    const auto* const form = std::ranges::find_if(
        kForms, [kind](const Form& known) { return equal_ignoring_case(known.kind, kind); });
    return form == kForms.end() ? nullptr : form;
}

Sizes parse_sizes(const std::vector<std::string_view>& fields, const Form& form) {
    Sizes sizes;
    for (const std::string_view field : fields) {
        const std::uint64_t size = parse_count(field);
        if (size == 0 || size > kMaxHosts) {
            throw InputError(
                fmt::format("each number of {} is from 1 to {}", spelling(form), kMaxHosts));
        }
        sizes.push_back(static_cast<std::uint32_t>(size));
    }
    return sizes;
}

Topology generate(const Form& form, std::string_view spec) {
    constexpr std::size_t kMostSides = 20;
    const std::string numbers =
        lower_case(trimmed(spec.substr(std::min(spec.find(':'), spec.size() - 1) + 1)));
    std::vector<std::string_view> fields = split(numbers, ',');
    fields.resize(numbers.empty() ? 0 : fields.size());
    const bool is_torus = form.kind == "torus";
    if (fields.size() < form.least || fields.size() > form.most ||
        (is_torus && split(fields[0], 'x').size() > kMostSides)) {
        throw InputError("this topology is written " + spelling(form));
    }
    const Sizes sides = is_torus ? parse_sizes(split(fields[0], 'x'), form) : Sizes{};
    Sizes sizes = parse_sizes({fields.begin() + (is_torus ? 1 : 0), fields.end()}, form);
    const std::string text =
        fmt::format("{}{}{}", fmt::join(sides, "x"), sides.empty() || sizes.empty() ? "" : ",",
                    fmt::join(sizes, ","));
    sizes.resize(form.most - (is_torus ? 1 : 0), 1);
    sizes.insert(sizes.end(), sides.begin(), sides.end());

    Topology topology = form.make(sizes);
    topology.spec = fmt::format("{}{}{}", form.kind, text.empty() ? "" : ":", text);
    return topology;
}

void expect_path(std::string_view spec) {
    std::error_code ignored;
    if (!std::filesystem::exists(file_on_disk(std::string(spec)), ignored)) {
        std::vector<std::string> kinds;
        kinds.reserve(kForms.size());
        for (const Form& form : kForms) {
            kinds.emplace_back(form.kind);
        }
        throw InputError(fmt::format("{} is no file, and none of {}{}", quote(spec),
                                     fmt::join(kinds, ", "),
                                     suggestion(spec.substr(0, spec.find(':')), kinds)));
    }
}

/// With `wanted`, only those that its reader takes.
std::vector<std::string> topologies_in(const std::string& path, const TopologyFormat* wanted) {
    std::vector<std::string> found = files_at(path);
    std::erase_if(found, [wanted](const std::string& file) {
        const TopologyFormat* format = topology_format_of(file);
        return format == nullptr || (wanted != nullptr && format->read != wanted->read);
    });
    return found;
}

std::string topology_file_in(const std::string& folder, const TopologyFormat* wanted) {
    std::vector<std::string> found = files_at(folder);
    if (found.size() != 1) {
        found = topologies_in(folder, wanted);
    }
    if (found.size() != 1) {
        throw InputError(fmt::format("{}: the folder has {} topologies, and must have one",
                                     printable(folder), found.size()));
    }
    return found.front();
}

/// Only such a file has NVSwitches, or uses several ports by itself. The others can be long.
bool is_list_of_links(const std::string& spec) {
    const TopologyFormat* lists = &topology_formats()[choose("simai", topology_format_names())];
    return !spec.empty() && form_of(spec) == nullptr && !topologies_in(spec, lists).empty();
}

/// The switches of a tier, and the cables from each of them to each switch below.
struct Tier {
    std::uint64_t switches;
    std::uint64_t bundle;

    std::string suffix() const { return bundle == 1 ? "" : fmt::format(",{}", bundle); }
};

/// The fewest switches that give each of so many `children` an uplink for each port down.
Tier tier_above(std::uint64_t children, std::uint64_t ports_down, std::uint64_t radix) {
    Tier tier{divide_up(ports_down, radix / children), 0};
    while (ports_down + round_up(ports_down, tier.switches) > radix) {
        ++tier.switches;
    }
    tier.bundle = divide_up(ports_down, tier.switches);
    return tier;
}

}  // namespace

std::vector<std::string> topology_format_names() {
    std::vector<std::string> names;
    for (const TopologyFormat& format : topology_formats()) {
        names.emplace_back(format.name);
    }
    return names;
}

Topology read_topology(const std::string& path, std::string_view format,
                       std::optional<std::uint32_t> ports) {
    const TopologyFormat* named =
        format.empty() ? nullptr : &topology_formats()[choose(format, topology_format_names())];
    const std::string chosen = is_folder(path) ? topology_file_in(path, named) : path;
    const TopologyFormat* found = named != nullptr ? named : topology_format_of(chosen);
    TextFile file(chosen);
    if (found == nullptr) {
        throw InputError(fmt::format(
            "{}: this is no topology in a known format. The formats are {}, and --format "
            "NAME reads the file as one of them",
            file.name(), fmt::join(topology_format_names(), ", ")));
    }
    Topology topology = found->read(file);
    topology.spec = path;
    try {
        use_ports(topology, ports ? *ports : usual_ports(topology));
    } catch (const InputError& error) {
        throw error.at(file.name());
    }
    std::ranges::move(topology.account.notes(), std::back_inserter(topology.notes));
    topology.assign_guids();
    return topology;
}

std::optional<ScaleUpPlan> scale_up_of(const std::string& spec, std::string_view format) {
    return is_list_of_links(spec) ? read_topology(spec, format, 1).scale_up : std::nullopt;
}

std::uint32_t usual_ports_of(const std::string& spec, std::string_view format) {
    return is_list_of_links(spec) ? usual_ports(read_topology(spec, format)) : 1;
}

std::string topology_forms() {
    std::vector<std::string> forms;
    forms.reserve(kForms.size());
    for (const Form& form : kForms) {
        forms.push_back(spelling(form));
    }
    return fmt::format("{}", fmt::join(forms, ", "));
}

Topology load_topology(std::string_view spec, std::string_view format,
                       std::optional<std::uint32_t> ports) {
    const Form* form = form_of(spec);
    if (form == nullptr) {
        expect_path(spec);
        return read_topology(std::string(spec), format, ports);
    }
    Topology topology = generate(*form, spec);
    use_ports(topology, ports.value_or(1));
    topology.assign_guids();
    return topology;
}

std::string canonical_spec(std::string_view spec) {
    if (const Form* form = form_of(spec)) {
        return generate(*form, spec).spec;
    }
    expect_path(spec);
    return std::string(spec);
}

bool is_topology_file(const std::string& path) {
    return !topologies_in(path, nullptr).empty();
}

std::string smallest_tree(std::uint32_t hosts, std::uint32_t radix, std::uint32_t rails) {
    const std::uint32_t half = radix / 2;
    if (hosts <= radix) {
        return fmt::format("star:{}", hosts);
    }
    const auto servers = static_cast<std::uint32_t>(divide_up(hosts, rails));
    if (const std::uint64_t leaves = divide_up(servers, half) * rails;
        rails > 1 && leaves <= radix) {
        const std::uint32_t per_leaf = std::min(servers, half);
        const Tier spines = tier_above(leaves, per_leaf, radix);
        return fmt::format("rail:{},{},{},{}{}", servers, rails, per_leaf, spines.switches,
                           spines.suffix());
    }
    if (const std::uint64_t leaves = divide_up(hosts, half); leaves <= radix) {
        const Tier spines = tier_above(leaves, half, radix);
        return fmt::format("leaf-spine:{},{},{}{}", leaves, spines.switches, half, spines.suffix());
    }
    if (const std::uint64_t pods = divide_up(hosts, half * half); pods <= radix) {
        const Tier cores = tier_above(pods, half, radix);
        return fmt::format("three-tier:{0},{1},{1},{2},{1}{3}", pods, half, cores.switches,
                           cores.suffix());
    }
    std::uint64_t k = 2;
    while (k * k * k / 4 < hosts) {
        k += 2;
    }
    return fmt::format("fat-tree:{}", k);
}

}  // namespace hcasim::fabric
