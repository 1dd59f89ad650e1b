#include <algorithm>
#include <array>

#include "models/base/text.h"
#include "traces/readers/common/format.h"
#include "traces/readers/tables/readers.h"
#include "traces/readers/tables/training_step.h"

namespace hcasim::traces {
namespace {

Likeness like_table(std::string_view beginning) {
    return is_strategy(first_word(beginning)) ? Likeness::certain : Likeness::none;
}

Likeness like_aicb(std::string_view beginning) {
    const std::string text = lower_case(with_plain_spaces(beginning));
    const auto has = [&text](std::string_view part) {
        return text.find(part) != std::string::npos;
    };
    // The log of a job that runs AICB has these words too.
    if (has("comm_type") && has("msg_size") && !has("nccl info ")) {
        return Likeness::certain;
    }
    const std::string word = lower_case(first_word(beginning));
    const bool opens_section =
        word.starts_with("[rank") || (word.starts_with('[') && has("pp_stage"));
    return opens_section ? Likeness::possible : Likeness::none;
}

LayerTable table_of(Source& source) {
    const std::string format = lower_case(source.options().format);
    TextFile file = source.open(0);
    const bool is_told = format.empty() || format == "layer-table";
    return read_layer_table(file, is_told ? std::nullopt : std::optional(format == "simai-table"));
}

Summary summarise_table(Source& source) {
    const LayerTable table = table_of(source);
    Summary summary{
        .ranks = table.ranks.value_or(0), .notes = table.notes, .account = table.account};
    std::uint64_t compute_ns = 0;
    std::uint64_t update_ns = 0;
    for (const Layer& layer : table.layers) {
        for (const LayerPhase& phase :
             {layer.forward, layer.input_gradient, layer.weight_gradient}) {
            compute_ns += phase.compute.in_ps() / 1000;
            summary.collectives += phase.collective ? 1 : 0;
            summary.collective_bytes += phase.collective ? phase.bytes : 0;
        }
        update_ns += layer.update.in_ps() / 1000;
    }
    summary.details = {
        {"layers", table.layers.size()}, {"compute_ns", compute_ns}, {"update_ns", update_ns}};
    return summary;
}

Reading read_table(Source& source) {
    return {training_steps(table_of(source), source.options())};
}

}  // namespace

std::span<const Format> table_formats() {
    static constexpr auto kFormats = std::to_array<Format>({
        {.name = "layer-table",
         .recognise = like_table,
         .read = read_table,
         .repeats = true,
         .summarise = summarise_table},
        {.name = "astra-sim-table",
         .read = read_table,
         .repeats = true,
         .summarise = summarise_table},
        {.name = "simai-table", .read = read_table, .repeats = true, .summarise = summarise_table},
        {"aicb-csv", like_aicb, read_aicb},
    });
    return kFormats;
}

}  // namespace hcasim::traces
