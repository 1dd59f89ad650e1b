#include "traces/training/pipeline.h"

namespace hcasim::traces::training {

std::vector<Turn> Schedule::turns_of(std::uint32_t stage) const {
    // As many microbatches as there are stages go through one chunk, and then through the next.
    const auto turn_at = [this](std::uint32_t number, Turn::Way way) {
        const std::uint32_t chunk = number / stages % chunks;
        return Turn{way == Turn::Way::forward ? chunk : chunks - 1 - chunk,
                    number / (stages * chunks) * stages + number % stages, way};
    };
    const std::uint32_t total = microbatches * chunks;
    const std::uint32_t later = stages - 1 - stage;
    const std::uint32_t ahead =
        std::min(chunks == 1 ? later : 2 * later + (chunks - 1) * stages, total);
    std::vector<Turn> turns;
    for (std::uint32_t number = 0; number < total + ahead; ++number) {
        if (number < total) {
            turns.push_back(turn_at(number, Turn::Way::forward));
        }
        if (number >= ahead && has_backward) {
            turns.push_back(turn_at(number - ahead, Turn::Way::backward));
        }
    }
    return turns;
}

StageLinks::StageLinks(const Schedule& schedule, std::uint32_t stage, std::uint32_t ranks,
                       const Operation& message, ProgramBuilder& program)
    : m_schedule(schedule),
      m_stage(stage),
      m_ranks(ranks),
      m_message(message),
      m_program(program),
      m_turns(schedule.turns_of(stage)) {
    const std::uint32_t stages = schedule.stages;
    for (const std::uint32_t neighbour : {(stage + 1) % stages, (stage + stages - 1) % stages}) {
        std::map<Turn, std::size_t>& places = m_inflows[neighbour].places;
        for (const Turn turn : schedule.turns_of(neighbour)) {
            if (const auto taker = taker_of(neighbour, turn); taker && taker->first == stage) {
                places.try_emplace(taker->second, places.size());
            }
        }
    }
}

std::optional<std::pair<std::uint32_t, Turn>> StageLinks::taker_of(std::uint32_t stage,
                                                                   Turn turn) const {
    const std::uint32_t stages = m_schedule.stages;
    const std::uint32_t place = m_schedule.place_of(stage, turn.chunk);
    if (stages == 1 || place == (turn.is_forward() ? stages * m_schedule.chunks - 1 : 0)) {
        return std::nullopt;
    }
    const std::uint32_t next = turn.is_forward() ? place + 1 : place - 1;
    turn.chunk = next / stages;
    return std::pair(next % stages, turn);
}

Operation StageLinks::message(Kind kind, std::uint32_t stage) const {
    const std::uint32_t stages = m_schedule.stages;
    Operation own = m_message;
    own.kind = kind;
    own.peer = (stage + stages - m_stage) % stages * (m_ranks / stages);
    own.peer_is_relative = true;
    return own;
}

/// NCCL has no tags, so receives must come in the order of their sends.
std::optional<std::uint32_t> StageLinks::post(std::size_t turn) {
    for (auto& [neighbour, inflow] : m_inflows) {
        if (const auto found = inflow.places.find(m_turns[turn]); found != inflow.places.end()) {
            while (inflow.posted.size() <= found->second) {
                inflow.posted.push_back(m_program.beside(message(Kind::receive, neighbour)));
            }
            return inflow.posted[found->second];
        }
    }
    return std::nullopt;
}

/// Only the interleaved schedule fetches a turn's input during the turn before.
bool StageLinks::receive(std::size_t turn) {
    const std::optional<std::uint32_t> input = post(turn);
    if (m_schedule.chunks > 1 && turn + 1 < m_turns.size()) {
        post(turn + 1);
    }
    if (input) {
        m_program.await(*input);
    }
    return input.has_value();
}

void StageLinks::send(std::size_t turn) {
    if (const auto taker = taker_of(m_stage, m_turns[turn])) {
        m_program.beside(message(Kind::send, taker->first));
    }
}

}  // namespace hcasim::traces::training
