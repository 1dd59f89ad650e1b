#pragma once

#include <vector>

#include "models/link/port.h"

namespace hcasim::link::test {

/// A port that notes what arrives, and frees its buffer at once unless told to hold a lane.
struct EndPort final : PortOwner {
    struct Arrival {
        Time time;
        wire::Address source;
        std::uint8_t lane;
    };

    EndPort(Calendar& shared_calendar, wire::PacketPool& shared_pool, const Parameters& parameters,
            Bytes buffer, wire::Address own_address = 0)
        : calendar(shared_calendar),
          pool(shared_pool),
          address(own_address),
          port(shared_calendar, shared_pool, parameters, {buffer}, *this) {}

    void send(int count, std::uint16_t bytes, std::uint8_t lane = 0, wire::Address to = 0,
              std::uint16_t entropy = 0) {
        for (int sent = 0; sent < count; ++sent) {
            wire::Packet* packet = pool.acquire();
            packet->receipt = {0, bytes, lane};
            packet->service_level = lane;
            packet->source = address;
            packet->destination = to;
            packet->entropy = entropy;
            packet->traffic_class = traffic_class;
            port.send(packet);
        }
    }

    void on_received(std::uint32_t /*port*/, wire::Packet* packet) override {
        arrivals.push_back({calendar.now(), packet->source, packet->lane()});
        if (packet->lane() == held_lane) {
            held.push_back(packet->receipt);
        } else {
            port.release(packet->lane(), packet->frame_bytes());
        }
        pool.release(packet);
    }

    void on_sent(wire::Receipt /*receipt*/) override {}

    void stop_holding() {
        held_lane = -1;
        for (const wire::Receipt& receipt : held) {
            port.release(receipt.lane, receipt.frame_bytes);
        }
        held.clear();
    }

    Calendar& calendar;
    wire::PacketPool& pool;
    wire::Address address;
    Port port;
    std::uint8_t traffic_class = 0;
    int held_lane = -1;
    std::vector<wire::Receipt> held;
    std::vector<Arrival> arrivals;
};

}  // namespace hcasim::link::test
