#include "testbenches/workloads/perf/perf_test.h"

#include <fmt/format.h>

#include <array>

#include "models/base/text.h"

namespace hcasim::bench {
namespace {

std::vector<std::uint32_t> sizes_of(const PerfTest& test, const Config& config) {
    const bool is_datagram = test.options.transport == HCA_UD;
    const std::uint32_t longest = is_datagram ? config.hca.link.mtu : wire::kMaxMessageBytes;
    if (config.all_sizes && config.size) {
        throw InputError("give either --size or --all");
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
    const Bytes size =
        config.size.value_or(Bytes{test.measures_latency ? 2 : std::min(longest, 65536U)});
    if (size.count() > longest) {
        throw InputError(fmt::format(
            "--size: {} is more than {}, {} bytes", hcasim::to_string(size),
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
    if ((options.transport != HCA_RC && test.is_one_sided_read()) ||
        (options.transport == HCA_UD && test.opcode != HCA_WR_SEND)) {
        constexpr std::array kNames{"rc", "uc", "ud", "tcp"};
        throw InputError(
            fmt::format("--transport: {} cannot run on {}", name, kNames.at(options.transport)));
    }
    if (test.measures_latency && options.qps != 1) {
        throw InputError("--qps: a latency test has one QP");
    }
    if (test.is_one_sided_read() && test.inline_size > 0) {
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

void check_depths(const PerfTest& test) {
    const PerfOptions& options = test.options;
    if (options.post_list > options.tx_depth) {
        throw InputError(fmt::format("--post-list: {} requests do not fit a --tx-depth of {}",
                                     options.post_list, options.tx_depth));
    }
    const std::uint32_t depth =
        std::max(options.tx_depth, test.opcode == HCA_WR_SEND ? test.rx_depth : 0);
    if (std::uint64_t{options.qps} * depth > 1U << HCA_MAX_LOG_RING) {
        throw InputError(fmt::format("--qps: {} QPs of depth {} are more than {} WQEs in all",
                                     options.qps, depth, 1U << HCA_MAX_LOG_RING));
    }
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
    test.rx_depth = config.perf.rx_depth.value_or(config.perf.qps > 8192 ? 256 : 512);
    check_options(test, names()[index]);
    check_depths(test);
    test.sizes = sizes_of(test, config);
    test.moderation = config.perf.cq_mod.value_or(default_moderation(test));
    // Receives that no message will ever take would only slow the set-up.
    test.rx_depth = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(test.rx_depth, test.iterations * test.sizes.size()));
    return test;
}

}  // namespace hcasim::bench
