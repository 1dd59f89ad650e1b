// Our own blocks with a fault on their pins: each must end in a message, and none in a hang or
// crash.

#include "models/base/tests/refusal.h"
#include "models/transport/tests/connection.h"
#include "rtl_bridge/blocks/link_block.h"
#include "rtl_bridge/blocks/requester_block.h"
#include "rtl_bridge/blocks/responder_block.h"
#include "rtl_bridge/blocks/scheduler_block.h"
#include "rtl_bridge/tests/bench.h"

namespace hcasim::rtl::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Fault = std::function<void(const Pins&)>;

/// Changes a block's outputs after each evaluation, and puts them back before the next.
class Tampered final : public Device {
public:
    Tampered(std::unique_ptr<Device> inner, const Fault& fault)
        : m_inner(std::move(inner)), m_fault(fault) {}

    Pins pins() override { return m_inner->pins(); }
    void finish() override {}

    void eval() override {
        const Pins all = pins();
        const std::array outputs{bytes(all.idle),      bytes(all.next_deadline),
                                 bytes(all.cmd_ready), bytes(all.ask_valid),
                                 bytes(all.ask_tag),   all.ask,
                                 bytes(all.res_valid), all.res};
        for (std::size_t index = 0; index < m_true_values.size(); ++index) {
            std::ranges::copy(m_true_values[index], outputs.at(index).begin());
        }
        m_inner->eval();
        m_true_values.resize(outputs.size());
        for (std::size_t index = 0; index < outputs.size(); ++index) {
            m_true_values[index].assign(outputs.at(index).begin(), outputs.at(index).end());
        }
        if (m_fault) {
            m_fault(all);
        }
    }

private:
    template <class Value>
    static std::span<std::byte> bytes(Value* pin) {
        return std::as_writable_bytes(std::span<Value>(pin, pin == nullptr ? 0 : 1));
    }

    std::unique_ptr<Device> m_inner;
    const Fault& m_fault;
    std::vector<std::vector<std::byte>> m_true_values;
};

template <class Port>
void invert(std::span<std::byte> pins, std::string_view name, unsigned bit = 0) {
    const auto& fields = Codec::layout_of<Port>().fields;
    const unsigned offset = std::ranges::find(fields, name, &Field::name)->offset + bit;
    pins[offset / 8] ^= std::byte{1} << offset % 8;
}

/// One block of each kind. The one that a test names has its fault.
class Faulty {
public:
    Faulty(Mode mode, Stage stage) : bench(mode, 0), m_stage(stage) {
        bench.elaborate();
        link.start({link::FlowKind::pfc, {100, 200, 300}, Rate::gbps(100)});
        scheduler.start(hca::Arbitration::round_robin);
        bench.calendar.run_until();
    }

    /// Sends, writes and reads, with the second request packet lost.
    void transfer() {
        namespace model = transport::test;
        model::Connection link_ends({}, 0, 4096, {&requester.add(7, {}), &responder.add(7)});
        link_ends.post(model::send(300));
        link_ends.post(model::write(300));
        link_ends.post(model::read(300));
        link_ends.exchange_losing({"SEND_LAST"});
        requester.channel().drain();
        responder.channel().drain();
    }

    std::string failure_of(Fault new_fault, const std::function<void()>& work) {
        m_fault = std::move(new_fault);
        try {
            work();
        } catch (const SimulationError& error) {
            return error.what();
        }
        return "(no failure)";
    }

    std::string failure_of_transfer(Fault new_fault) {
        return failure_of(std::move(new_fault), [this] { transfer(); });
    }

    Bench bench;

private:
    Site site(Stage stage) {
        Site made = bench.site(stage);
        if (stage == m_stage) {
            made.design.make = [this, stage] {
                return std::make_unique<Tampered>(design_of(stage).make(), m_fault);
            };
        }
        return made;
    }

    Stage m_stage;
    Fault m_fault;

public:
    RequesterBlock requester{site(Stage::requester), 0, Random(1)};
    ResponderBlock responder{site(Stage::responder)};
    LinkBlock link{site(Stage::link)};
    SchedulerBlock scheduler{site(Stage::scheduler)};
};

