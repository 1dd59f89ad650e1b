#pragma once

#include <mpi.h>

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace hcasim::traces::recorder {

/// A message as a call states it.
struct Message {
    bool is_send = false;
    std::uint64_t bytes = 0;
    int peer = 0;
    int tag = 0;
    MPI_Comm communicator = MPI_COMM_NULL;
    /// A send that returns without waiting for its receive.
    bool is_buffered = false;
};

std::uint64_t bytes_of(std::int64_t count, MPI_Datatype type);
int size_of(MPI_Comm communicator);
int rank_in(MPI_Comm communicator);

/// Records this rank's MPI calls as its block of the graph. The block is held until the end,
/// because a receive learns its source only when it completes.
class Journal {
public:
    static Journal& own();

    void open();
    void close();

    /// enter() and leave() bracket each MPI call. The time between calls is computation.
    void enter();
    void leave();

    /// Records blocking messages that start together. `status` gives a wildcard receive its source.
    void exchange(const std::vector<Message>& messages, const MPI_Status* status = nullptr);
    void post(const Message& message, MPI_Request request);
    /// Records a collective, which is blocking if `request` is null.
    void collective(const char* name, std::uint64_t bytes, MPI_Comm communicator, int root = 0,
                    const MPI_Request* request = nullptr);
    void complete(MPI_Request request, const MPI_Status& status);

    /// Remembers a persistent request's message, which each start() posts.
    void prepare(const Message& message, MPI_Request request);
    void start(MPI_Request request);
    void forget(MPI_Request request);

    /// A matched probe takes its message at once, and the call that names it later waits for it.
    void match(const Message& message, MPI_Message matched, const MPI_Status& status);
    /// Records the receive of a probed message, which is blocking if `request` is null.
    void receive_matched(MPI_Message matched, const MPI_Request* request);

    /// Counts something for a note in the graph, in which `what` follows the words "a rank".
    void note(const std::string& what);

private:
    using Clock = std::chrono::steady_clock;

    /// A communicator, with its members as ranks of MPI_COMM_WORLD.
    struct Members {
        std::string name;
        /// Keeps this communicator's tags apart from those of others. 0 for the world.
        std::int64_t context = 0;
        std::vector<int> ranks;
    };

    struct Pending {
        std::size_t line = 0;
        /// Only for a receive: its message, whose line is rewritten when it completes.
        std::optional<Message> message;
        const Members* members = nullptr;
    };

    const Members* members_of(MPI_Comm communicator);
    static std::string text_of(Message message, const Members& members, const MPI_Status* status);
    std::size_t add(const std::string& text, bool is_async);

    std::recursive_mutex m_mutex;
    bool m_is_open = false;
    int m_depth = 0;
    int m_key = MPI_KEYVAL_INVALID;
    Clock::time_point m_left;
    Clock::duration m_computed{};
    std::deque<std::string> m_lines;
    std::map<std::vector<int>, Members> m_members;
    /// The open requests. A multimap, because a library may give one request for all the sends that
    /// it finishes at once.
    std::multimap<MPI_Request, Pending> m_pending;
    std::map<MPI_Request, Message> m_prepared;
    /// The index in m_lines of each message that a probe has matched.
    std::map<MPI_Message, std::size_t> m_matched;
    std::map<std::string, std::uint64_t> m_notes;
};

/// A guard that lasts for one MPI call, whose time then does not count as computation.
class Call {
public:
    Call() { Journal::own().enter(); }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() { Journal::own().leave(); }

    /// Records a call that has succeeded, and passes its result on.
    template <class Record>
    int record(int result, Record record) const {
        if (result == MPI_SUCCESS) {
            record(Journal::own());
        }
        return result;
    }
};

}  // namespace hcasim::traces::recorder
