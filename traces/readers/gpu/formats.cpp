#include <algorithm>
#include <array>

#include "models/base/text.h"
#include "traces/readers/common/format.h"
#include "traces/readers/gpu/chakra_records.h"
#include "traces/readers/gpu/readers.h"

namespace hcasim::traces {
namespace {

Likeness like_chakra(std::string_view beginning) {
    return looks_like_chakra(beginning) ? Likeness::certain : Likeness::none;
}

Likeness like_kineto(std::string_view beginning) {
    const std::string_view word = first_word(beginning);
    const auto has = [beginning](std::string_view key) {
        return beginning.find(key) != std::string_view::npos;
    };
    if (!word.starts_with('{')) {
        return word.starts_with('[') && has("\"ph\"") ? Likeness::certain : Likeness::none;
    }
    const bool is_profile = has("\"traceEvents\"") || has("\"schemaVersion\"") ||
                            has("\"deviceProperties\"") || has("\"distributedInfo\"");
    return is_profile ? Likeness::certain : Likeness::possible;
}

}  // namespace

std::span<const Format> gpu_formats() {
    static constexpr auto kFormats = std::to_array<Format>({
        {.name = "chakra",
         .recognise = like_chakra,
         .read = read_chakra,
         .has_several_files = true,
         .is_binary = true},
        {.name = "kineto",
         .recognise = like_kineto,
         .read = read_kineto,
         .has_several_files = true},
    });
    return kFormats;
}

}  // namespace hcasim::traces
