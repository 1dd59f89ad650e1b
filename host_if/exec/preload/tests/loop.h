#pragma once

#include <gtest/gtest.h>
#include <infiniband/verbs.h>

#include <array>
#include <chrono>

namespace hcasim::test {

/// In microseconds of the program's own clock.
template <class Work>
double duration_of(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
}

/// An open device, on which QPs talk to each other. Closing it frees what a test has made.
class Loop : public testing::Test {
public:
    static constexpr unsigned kAllRights = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
                                           IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
    static constexpr std::uint32_t kQkey = 0x1234;

    void SetUp() override {  // NOLINT(readability-identifier-naming)
        ibv_device** devices = ibv_get_device_list(nullptr);
        ASSERT_TRUE(devices != nullptr && devices[0] != nullptr);
        context = ibv_open_device(devices[0]);
        ibv_free_device_list(devices);
        pd = ibv_alloc_pd(context);
        channel = ibv_create_comp_channel(context);
        cq = ibv_create_cq(context, 64, this, channel, 0);
        mr = ibv_reg_mr(pd, memory.data(), sizeof memory, kAllRights);
        ASSERT_EQ(ibv_query_port(context, 1, &port), 0);
        own_path = {.dlid = port.lid, .port_num = 1};
        own_path.is_global = port.link_layer == IBV_LINK_LAYER_ETHERNET ? 1 : 0;
        ibv_query_gid(context, 1, 0, &own_path.grh.dgid);
    }

    void TearDown() override {  // NOLINT(readability-identifier-naming)
        ibv_close_device(context);
    }

    ibv_qp* make_qp(ibv_qp_type type = IBV_QPT_RC, ibv_srq* srq = nullptr) const {
        ibv_qp_init_attr wanted{nullptr, cq, cq, srq, {4, 4, 2, 2, 64}, type, 1};
        return ibv_create_qp(pd, &wanted);
    }

    void connect(ibv_qp* qp, const ibv_qp* peer) const {
        ibv_qp_attr all{.path_mtu = IBV_MTU_1024, .qkey = kQkey, .dest_qp_num = peer->qp_num};
        all.qp_access_flags = kAllRights;
        all.ah_attr = own_path;
        all.max_rd_atomic = all.max_dest_rd_atomic = all.port_num = 1;
        all.timeout = 10;
        const int rc = qp->qp_type == IBV_QPT_RC ? ~0 : 0;
        const std::array masks{
            IBV_QP_PKEY_INDEX | IBV_QP_PORT | (rc != 0 ? IBV_QP_ACCESS_FLAGS : IBV_QP_QKEY),
            rc & (IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                  IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER),
            IBV_QP_SQ_PSN | (rc & (IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                                   IBV_QP_MAX_QP_RD_ATOMIC))};
        for (const int mask : masks) {
            all.qp_state = static_cast<ibv_qp_state>(all.qp_state + 1);
            ASSERT_EQ(ibv_modify_qp(qp, &all, IBV_QP_STATE | mask), 0);
        }
    }

    std::pair<ibv_qp*, ibv_qp*> make_pair(ibv_qp_type type = IBV_QPT_RC,
                                          ibv_srq* srq = nullptr) const {
        ibv_qp* first = make_qp(type);
        ibv_qp* second = make_qp(type, srq);
        connect(first, second);
        connect(second, first);
        return {first, second};
    }

    std::uint64_t address_of(std::size_t word) const {
        return reinterpret_cast<std::uintptr_t>(&memory.at(word));
    }

    ibv_sge words(std::size_t first, std::uint32_t count = 1) const {
        return {address_of(first), 8 * count, mr->lkey};
    }

    static int post(ibv_qp* qp, ibv_send_wr request, ibv_sge buffer) {
        ibv_send_wr* refused = nullptr;
        request.sg_list = &buffer;
        request.num_sge = 1;
        return ibv_post_send(qp, &request, &refused);
    }

    static int receive(ibv_qp* qp, ibv_sge buffer, std::uint64_t id = 0) {
        ibv_recv_wr request{id, nullptr, &buffer, 1};
        ibv_recv_wr* refused = nullptr;
        return qp->srq == nullptr ? ibv_post_recv(qp, &request, &refused)
                                  : ibv_post_srq_recv(qp->srq, &request, &refused);
    }

    static ibv_send_wr write_to(std::uint64_t address, std::uint32_t rkey) {
        return {.opcode = IBV_WR_RDMA_WRITE, .wr = {.rdma = {address, rkey}}};
    }

    ibv_wc next() const {
        ibv_wc completion{};
        while (ibv_poll_cq(cq, 1, &completion) == 0) {
        }
        return completion;
    }

    /// Takes a send's completion and its receive's, and gives the latter.
    ibv_wc next_receive() const {
        const std::array both{next(), next()};
        return both[(both[0].opcode & IBV_WC_RECV) != 0 ? 0 : 1];
    }

    ibv_async_event next_event() const {
        ibv_async_event event{};
        EXPECT_EQ(ibv_get_async_event(context, &event), 0);
        ibv_ack_async_event(&event);
        return event;
    }

    ibv_context* context = nullptr;
    ibv_pd* pd = nullptr;
    ibv_comp_channel* channel = nullptr;
    ibv_cq* cq = nullptr;
    ibv_mr* mr = nullptr;
    ibv_port_attr port{};
    ibv_ah_attr own_path{};
    std::array<std::uint64_t, 1024> memory{};
};

}  // namespace hcasim::test
