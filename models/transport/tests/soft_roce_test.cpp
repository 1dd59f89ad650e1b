// Our responder against Linux's, on the requests of a capture.

#include <gmock/gmock.h>

#include <cstring>

#include "models/base/tests/files.h"
#include "models/transport/tests/connection.h"
#include "models/wire/capture_reader.h"

namespace hcasim::transport::test {
namespace {

TEST(SoftRoce, OurResponderGivesTheAnswersThatLinuxGave) {
    HCASIM_NEEDS_DATA();
    std::vector<Packet> requests;
    std::vector<Packet> answers;
    wire::CaptureReader reader(data_file("captures/soft_roce/rc_known_values.pcap"));
    while (const auto captured = reader.next()) {
        const wire::Decoded packet = captured->decode();
        if (packet.has_header) {
            const wire::TransportHeader& header = packet.frame.header;
            (wire::info(header.opcode).is_response() ? answers : requests)
                .push_back({header, packet.frame.payload});
        }
    }
    ASSERT_EQ(answers.size(), 8);

    Connection link({}, 0, 1 << 16);
    link.responder.open({.dest_qp = answers[0].header.dest_qp, .mtu = 1024}, Psn{0xFFFFFA});
    const std::uint64_t initial = 0x0102030405060708;
    std::memcpy(link.target.memory.data(), &initial, sizeof initial);
    const wire::TransportHeader first = requests[0].header;
    for (Packet request : requests) {
        // The first request names the region's start and its key.
        request.header.address -= request.header.address == 0 ? 0 : first.address;
        request.header.rkey = request.header.rkey == first.rkey ? kRkey : 0xBAD;
        link.deliver_request(request);
        while (link.responder.can_respond()) {
            link.respond();
        }
    }

    ASSERT_EQ(link.responses.size(), answers.size());
    for (std::size_t index = 0; index < answers.size(); ++index) {
        const wire::TransportHeader& ours = link.responses[index].header;
        const wire::TransportHeader& theirs = answers[index].header;
        EXPECT_EQ(link.responses[index], answers[index])
            << wire::to_string(ours) << " msn=" << ours.msn << " against "
            << wire::to_string(theirs) << " msn=" << theirs.msn;
    }
    EXPECT_EQ(link.target.deliveries.at(0).immediate, 0xCAFE0001);
    EXPECT_EQ(link.target.deliveries.at(0).length, 3001);
    EXPECT_EQ(link.target.deliveries.at(1).length, 5);
}

}  // namespace
}  // namespace hcasim::transport::test