template <class Result>
Fault inverting(std::string_view name, unsigned bit = 0) {
    return [=](const Pins& pins) {
        invert<Result>(pins.res, name, bit);
    };
}

std::string in_place(Stage stage, Fault fault) {
    return Faulty(Mode::in_place, stage).failure_of_transfer(std::move(fault));
}

std::string in_lockstep(Stage stage, Fault fault) {
    return Faulty(Mode::lockstep, stage).failure_of_transfer(std::move(fault));
}

std::string link_failure(Fault fault) {
    Faulty blocks(Mode::in_place, Stage::link);
    return blocks.failure_of(std::move(fault), [&blocks] {
        blocks.link.arbitrate({64});
        blocks.bench.calendar.run_until();
    });
}

TEST(RtlHandshake, ABlockWithNoFaultPasses) {
    EXPECT_EQ(in_lockstep(Stage::responder, {}), "(no failure)");
}

TEST(RtlHandshake, ABlockThatTakesNothingIsNamed) {
    EXPECT_THAT(link_failure([](const Pins& pins) { *pins.cmd_ready = *pins.res_valid = 0; }),
                HasSubstr("has not taken a command"));
}

TEST(RtlHandshake, AResultThatIsNotFromARegisterIsNamed) {
    EXPECT_THAT(link_failure([](const Pins& pins) { *pins.res_valid = *pins.cmd_valid; }),
                HasSubstr("changes res or res_valid"));
}

TEST(RtlHandshake, ABlockThatNeverAnswersIsNamed) {
    Faulty blocks(Mode::in_place, Stage::scheduler);
    EXPECT_THAT(blocks.failure_of([](const Pins& pins) { *pins.res_valid = 0; },
                                  [&] { blocks.scheduler.expire({}); }),
                HasSubstr("the scheduler of host 0 (hca_scheduler) has not given a result in "
                          "2,000,000 cycles; its command: op=EXPIRE"));
}

TEST(RtlHandshake, ABlockThatNeverGoesIdleIsNamed) {
    EXPECT_THAT(link_failure([](const Pins& pins) { *pins.idle = 0; }),
                HasSubstr("has not become idle"));
}

TEST(RtlHandshake, AResultWithNoCommandIsNamed) {
    EXPECT_THAT(link_failure([](const Pins& pins) {
                    *pins.res_valid = *pins.res_valid != 0 || *pins.cmd_valid == 0 ? 1 : 0;
                }),
                HasSubstr("gives a result, and holds no command"));
}

TEST(RtlHandshake, AnAskWithAWrongTagIsNamed) {
    EXPECT_THAT(in_place(Stage::responder, [](const Pins& pins) { *pins.ask_tag += 1; }),
                HasSubstr("holds no such command"));
}

TEST(RtlHandshake, AnAskThatDependsOnItsAnswerIsNamed) {
    const Fault fault = [](const Pins& pins) {
        pins.ask[0] ^= std::byte{*pins.ask_ready};
    };
    EXPECT_THAT(in_place(Stage::responder, fault), HasSubstr("changes its ask"));
}

TEST(RtlHandshake, ADeadlineThatStaysInThePastIsNamed) {
    Faulty blocks(Mode::in_place, Stage::requester);
    const auto work = [&blocks] {
        blocks.requester.add(7, {});
        blocks.bench.calendar.run_until();
    };
    EXPECT_THAT(blocks.failure_of([](const Pins& pins) { *pins.next_deadline = 0; }, work),
                HasSubstr("leaves next_deadline in the past"));
}

TEST(RtlHandshake, AFailedAssertionNamesItsLine) {
    Faulty blocks(Mode::in_place, Stage::link);
    EXPECT_THAT(blocks.failure_of({}, [&] { blocks.link.release(0, 64); }),
                AllOf(HasSubstr("failed an assertion"), HasSubstr("at hca_link_lane.sv:"),
                      HasSubstr("op=RELEASE lane=0 value=64")));
}

TEST(RtlHandshake, AModuleWithOtherPortsIsRefused) {
    Bench bench(Mode::in_place);
    Site site = bench.site(Stage::link);
    site.design = design_of(Stage::icrc);
    EXPECT_EQ(refusal_of([&] { LinkBlock{site}; }),
              "--rtl: hca_icrc is no link: 'cmd' must have 289 bits");
}

