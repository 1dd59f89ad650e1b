// A guest that writes what it likes to its own page of the BAR, and to its own command ring.

#include "testbenches/tests/rig.h"

namespace hcasim::bench::test {
namespace {

struct Guest : testing::Test {
    static Config two_functions() {
        Config config;
        config.hca.functions.count = 2;
        return config;
    }

    Guest() {
        rig.connect();
        rig.await(guest.open());
    }

    hca_command_status status_of(const hca_command& command) {
        try {
            rig.await(guest.execute(command));
        } catch (const host::CommandError& error) {
            return error.status();
        }
        return HCA_CMD_OK;
    }

    Rig rig{two_functions()};
    host::Driver& guest = rig.client.driver->function(1);
};

TEST_F(Guest, CannotSeeChangeOrDestroyTheHostsObjects) {
    const std::uint32_t qp = rig.client.qp->number();
    for (const std::uint8_t opcode : {HCA_CMD_QUERY, HCA_CMD_DESTROY, HCA_CMD_MODIFY_QP}) {
        EXPECT_EQ(status_of({.opcode = opcode, .kind = HCA_QP, .number = qp}),
                  HCA_CMD_NO_SUCH_OBJECT);
    }
    EXPECT_EQ(status_of({.opcode = HCA_CMD_MODIFY_QP, .kind = HCA_PD, .number = qp}),
              HCA_CMD_NO_SUCH_OBJECT);
    const std::uint32_t region = rig.client.region.key >> HCA_KEY_TAG_BITS;
    EXPECT_EQ(status_of({.opcode = HCA_CMD_DESTROY, .kind = HCA_MR, .number = region}),
              HCA_CMD_NO_SUCH_OBJECT);
    EXPECT_EQ(rig.state_of(rig.client), HCA_QP_RTS);
}

TEST_F(Guest, CannotRingTheHostsDoorbells) {
    // From the owner, a count that is beyond the ring would fail the QP.
    const std::uint64_t overrun = std::uint64_t{rig.client.qp->number()} << 32 | 1'000'000;
    for (const std::uint32_t offset : {HCA_REG_SEND_DOORBELL, HCA_REG_RECEIVE_DOORBELL}) {
        guest.machine().write_register(offset, overrun);
    }
    rig.run_for();
    EXPECT_EQ(rig.counters().foreign_doorbells, 2);
    EXPECT_EQ(rig.state_of(rig.client), HCA_QP_RTS);

    rig.client.driver->machine().write_register(HCA_REG_SEND_DOORBELL, overrun);
    rig.run_for();
    EXPECT_EQ(rig.state_of(rig.client), HCA_QP_ERR);
    EXPECT_FALSE(guest.events().poll());
}

TEST_F(Guest, ItsDmaToTheHostsAddressesLandsInItsOwnMemory) {
    const Buffer secret = pattern(1, 64);
    rig.client.write(0, secret);
    const host::ProtectionDomain pd = rig.await(guest.alloc_pd());
    const std::uint64_t spare = guest.memory().allocate(Rig::kRegionBytes) + Rig::kRegionBytes / 2;
    const std::uint64_t theirs = rig.client.region.address;
    const host::MemoryRegion all = rig.await(guest.register_region(pd, 0, 1ULL << 62));
    host::CompletionQueue* cq = rig.await(guest.create_cq(16));
    host::QueuePair* qp = rig.await(guest.create_qp({.pd = pd, .send_cq = cq, .receive_cq = cq}));
    rig.await(guest.connect(qp, {.dest_address = 0, .dest_qp = qp->number()}));

    const Buffer own = pattern(2, 64);
    guest.memory().write(spare, own);
    const hca_sge source{spare, 64, all.key};
    ASSERT_EQ(qp->post_send({.opcode = HCA_WR_WRITE,
                             .list = {&source, 1},
                             .remote_address = theirs,
                             .rkey = all.key}),
              host::PostResult::ok);
    rig.run_for();
    Buffer landed(64);
    guest.memory().read(theirs, landed);
    EXPECT_EQ(landed, own);
    EXPECT_EQ(rig.client.read(0, 64), secret);
}

}  // namespace
}  // namespace hcasim::bench::test
