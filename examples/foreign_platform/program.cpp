#include "program.h"

#include <stdexcept>

#include "models/abi/command.h"
#include "models/abi/cqe.h"
#include "models/abi/registers.h"
#include "models/abi/wqe.h"

namespace example {
namespace {

// The memory map. All of it starts as zeros.
constexpr std::uint64_t kCommandRing = 0x1000;
constexpr std::uint64_t kCqRing = 0x2000;
constexpr std::uint64_t kCqConsumed = 0x3000;
constexpr std::uint64_t kSendRing = 0x4000;
constexpr std::uint64_t kReceiveRing = 0x5000;
constexpr std::uint32_t kLength = 0x10000;
constexpr std::uint64_t kSource = 0x10000;
constexpr std::uint64_t kDestination = kSource + kLength;

void require(bool holds, const char* what) {
    if (!holds) {
        throw std::runtime_error(what);
    }
}

class CommandRing {
public:
    explicit CommandRing(Cpu& cpu) : m_cpu(cpu) {
        cpu.write_register(HCA_REG_COMMAND_RING, kCommandRing);
    }

    hca_command execute(hca_command command) {
        const std::uint64_t slot =
            kCommandRing + m_posted % HCA_COMMAND_RING_SIZE * HCA_COMMAND_STRIDE;
        m_cpu.store(slot, command);
        m_cpu.write_register(HCA_REG_COMMAND_DOORBELL, ++m_posted);
        while (command.done == 0) {
            command = m_cpu.load<hca_command>(slot);
        }
        require(command.status == HCA_CMD_OK, "the adapter refused a command");
        return command;
    }

    hca_command create(hca_kind kind, const hca_object& object) {
        return execute({HCA_CMD_CREATE, static_cast<std::uint8_t>(kind), 0, 0, 0, object});
    }

private:
    Cpu& m_cpu;
    std::uint64_t m_posted = 0;
};

std::uint32_t create_loopback_qp(CommandRing& commands, std::uint32_t pd) {
    const hca_device_info device = commands.execute({HCA_CMD_QUERY_DEVICE}).object.as.device;
    const hca_cq_context cq{.ring = kCqRing, .consumer_record = kCqConsumed, .log_size = 4};

    hca_qp_context qp{};
    qp.send_ring = {.address = kSendRing, .stride = 64, .log_size = 4};
    qp.receive_ring = {.address = kReceiveRing, .stride = 64, .log_size = 4};
    qp.pd = pd;
    qp.send_cq = commands.create(HCA_CQ, {.as = {.cq = cq}}).number;
    qp.receive_cq = qp.send_cq;
    qp.service = HCA_RC;
    const std::uint32_t number = commands.create(HCA_QP, {.as = {.qp = qp}}).number;

    // Each transition takes the attributes that belong to it, and ignores the others.
    qp.pkey = 0xFFFF;
    qp.access = HCA_ACCESS_REMOTE_WRITE;
    qp.mtu = static_cast<std::uint16_t>(device.mtu);
    qp.dest_address = device.address;
    qp.dest_qp = number;
    for (const hca_qp_state state : {HCA_QP_INIT, HCA_QP_RTR, HCA_QP_RTS}) {
        qp.state = static_cast<std::uint8_t>(state);
        commands.execute({HCA_CMD_MODIFY_QP, HCA_QP, 0, 0, number, {.as = {.qp = qp}}});
    }
    return number;
}

}  // namespace

void copy_by_rdma(Cpu& cpu) {
    require(cpu.read_register(HCA_REG_VERSION) == HCA_ABI_VERSION, "the ABI's version differs");
    CommandRing commands(cpu);
    const std::uint32_t pd = commands.create(HCA_PD, {}).number;
    const hca_mr_context region{.address = kSource,
                                .length = 2 * kLength,
                                .pd = pd,
                                .access = HCA_ACCESS_LOCAL_WRITE | HCA_ACCESS_REMOTE_WRITE};
    const std::uint32_t key = commands.create(HCA_MR, {.as = {.mr = region}}).object.as.mr.key;
    const std::uint64_t qp = create_loopback_qp(commands, pd);

    for (std::uint64_t offset = 0; offset < kLength; offset += sizeof offset) {
        cpu.store(kSource + offset, ~offset);
    }

    cpu.store(kSendRing, hca_send_wqe{.opcode = HCA_WR_WRITE,
                                      .flags = HCA_SEND_SIGNALLED,
                                      .count = 1,
                                      .rkey = key,
                                      .remote_address = kDestination});
    cpu.store(kSendRing + sizeof(hca_send_wqe), hca_sge{kSource, kLength, key});
    cpu.write_register(HCA_REG_SEND_DOORBELL, qp << 32 | 1);

    hca_cqe cqe{};
    while ((cqe.flags & HCA_CQE_PHASE) == 0) {
        cqe = cpu.load<hca_cqe>(kCqRing);
    }
    cpu.store(kCqConsumed, std::uint32_t{1});
    require(cqe.status == HCA_WC_SUCCESS, "the write failed");
    // From the end, because those bytes are the last to arrive.
    for (std::uint64_t offset = kLength; offset > 0;) {
        offset -= sizeof offset;
        require(cpu.load<std::uint64_t>(kDestination + offset) == ~offset, "the copy differs");
    }
}

}  // namespace example
