#pragma once

#include <span>

#include "fabric/topology/topology.h"
#include "models/io/text_file.h"

namespace hcasim::fabric {

// Each reader throws InputError.

/// Reads ibnetdiscover's default output, what it prints with `--ports`, or an ibsim net file.
Topology read_ibnetdiscover(TextFile& file);
Topology read_iblinkinfo(TextFile& file);
/// Reads the list of links that HPCC's ns-3 simulator and its descendants use.
Topology read_link_list(TextFile& file);
Topology read_htsim_tiers(TextFile& file);
Topology read_slurm_switches(TextFile& file);

struct TopologyFormat {
    /// The format's name, as `fabric.format` takes it.
    std::string_view name;
    Topology (*read)(TextFile&);
};

std::span<const TopologyFormat> topology_formats();
/// Detects a file's format from its content. Null if it matches none.
const TopologyFormat* topology_format_of(const std::string& path);

}  // namespace hcasim::fabric
