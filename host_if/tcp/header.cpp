#include "host_if/tcp/header.h"

namespace hcasim::host::tcp {
namespace {

constexpr std::uint32_t kAckFlag = 0x10;
constexpr std::uint32_t kEceFlag = 0x40;
// Each is two NOPs, and then the option's kind and length.
constexpr std::uint32_t kTimestampOption = 0x0101080A;
constexpr std::uint32_t kSackOption = 0x0101050A;
constexpr std::uint32_t kWordBytes = 4;

std::uint32_t word_at(std::span<const std::byte> bytes, std::size_t index) {
    std::uint32_t word = 0;
    for (const std::byte byte : bytes.subspan(index * kWordBytes, kWordBytes)) {
        word = word << 8 | std::to_integer<std::uint32_t>(byte);
    }
    return word;
}

std::uint64_t nearest_to(std::uint64_t known, std::uint32_t low_bits) {
    return known + static_cast<std::int32_t>(low_bits - static_cast<std::uint32_t>(known));
}

}  // namespace

std::vector<std::byte> encode(const Header& header) {
    constexpr std::uint32_t kFullWindow = 0xFFFF;
    const std::uint32_t flags = kAckFlag | (header.echoes_congestion ? kEceFlag : 0);
    const Block sack = header.sack.value_or(Block{});
    std::vector<std::byte> bytes;
    bytes.reserve(header.bytes());
    for (const std::uint64_t word : std::initializer_list<std::uint64_t>{
             std::uint32_t{header.port} << 16 | header.port, header.sequence, header.acknowledged,
             header.bytes() / kWordBytes << 28 | flags << 16 | kFullWindow, 0, kTimestampOption,
             header.timestamp, header.echoed_timestamp, kSackOption, sack.begin, sack.end}) {
        for (int shift = 24; shift >= 0 && bytes.size() < header.bytes(); shift -= 8) {
            bytes.push_back(static_cast<std::byte>(word >> shift));
        }
    }
    return bytes;
}

std::uint16_t port_of(std::span<const std::byte> segment) {
    return static_cast<std::uint16_t>(word_at(segment, 0));
}

Header decode(std::span<const std::byte> segment, std::uint64_t incoming, std::uint64_t outgoing) {
    Header header{port_of(segment),
                  nearest_to(incoming, word_at(segment, 1)),
                  nearest_to(outgoing, word_at(segment, 2)),
                  (word_at(segment, 3) >> 16 & kEceFlag) != 0,
                  word_at(segment, 6),
                  word_at(segment, 7)};
    if ((word_at(segment, 3) >> 28) * kWordBytes > kHeaderBytes) {
        header.sack = {nearest_to(outgoing, word_at(segment, 9)),
                       nearest_to(outgoing, word_at(segment, 10))};
    }
    return header;
}

}  // namespace hcasim::host::tcp
