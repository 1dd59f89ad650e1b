#include "models/wire/uet_encoding.h"

#include "models/wire/octets.h"

namespace hcasim::wire {
namespace {

enum PdsType : unsigned {
    kRudRequest = 2,
    kRodRequest = 3,
    kUudRequest = 6,
    kAckWithCongestionState = 8,
    kNack = 10,
    kControl = 11,
    kRudCreditRequest = 13,
    kRodCreditRequest = 14,
};

enum NextHeader : unsigned {
    kNoHeader = 0,
    kSesRequest = 3,
    kSesResponse = 4,
    kSesDataResponse = 5
};

void put_prologue(Octets& out, PdsType type, unsigned next, Pds pds, unsigned more_flags = 0) {
    put(out,
        type << 11 | next << 7 | (pds.marked ? 0x20U : 0) | (pds.retransmit ? 0x10U : 0) |
            more_flags,
        2);
}

/// Each QP has one delivery context, with its own number.
void put_sequence(Octets& out, const TransportHeader& header, bool is_opening = false) {
    put(out, header.psn.value(), 4);
    put(out, header.source_qp, 2);
    put(out, is_opening ? 0 : header.dest_qp, 2);
}

void put_control(Octets& out, const TransportHeader& header, Pds pds) {
    constexpr unsigned kCredit = 7;
    put_prologue(out, pds.nack ? kNack : kControl, pds.nack ? kNoHeader : NextHeader{kCredit}, pds);
    const unsigned trimmed = pds.last_hop ? 2 : 1;
    put(out, pds.nack ? trimmed << 8 : 0, 2);
    put_sequence(out, header);
    put(out, pds.nack ? 0 : std::uint32_t{pds.credit} << 8, 4);
}

void put_ack(Octets& out, const TransportHeader& header, Pds pds, NextHeader next,
             bool has_credit) {
    put_prologue(out, kAckWithCongestionState, next, pds);
    put(out, 0, 2);
    put_sequence(out, header);
    put(out, has_credit ? 0x10 : 0, 1);
    // The receiver's window, in units of 128 PSNs.
    put(out, 8, 1);
    put(out, header.sack_bitmap == 0 ? 0 : header.sack_base.since(header.psn), 2);
    put(out, header.sack_bitmap, 8);
    put(out, std::uint64_t{pds.credit} << 40, 8);
}

void put_pds_request(Octets& out, const TransportHeader& header, Pds pds, NextHeader next,
                     bool asks_for_credit) {
    if (info(header.opcode).service != Service::rc) {
        put_prologue(out, kUudRequest, next, {});
        put(out, 0, 2);
        return;
    }
    const PdsType plain = pds.ordered ? kRodRequest : kRudRequest;
    const PdsType with_credit = pds.ordered ? kRodCreditRequest : kRudCreditRequest;
    put_prologue(out, asks_for_credit ? with_credit : plain, next, pds,
                 (header.ack_request ? 0x08U : 0) | (pds.syn ? 0x04U : 0));
    put(out, 0, 2);
    put_sequence(out, header, pds.syn);
    if (asks_for_credit) {
        put(out, pds.credit, 4);
    }
}

unsigned ses_opcode_of(const OpcodeInfo& known) {
    switch (known.kind) {
    case PacketKind::write:
        return 1;
    case PacketKind::read_request:
        return 2;
    case PacketKind::atomic:
        return 4;
    default:
        return known.service == Service::ud ? 7 : 5;
    }
}

void put_ses_request(Octets& out, const TransportHeader& header) {
    const OpcodeInfo& known = info(header.opcode);
    put(out, ses_opcode_of(known), 1);
    put(out,
        (known.has(kImmDt) ? 4U : 0) | (known.has(kLast) ? 2U : 0) | (known.has(kFirst) ? 1U : 0),
        1);
    put(out, 0, 2);
    // The job, and then the process and its resource.
    put(out, header.pkey, 4);
    put(out, header.dest_qp >> 12, 2);
    put(out, header.dest_qp & 0xFFF, 2);
    put(out, header.address, 8);
    put(out, header.source_qp, 4);
    put(out, known.has(kDeth) ? header.qkey : header.rkey, 8);
    put(out, known.has(kImmDt) ? header.immediate : std::uint64_t{header.payload_length} << 32, 8);
    put(out, known.has(kReth) ? header.dma_length : header.payload_length, 4);
    // The operation, and that its type is a 64-bit unsigned integer.
    if (header.opcode == Opcode::fetch_add) {
        put(out, 0x02070000, 4);
        put(out, header.swap_or_add, 8);
    } else if (header.opcode == Opcode::compare_swap) {
        put(out, 0x0D070000, 4);
        for (const std::uint64_t half :
             {std::uint64_t{0}, header.compare, std::uint64_t{0}, header.swap_or_add}) {
            put(out, half, 8);
        }
    }
}

void put_ses_response(Octets& out, const TransportHeader& header,
                      std::optional<std::uint32_t> data) {
    enum : unsigned { ok = 0x01, no_match = 0x05, undeliverable = 0x1F };
    const unsigned refusal = header.syndrome.is_rnr_nak() ? no_match : undeliverable;
    put(out, data ? 2 : 1, 1);
    put(out, header.syndrome.is_ack() ? unsigned{ok} : refusal, 1);
    put(out, header.msn, 2);
    put(out, header.pkey, 4);
    if (data) {
        put(out, *data, 4);
        put(out, *data, 4);
    }
    put(out, 0, 4);
}

std::uint32_t crc32c(OctetSpan bytes) {
    std::uint32_t crc = ~0U;
    for (const std::uint8_t byte : bytes) {
        crc ^= byte;
        for (int bit = 0; bit < 8; ++bit) {
            crc = crc >> 1 ^ ((crc & 1) != 0 ? 0x82F63B78 : 0);
        }
    }
    return ~crc;
}

}  // namespace

Octets encode_uet(const TransportHeader& header, Pds pds, OctetSpan payload, bool asks_for_credit) {
    Octets out;
    const PacketKind kind = info(header.opcode).kind;
    if (pds.is_control()) {
        put_control(out, header, pds);
    } else if (kind == PacketKind::acknowledge) {
        put_ack(out, header, pds, kSesResponse, asks_for_credit);
        put_ses_response(out, header, std::nullopt);
    } else if (kind == PacketKind::atomic_acknowledge) {
        put_ack(out, header, pds, kSesDataResponse, asks_for_credit);
        put_ses_response(out, header, kAtomicBytes);
        put(out, header.original_value, 8);
    } else if (kind == PacketKind::read_response) {
        put_pds_request(out, header, pds, kSesDataResponse, false);
        put_ses_response(out, header, header.payload_length);
    } else {
        put_pds_request(out, header, pds, kSesRequest, asks_for_credit);
        if (pds.trimmed) {
            return out;
        }
        put_ses_request(out, header);
    }
    put(out, payload);
    put(out, crc32c(out), 4);
    return out;
}

}  // namespace hcasim::wire
