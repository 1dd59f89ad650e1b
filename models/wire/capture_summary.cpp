#include "models/wire/capture_summary.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include "models/wire/capture_reader.h"

namespace hcasim::wire {
namespace {

std::string address_text(const Frame& frame, bool source) {
    if (frame.network == Network::infiniband) {
        return fmt::format("LID {}", source ? frame.lrh.slid : frame.lrh.dlid);
    }
    std::array<char, INET6_ADDRSTRLEN> text{};
    if (frame.grh) {
        return inet_ntop(AF_INET6, (source ? frame.grh->source : frame.grh->destination).data(),
                         text.data(), text.size());
    }
    const std::uint32_t address = htonl(source ? frame.ipv4.source : frame.ipv4.destination);
    return inet_ntop(AF_INET, &address, text.data(), text.size());
}

class Summariser {
public:
    void add(const Decoded& packet) {
        using Kind = Decoded::Kind;
        CaptureSummary& summary = m_summary;
        ++summary.packets;
        summary.pfc_frames += packet.kind == Kind::pfc ? 1 : 0;
        summary.uet_packets += packet.kind == Kind::uet ? 1 : 0;
        if (packet.kind == Kind::other || packet.kind == Kind::pfc || packet.kind == Kind::uet) {
            return;
        }
        ++summary.rdma_packets;
        if (packet.kind == Kind::rdma) {
            ++(packet.icrc_ok ? summary.icrc_ok : summary.icrc_bad);
        } else {
            ++(packet.kind == Kind::truncated ? summary.truncated : summary.malformed);
        }
        if (packet.vcrc_ok) {
            ++(*packet.vcrc_ok ? summary.vcrc_ok : summary.vcrc_bad);
        }
        if (packet.has_header) {
            ++summary.opcodes[packet.frame.header.opcode];
        }
        if (packet.has_header && (packet.icrc_ok || packet.kind == Kind::truncated)) {
            follow(packet.frame);
        }
    }

    CaptureSummary take() { return std::move(m_summary); }

private:
    std::uint32_t port_named(const std::string& address) {
        const auto [entry, is_new] = m_ports.try_emplace(address, m_summary.ports.size());
        if (is_new) {
            m_summary.ports.push_back(address);
        }
        return entry->second;
    }

    void follow(const Frame& frame) {
        const TransportHeader& header = frame.header;
        const Conversation conversation{port_named(address_text(frame, true)),
                                        port_named(address_text(frame, false)), header.dest_qp};
        Analyser& analyser = m_summary.analyser;
        analyser.observe(m_summary.packets, conversation, header);
        if (frame.unused.version != 0) {
            analyser.report(m_summary.packets, conversation, header,
                            "the transport version is not 0");
        } else if ((header.payload_length + frame.padding.size()) % 4 != 0) {
            analyser.report(m_summary.packets, conversation, header,
                            "the payload is not padded to 4 bytes");
        }
    }

    CaptureSummary m_summary;
    std::map<std::string, std::uint32_t> m_ports;
};

}  // namespace

CaptureSummary summarise_capture(const std::string& path) {
    CaptureReader reader(path);
    Summariser summariser;
    while (const std::optional<CapturedPacket> packet = reader.next()) {
        summariser.add(packet->decode());
    }
    return summariser.take();
}

}  // namespace hcasim::wire
