// Every interleaving of a few requests and a few faults.

#include <gtest/gtest.h>

#include <deque>
#include <iostream>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "models/base/error.h"
#include "models/base/random.h"
#include "models/transport/tests/oracle.h"

namespace hcasim::transport::test {
namespace {

using Id = char16_t;

/// Numbers values by equality, so that a state is a short string and no two states are confused.
template <class Value>
class Interned {
public:
    Id id_of(const Value& value, std::uint64_t hash) {
        std::vector<Id>& bucket = m_buckets[hash];
        for (const Id id : bucket) {
            if (m_values[id] == value) {
                return id;
            }
        }
        invariant(m_values.size() < 0xFFFF, "ids fit");
        m_values.push_back(value);
        return bucket.emplace_back(static_cast<Id>(m_values.size() - 1));
    }

    const Value& operator[](Id id) const { return m_values[id]; }

private:
    std::deque<Value> m_values;
    std::unordered_map<std::uint64_t, std::vector<Id>> m_buckets;
};

/// Each half of a connection is numbered apart, as a connection whose other half has never moved.
struct State {
    Id requester;
    Id responder;
    std::u16string requests;
    std::u16string responses;

    std::u16string key() const {
        return std::u16string{requester, responder, static_cast<Id>(requests.size())} + requests +
               responses;
    }

    static State from(const std::u16string& key) {
        return {key[0], key[1], key.substr(3, key[2]), key.substr(3U + key[2])};
    }
};

class Search {
public:
    Search(Recovery recovery, const std::vector<WorkRequest>& requests) : m_oracle({}) {
        Connection link({.mtu = 8,
                         .max_rd_atomic = 2,
                         .max_dest_rd_atomic = 2,
                         .recovery = recovery,
                         .reorder_tolerance = 0},
                        Psn::kMask - 1, 64);
        m_oracle = Oracle(link.target.memory);
        for (const WorkRequest& request : requests) {
            link.post(request);
            m_oracle.execute(request);
        }
        const Id start = half_id(link);
        visit({start, start});
    }

    /// States are met first with the fewest faults that reach them, so none is searched twice.
    std::size_t run(int most_faults) {
        std::size_t done = 0;
        for (int faults = 0; faults <= most_faults; ++faults) {
            const std::size_t first = done;
            for (; done < m_order.size(); ++done) {
                take_normal_steps(State::from(*m_order[done]));
            }
            for (std::size_t index = first; index < done && faults < most_faults; ++index) {
                take_faulty_steps(State::from(*m_order[index]));
            }
        }
        return m_order.size();
    }

private:
    enum class Step : std::uint8_t {
        transmit,
        expire,
        deliver_response,
        respond,
        deliver_request,
        deliver_unready
    };

    struct Outcome {
        bool possible = false;
        Id half = 0;
        std::u16string sent;
    };

    Id half_id(const Connection& half) {
        const std::uint64_t requester = mix(half.requester.state().next_psn.value(),
                                            half.requester.state().unacknowledged_psn.value());
        return m_halves.id_of(half, mix(requester, half.responder.state().expected_psn.value()));
    }

    /// Returns false if the step is not possible.
    static bool perform(Connection& half, Step step, const Packet* packet) {
        if (step == Step::transmit && half.requester.can_send(half.queue())) {
            half.transmit();
        } else if (step == Step::expire && half.timer != TimerAction::stop) {
            half.expire_timer();
        } else if (step == Step::respond && half.responder.can_respond()) {
            half.respond();
        } else if (step == Step::deliver_response) {
            half.deliver_response(*packet);
        } else if (step == Step::deliver_request) {
            half.deliver_request(*packet);
        } else if (step == Step::deliver_unready) {
            const std::uint32_t receives = std::exchange(half.target.receives, 0);
            half.deliver_request(*packet);
            half.target.receives = receives;
        } else {
            return false;
        }
        return true;
    }

    const Outcome& outcome_of(Id half, Step step, std::optional<Id> packet) {
        const std::uint64_t key =
            std::uint64_t{half} << 32 | static_cast<unsigned>(step) << 16 | packet.value_or(0);
        const auto [entry, is_new] = m_outcomes.try_emplace(key);
        Outcome& outcome = entry->second;
        if (is_new) {
            Connection next = m_halves[half];
            outcome.possible = perform(next, step, packet ? &m_packets[*packet] : nullptr);
            for (const Packet& sent :
                 std::exchange(step == Step::transmit ? next.requests : next.responses, {})) {
                outcome.sent += m_packets.id_of(sent, sent.header.psn.value());
            }
            outcome.half = half_id(next);
        }
        return outcome;
    }

