#pragma once

#include <span>

#include "fabric/topology/topology.h"
#include "models/io/text_file.h"

namespace hcasim::fabric {

// Each reader throws InputError.

/// Its default form, what it prints with `--ports`, and ibsim's net files.
Topology read_ibnetdiscover(TextFile& file);
Topology read_iblinkinfo(TextFile& file);
/// HPCC's list of links, and its descendants'.
Topology read_link_list(TextFile& file);
Topology read_htsim_tiers(TextFile& file);
Topology read_slurm_switches(TextFile& file);

struct TopologyFormat {
    /// As `fabric.format` takes it.
    std::string_view name;
    Topology (*read)(TextFile&);
};

std::span<const TopologyFormat> topology_formats();
/// By the file's content. Null if it is none of them.
const TopologyFormat* topology_format_of(const std::string& path);

}  // namespace hcasim::fabric
