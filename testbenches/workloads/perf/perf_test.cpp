#include "testbenches/workloads/perf/perf_test.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "models/base/text.h"

namespace hcasim::bench {
namespace {

std::vector<std::uint32_t> sizes_of(const PerfTest& test, const Config& config) {
    const bool is_datagram = test.options.transport == HCA_UD;
    const std::uint32_t longest = is_datagram ? config.hca.link.mtu : wire::kMaxMessageBytes;
    if (config.all_sizes && config.size) {
        throw InputError("give either --size or --all");
    }
    const std::vector<MixEntry>& mix = test.options.mix;
    if (!mix.empty() && (config.all_sizes || config.size)) {
        throw InputError("--mix has its own sizes, so it takes neither --size nor --all");
    }
    if (test.is_atomic()) {
        if (config.size && config.size != Bytes{wire::kAtomicBytes}) {
            throw InputError("--size: an atomic is always 8 bytes");
        }
        return {wire::kAtomicBytes};
    }
    if (config.all_sizes) {
        std::vector<std::uint32_t> sizes;
        for (std::uint32_t size = 2; size <= std::min(longest, 1U << 23); size *= 2) {
            sizes.push_back(size);
        }
        return sizes;
    }
    const Bytes usual{test.measures_latency ? 2 : std::min(longest, 65536U)};
    const Bytes size =
        mix.empty() ? config.size.value_or(usual) : std::ranges::max(mix, {}, &MixEntry::size).size;
    if (size.count() > longest) {
        throw InputError(fmt::format(
            "--{}: {} is more than {}, {} bytes", mix.empty() ? "size" : "mix",
            hcasim::to_string(size),
            is_datagram ? "a datagram holds at this MTU" : "the longest message", longest));
    }
    if (size.count() == 0 && test.is_ping_pong() && test.opcode == HCA_WR_WRITE) {
        throw InputError("--size: write_lat polls the last byte, so it needs at least one");
    }
    return {size.count32()};
}

std::uint32_t default_inline(const PerfTest& test) {
    if (!test.is_ping_pong()) {
        return 0;
    }
    if (test.options.transport == HCA_UD) {
        return 188;
    }
    return test.opcode == HCA_WR_WRITE ? 220 : 236;
}

std::uint32_t default_moderation(const PerfTest& test) {
    if (test.options.post_list > 1) {
        return test.options.post_list;
    }
    const bool one_long_size = test.sizes.size() == 1 && test.sizes.front() > 8192;
    return one_long_size && !test.options.events ? 1 : 100;
}

void check_options(const PerfTest& test, std::string_view name) {
    const PerfOptions& options = test.options;
    if ((options.transport != HCA_RC && (test.uses(HCA_WR_READ) || test.is_atomic())) ||
        (options.transport == HCA_UD && test.uses(HCA_WR_WRITE))) {
        constexpr std::array kNames{"rc", "uc", "ud", "tcp"};
        throw InputError(fmt::format("--transport: {} cannot run on {}",
                                     options.mix.empty() ? name : "this mix",
                                     kNames.at(options.transport)));
    }
    if (test.measures_latency && options.qps != 1) {
        throw InputError("--qps: a latency test has one QP");
    }
    if (!test.uses(HCA_WR_WRITE) && !test.uses(HCA_WR_SEND) && test.inline_size > 0) {
        throw InputError("--inline: reads and atomics have no data to send inline");
    }
    if (test.measures_latency && (options.bidirectional || options.post_list > 1)) {
        throw InputError(fmt::format("{}: it is for bandwidth tests",
                                     options.bidirectional ? "--bidirectional" : "--post-list"));
    }
    if (options.events && test.is_ping_pong() && test.opcode == HCA_WR_WRITE) {
        throw InputError("--events: write_lat polls memory, because a write raises no event");
    }
    if (test.is_atomic() && (options.memory || options.regions > 1)) {
        throw InputError(fmt::format("{}: an atomic test uses one word for each QP",
                                     options.memory ? "--memory" : "--mrs"));
    }
}

void check_load(const PerfTest& test) {
    const PerfOptions& options = test.options;
    if (test.measures_latency &&
        (options.cores > 1 || !test.takes_turns() || !options.mix.empty())) {
        throw InputError("--cores, --qp-choice and --mix are for bandwidth tests");
    }
    if (options.neighbour_qps > 0 && options.transport == HCA_RAW_PACKET) {
        throw InputError("--neighbour-qps: a TCP test has its load in --background");
    }
    if (options.qps < options.cores) {
        throw InputError(fmt::format("--cores: each of {} needs a QP, and --qps is {}",
                                     options.cores, options.qps));
    }
    if (test.is_atomic() && !options.mix.empty()) {
        throw InputError("--mix: it has writes, reads and sends, so it cannot be an atomic test");
    }
    if (!test.takes_turns() && options.cq_mod.value_or(1) > options.post_list) {
        throw InputError("--cq-mod: a QP that is drawn at random signals the last of every list");
    }
    if (options.address_choice == AddressChoice::zipf && !options.memory) {
        throw InputError("--address-choice: give the --memory in which to choose");
    }
    if (options.events && options.gpu_driven) {
        throw InputError("--events: a GPU polls, because no interrupt reaches it");
    }
    // Vector 0 is taken, and a core has two channels.
    if (constexpr int kMost = (HCA_MSIX_VECTORS - 1) / 2; options.events && options.cores > kMost) {
        throw InputError(fmt::format("--events: the adapter has interrupts for {} cores", kMost));
    }
}

void check_depths(const PerfTest& test) {
    const PerfOptions& options = test.options;
    if (options.post_list > options.tx_depth) {
        throw InputError(fmt::format("--post-list: {} requests do not fit a --tx-depth of {}",
                                     options.post_list, options.tx_depth));
    }
    const std::uint32_t sends =
        test.takes_turns() ? std::min(options.tx_depth, test.iterations) : 1;
    const std::uint32_t depth = std::max(sends, test.uses(HCA_WR_SEND) ? test.rx_depth : 0);
    if (std::uint64_t{options.qps} * depth > 1U << HCA_MAX_LOG_RING) {
        throw InputError(fmt::format("--qps: {} QPs of depth {} are more than {} WQEs in all",
                                     options.qps, depth, 1U << HCA_MAX_LOG_RING));
    }
}

std::uint32_t default_rx_depth(const PerfOptions& options) {
    return std::min(options.qps > 8192 ? 256U : 512U, (1U << HCA_MAX_LOG_RING) / options.qps);
}

std::uint32_t total_weight(const std::vector<MixEntry>& mix) {
    return std::accumulate(
        mix.begin(), mix.end(), 0U,
        [](std::uint32_t sum, const MixEntry& entry) { return sum + entry.weight; });
}

}  // namespace

const std::vector<std::string>& PerfTest::names() {
    static const std::vector<std::string> kNames{"write_bw",  "read_bw",  "send_bw",  "atomic_bw",
                                                 "write_lat", "read_lat", "send_lat", "atomic_lat"};
    return kNames;
}

PerfTest PerfTest::make(std::string_view name, const Config& config) {
    constexpr std::array kOpcodes{HCA_WR_WRITE, HCA_WR_READ, HCA_WR_SEND, HCA_WR_FETCH_ADD};
    const std::size_t index = choose(name, names());
    PerfTest test{kOpcodes[index % kOpcodes.size()], index >= kOpcodes.size(), config.perf};
    if (test.is_atomic() && config.perf.atomic_type == AtomicType::compare_and_swap) {
        test.opcode = HCA_WR_COMPARE_SWAP;
    }
    test.iterations = config.trace.iterations.value_or(index == 0 ? 5000 : 1000);
    test.inline_size = config.perf.inline_size.value_or(Bytes{default_inline(test)}).count32();
    if (test.options.qps == 1 && !test.measures_latency) {
        test.options.qps = test.options.cores;
    }
    check_load(test);
    check_options(test, names()[index]);
    test.sizes = sizes_of(test, config);
    test.moderation = config.perf.cq_mod.value_or(default_moderation(test));
    // Receives that no message will ever take would only slow the set-up.
    const std::uint64_t most_messages =
        test.sizes.size() * test.iterations * (test.takes_turns() ? 1 : test.qps_of(0));
    test.rx_depth = static_cast<std::uint32_t>(std::min<std::uint64_t>(
        config.perf.rx_depth.value_or(default_rx_depth(test.options)), most_messages));
    check_depths(test);
    return test;
}

bool PerfTest::uses(hca_send_opcode wanted) const {
    return options.mix.empty() ? opcode == wanted
                               : std::ranges::any_of(options.mix, [&](const MixEntry& entry) {
                                     return entry.opcode.value_or(opcode) == wanted;
                                 });
}

PerfMessage PerfTest::draw(Random& random, std::uint32_t size) const {
    if (options.mix.empty()) {
        return {opcode, size};
    }
    auto entry = options.mix.begin();
    for (std::uint32_t left = random.below(total_weight(options.mix)); left >= entry->weight;
         ++entry) {
        left -= entry->weight;
    }
    return {entry->opcode.value_or(opcode), entry->size.count32()};
}

double PerfTest::bytes_of_all_sizes() const {
    if (options.mix.empty()) {
        return std::accumulate(sizes.begin(), sizes.end(), 0.0);
    }
    double bytes = 0;
    for (const MixEntry& entry : options.mix) {
        bytes += static_cast<double>(entry.size.count()) * entry.weight;
    }
    return bytes / total_weight(options.mix);
}

}  // namespace hcasim::bench