    bool take(State state, Step step, std::optional<Id> packet = {}) {
        const bool at_requester = step <= Step::deliver_response;
        Id& half = at_requester ? state.requester : state.responder;
        const Outcome& outcome = outcome_of(half, step, packet);
        if (outcome.possible) {
            half = outcome.half;
            (at_requester ? state.requests : state.responses) += outcome.sent;
            visit(state);
        }
        return outcome.possible;
    }

    bool deliver(State state, Step step, std::size_t place, bool keep_copy = false) {
        std::u16string& channel = step == Step::deliver_response ? state.responses : state.requests;
        if (place >= channel.size()) {
            return false;
        }
        const Id packet = channel[place];
        channel.erase(place, keep_copy ? 0 : 1);
        return take(state, step, packet);
    }

    void take_normal_steps(const State& state) {
        int moves = take(state, Step::transmit) ? 1 : 0;
        moves += take(state, Step::respond) ? 1 : 0;
        moves += deliver(state, Step::deliver_request, 0) ? 1 : 0;
        moves += deliver(state, Step::deliver_response, 0) ? 1 : 0;
        const bool at_rest = moves == 0 && !take(state, Step::expire);
        if (at_rest ||
            m_checked.insert(std::uint32_t{state.requester} << 16 | state.responder).second) {
            Connection whole = m_halves[state.requester];
            whole.responder = m_halves[state.responder].responder;
            whole.target = m_halves[state.responder].target;
            const std::string wrong =
                at_rest ? m_oracle.check_end(whole) : m_oracle.check_progress(whole);
            invariant(wrong.empty(), wrong.c_str());
        }
    }

    /// A loss, a duplicate, a packet that passes those ahead of it, an early timeout, or an RNR.
    void take_faulty_steps(const State& state) {
        for (const Step step : {Step::deliver_request, Step::deliver_response}) {
            State lossy = state;
            (step == Step::deliver_response ? lossy.responses : lossy.requests).erase(0, 1);
            visit(lossy);
            deliver(state, step, 0, true);
            for (std::size_t place = 1; deliver(state, step, place); ++place) {
            }
        }
        take(state, Step::expire);
        deliver(state, Step::deliver_unready, 0);
    }

    void visit(const State& state) {
        const auto [entry, is_new] = m_seen.insert(state.key());
        if (is_new) {
            m_order.push_back(&*entry);
        }
    }

    Oracle m_oracle;
    Interned<Connection> m_halves;
    Interned<Packet> m_packets;
    std::unordered_map<std::uint64_t, Outcome> m_outcomes;
    std::unordered_set<std::u16string> m_seen;
    std::vector<const std::u16string*> m_order;
    std::unordered_set<std::uint32_t> m_checked;
};

/// A send, a write or a read, or an atomic. Only the first request of a list has two packets.
WorkRequest request_of(std::uint32_t kind, std::uint32_t place) {
    const std::uint32_t length = place == 0 ? 12 : 4;
    const std::uint64_t address = std::uint64_t{16} * (place + 1);
    return std::vector{send(length), write(length, address), read(length, address),
                       fetch_add(place + 1)}[kind];
}

void search_all(std::uint32_t most_requests, int most_faults) {
    for (const Recovery recovery : {Recovery::go_back_n, Recovery::selective}) {
        std::size_t states = 0;
        for (std::uint32_t count = 1; count <= most_requests; ++count) {
            for (std::uint32_t kinds = 0; kinds < 1U << 2 * count; ++kinds) {
                std::vector<WorkRequest> requests;
                for (std::uint32_t place = 0; place < count; ++place) {
                    requests.push_back(request_of(kinds >> 2 * place & 3, place));
                }
                ASSERT_NO_THROW(states += Search(recovery, requests).run(most_faults))
                    << count << " requests, kinds " << kinds << ", recovery "
                    << static_cast<int>(recovery);
            }
        }
        std::cout << (recovery == Recovery::selective ? "selective: " : "go-back-N: ") << states
                  << " states\n";
    }
}

TEST(Exhaustive, TwoRequestsAndThreeFaults) {
    search_all(2, 3);
}

TEST(Exhaustive, ThreeRequestsAndTwoFaults) {
    search_all(3, 2);
}

TEST(LongExhaustive, ThreeRequestsAndThreeFaults) {
    search_all(3, 3);
}

}  // namespace
}  // namespace hcasim::transport::test