TEST(RtlInPlace, APayloadOutsideItsRegionIsNotWritten) {
    EXPECT_THAT(in_place(Stage::responder, inverting<ResponderResult>("actions.place.rkey")),
                HasSubstr("no key was checked for"));
}

TEST(RtlInPlace, APayloadOutsideItsReceiveIsNotWritten) {
    EXPECT_THAT(in_place(Stage::responder, inverting<ResponderResult>("actions.place.address", 40)),
                HasSubstr("places a payload outside its receive WQE"));
}

TEST(RtlInPlace, AReadOutsideItsRegionIsNotAnswered) {
    EXPECT_THAT(in_place(Stage::responder, inverting<ResponderResult>("response.address", 20)),
                HasSubstr("no key was checked for"));
}

TEST(RtlInPlace, APacketOutsideItsWqeIsNotSent) {
    EXPECT_THAT(in_place(Stage::requester, inverting<RequesterResult>("packet.offset", 12)),
                HasSubstr("reaches outside the buffers of its WQEs; its command, for QP 7"));
}

TEST(RtlInPlace, AGrantToAnEmptyLaneIsNotCarriedOut) {
    EXPECT_THAT(link_failure(inverting<LinkResult>("grant.lane")),
                HasSubstr("grants a lane that has no packet"));
}

TEST(RtlLockstep, NamesTheFieldBothValuesAndWhatCameBefore) {
    const std::string text =
        in_lockstep(Stage::responder, inverting<ResponderResult>("response.header.psn", 1));
    EXPECT_THAT(text,
                AllOf(HasSubstr("the responder of host 0 differs from the model at 2.000 ns, "
                                "on QP 7\n  packet:  NAK"),
                      HasSubstr("field:   res.response.header.psn\n  model:   1\n  RTL:     3\n"),
                      HasSubstr("op=REQUEST opcode=RC_SEND_FIRST psn=0"),
                      HasSubstr("-> verdict=OUT_OF_SEQUENCE")));
}

TEST(RtlLockstep, ComparesWhatABlockAsks) {
    const Fault fault = [](const Pins& pins) {
        invert<ResponderAsk>(pins.ask, "length");
    };
    EXPECT_THAT(in_lockstep(Stage::responder, fault), HasSubstr("field:   ask.length"));
}

TEST(RtlLockstep, FindsADeadlineThatIsLate) {
    Faulty blocks(Mode::lockstep, Stage::requester);
    const auto work = [&blocks] {
        transport::test::Connection ends({}, 0, 0, {&blocks.requester.add(7, {})});
        ends.post(transport::test::send(1));
        ends.transmit();
        blocks.bench.calendar.run_until(Time::us(1));
    };
    // 4.096 us times 2 to the 14th, from 2 ns.
    EXPECT_THAT(blocks.failure_of([](const Pins& pins) { *pins.next_deadline |= 1; }, work),
                HasSubstr("next_deadline\n  model:   67108866000 ps\n  RTL:     67108866001 ps"));
}

TEST(RtlRefusal, MoreQpsThanSlots) {
    Bench bench(Mode::in_place);
    Site site = bench.site(Stage::responder);
    site.design.qps = 1;
    ResponderBlock block(site);
    bench.elaborate();
    block.add(2);
    EXPECT_THAT(refusal_of([&] { block.add(3); }), HasSubstr("lacks room for more than 1 QPs"));
}

TEST(RtlRefusal, AnOperationThatABlockLacks) {
    Bench bench(Mode::in_place);
    Site site = bench.site(Stage::requester);
    site.design.lacks = {Feature::atomic};
    RequesterBlock block(site, 0, Random(1));
    bench.elaborate();
    transport::test::Connection ends({}, 0, 0, {&block.add(7, {})});
    ends.post(transport::test::read(8));
    EXPECT_THAT(refusal_of([&] { ends.post(transport::test::fetch_add(1)); }),
                HasSubstr("hca_requester lacks atomics"));
}

}  // namespace
}  // namespace hcasim::rtl::test
