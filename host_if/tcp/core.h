#pragma once

#include "host_if/driver.h"
#include "host_if/tcp/connection.h"
#include "models/base/calendar/timer.h"

namespace hcasim::host::tcp {

/// The kernel's work on one core: a raw packet QP, its interrupt, and the connections that it
/// serves.
class Core : Pinned {
public:
    struct Setup {
        ProtectionDomain pd;
        /// The L_Key of the memory that messages are sent from.
        std::uint32_t source_key = 0;
        /// The raw packet QP's number. Each peer's is the same, as both ends of a connection pick
        /// the same core.
        std::uint32_t qp_number = 0;
    };

    Core(Driver& driver, const Connection::Context& context, const Setup& setup);

    Task<> open();
    void add(Socket socket);
    void send(Socket socket, const Message& message);
    /// Stops the core from sending anything more.
    void stop() { m_stopped = true; }
    Time busy_time() const { return m_machine.cpu.busy_time() - m_set_up_time; }

private:
    struct Served : Pinned {
        Served(Core& own_core, Socket socket);
        void on_timeout();

        Core& core;
        Connection connection;
        Timer timer;
        bool in_line = false;
        std::uint32_t timestamp = 0;

        // Consecutive received segments that pass through the stack as one, as with GRO.
        std::optional<Block> run;
        bool run_is_marked = false;
        std::optional<Block> sack;
    };

    struct Acknowledgement {
        std::uint32_t peer;
        Header header;
    };

    Task<> transmit();
    bool gather_batch();
    void gather_data(Served& served);
    void stage(std::uint32_t peer, const Header& header, const Connection::Segment& segment);
    Header header_for(Served& served) const;
    void wake(Served& served);

    Task<> receive();
    void take_in(const hca_cqe& cqe);
    void extend_run(Served& served, Block block, bool marked);
    void end_run(Served& served);
    void post_receive(std::uint64_t slot);

    void spend(Time time) { m_machine.cpu.spend(time, Work::network_stack); }
    std::uint32_t microseconds() const;

    Driver& m_driver;
    const Machine& m_machine;
    const Connection::Context& m_context;
    Setup m_setup;
    std::map<Socket, Served> m_served;
    bool m_stopped = false;
    Time m_set_up_time;

    QueuePair* m_qp = nullptr;
    CompletionQueue* m_send_cq = nullptr;
    CompletionQueue* m_receive_cq = nullptr;
    CompletionChannel* m_channel = nullptr;
    /// Header buffers, which hold real bytes even in a timing-only run: a slot for each send, and
    /// then one for the start of each receive.
    MemoryRegion m_heads;
    MemoryRegion m_bodies;
    std::array<Task<>, 2> m_tasks;

    Ring<Served*> m_line;
    Ring<Acknowledgement> m_acknowledgements;
    std::uint32_t m_staged = 0;
    std::vector<std::array<hca_sge, 2>> m_lists;
    std::vector<SendRequest> m_batch;
    /// The connections that the current batch of receives has touched.
    std::vector<Served*> m_touched;
};

}  // namespace hcasim::host::tcp
