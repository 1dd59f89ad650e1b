#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/base/pinned.h"
#include "models/io/input_file.h"
#include "models/wire/frame.h"

struct pcap;

namespace hcasim::wire {

/// A packet of a capture, from its Ethernet header or its LRH on.
struct CapturedPacket {
    bool is_ethernet = true;
    Octets bytes;

    Decoded decode() const {
        return is_ethernet ? decode_ethernet(bytes) : decode_infiniband(bytes);
    }
};

/// Reads pcap and pcapng files of Ethernet, InfiniBand, ERF, raw IP or Linux's cooked captures.
class CaptureReader : Pinned {
public:
    static std::vector<std::string> format_names() { return {"pcap", "pcapng"}; }
    /// "pcap" or "pcapng", if the file starts as one.
    static std::optional<std::string> format_of(const std::string& path);

    // Both throw InputError.
    explicit CaptureReader(const std::string& path);
    std::optional<CapturedPacket> next();

private:
    std::FILE* open_stream();
    [[noreturn]] void fail(std::string_view place, std::string_view cause) const;

    InputFile m_input;
    /// What reading threw, since that cannot pass through libpcap.
    std::exception_ptr m_failure;
    std::unique_ptr<pcap, void (*)(pcap*)> m_file;
    std::uint64_t m_packets = 0;
};

}  // namespace hcasim::wire
