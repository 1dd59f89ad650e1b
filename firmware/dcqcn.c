/* DCQCN's reaction point, in whole numbers. Rates are in Mb/s, times in nanoseconds that wrap, and
 * shares in units of 1/65,536. Each QP's state lies in its five notes. */
#include "firmware/hca.h"

enum { ONE = 1 << 16, STAGE_SHIFT = 17, ALPHA_MASK = (1 << STAGE_SHIFT) - 1, LAST_STAGE = 0x7FFF };

struct flow {
    /* 0 while it is at the line rate. */
    uint32_t rate;
    uint32_t target;
    uint32_t alpha;
    /* Rises since the last cut. */
    uint32_t stage;
    uint32_t period_start;
    uint32_t last_cut;
};

static uint32_t least(uint32_t first, uint32_t second) {
    return first < second ? first : second;
}

static uint32_t share_of(uint32_t value, uint32_t share) {
    return (uint32_t)((uint64_t)value * share / ONE);
}

static uint32_t power(uint32_t share, uint32_t exponent) {
    uint32_t result = ONE;
    for (; exponent != 0; exponent /= 2) {
        result = exponent % 2 != 0 ? share_of(result, share) : result;
        share = share_of(share, share);
    }
    return result;
}

static void update_alpha(struct flow* flow, uint32_t now) {
    const uint32_t period = hca_read(HCA_DCQCN_ALPHA_TIMER_NS);
    const uint32_t periods = (now - flow->period_start) / period;
    if (periods > 0) {
        const uint32_t gain = hca_read(HCA_DCQCN_GAIN);
        flow->alpha = share_of(flow->alpha, power(ONE - gain, periods)) + gain;
        flow->period_start += periods * period;
    }
}

static void on_cnp(struct flow* flow) {
    const uint32_t now = hca_read(HCA_TIME_LOW);
    if (flow->rate == 0) {
        const uint32_t line = hca_read(HCA_PORT_RATE_MBPS);
        *flow = (struct flow){line, line, hca_read(HCA_DCQCN_INITIAL_ALPHA), 0, now, now};
    } else {
        update_alpha(flow, now);
        if (now - flow->last_cut < hca_read(HCA_DCQCN_DECREASE_INTERVAL_NS)) {
            return;
        }
    }
    if (flow->stage > 0 || hca_read(HCA_DCQCN_CLAMP_TARGET) != 0) {
        flow->target = flow->rate;
    }
    const uint32_t room = flow->rate - least(flow->rate, hca_read(HCA_DCQCN_MIN_RATE_MBPS));
    flow->rate -= least(share_of(flow->rate, flow->alpha / 2), room);
    flow->stage = 0;
    flow->last_cut = now;
    hca_write(HCA_CC_RATE_MBPS, flow->rate);
    hca_write(HCA_CC_TIMER_NS, hca_read(HCA_DCQCN_INCREASE_TIMER_NS));
}

static void on_timer(struct flow* flow) {
    const uint32_t line = hca_read(HCA_PORT_RATE_MBPS);
    const uint32_t steps = hca_read(HCA_DCQCN_FAST_RECOVERY_STEPS);
    flow->stage = least(flow->stage + 1, LAST_STAGE);
    if (flow->stage > steps) {
        flow->target += hca_read(flow->stage > steps + 1 ? HCA_DCQCN_HYPER_STEP_MBPS
                                                         : HCA_DCQCN_ADDITIVE_STEP_MBPS);
    }
    flow->target = least(flow->target, line);
    flow->rate = (flow->rate + flow->target + 1) / 2;
    if (flow->rate >= line - line / 200) {
        flow->rate = 0;
    } else {
        hca_write(HCA_CC_TIMER_NS, hca_read(HCA_DCQCN_INCREASE_TIMER_NS));
    }
    hca_write(HCA_CC_RATE_MBPS, flow->rate);
}

void hca_dcqcn_start(void) {
    if (hca_read(HCA_DCQCN_WANTED) != 0) {
        hca_write(HCA_CC_EVENTS, HCA_CC_CNP | HCA_CC_TIMER);
    }
}

void hca_dcqcn_serve(void) {
    hca_write(HCA_CC_TAKE, 1);
    const uint32_t packed = hca_read(HCA_CC_STATE2);
    struct flow flow = {hca_read(HCA_CC_STATE0), hca_read(HCA_CC_STATE1), packed & ALPHA_MASK,
                        packed >> STAGE_SHIFT,   hca_read(HCA_CC_STATE3), hca_read(HCA_CC_STATE4)};
    if (hca_read(HCA_CC_EVENT) == HCA_CC_CNP) {
        on_cnp(&flow);
    } else if (flow.rate != 0) {
        on_timer(&flow);
    }
    hca_write(HCA_CC_STATE0, flow.rate);
    hca_write(HCA_CC_STATE1, flow.target);
    hca_write(HCA_CC_STATE2, flow.stage << STAGE_SHIFT | flow.alpha);
    hca_write(HCA_CC_STATE3, flow.period_start);
    hca_write(HCA_CC_STATE4, flow.last_cut);
}
