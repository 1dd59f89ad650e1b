// Clocks, timeouts, signals, threads and processes, all in simulated time.

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <x86intrin.h>

#include <atomic>
#include <condition_variable>
#include <csetjmp>
#include <csignal>
#include <functional>
#include <thread>

#include "host_if/exec/preload/tests/loop.h"

namespace hcasim::test {
namespace {

using namespace std::chrono_literals;
using System = Loop;

TEST_F(System, AllClocksAgreeAndAdvanceOnEachRead) {
    EXPECT_NE(__rdtsc(), __rdtsc());
    unsigned core = 0;
    const std::uint64_t ticks = __rdtscp(&core);
    const std::time_t seconds = std::time(nullptr);
    EXPECT_NEAR(duration_of([] { sleep(30); }), 30e6, 1);
    EXPECT_NEAR(static_cast<double>(__rdtsc() - ticks), 30 * 10e9, 1e4);
    EXPECT_NEAR(static_cast<double>(std::time(nullptr) - seconds), 30, 1);
}

TEST_F(System, EachKindOfTimeoutTakesItsSimulatedTime) {
    const int set = epoll_create1(0);
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    const std::vector<std::function<void()>> waits{
        [] { poll(nullptr, 0, 7000); },
        [] {
            timeval timeout{7, 0};
            select(0, nullptr, nullptr, nullptr, &timeout);
        },
        [set] {
            epoll_event event{};
            epoll_wait(set, &event, 1, 7000);
        },
        [&semaphore] {
            timespec end{};
            clock_gettime(CLOCK_REALTIME, &end);
            end.tv_sec += 7;
            EXPECT_EQ(sem_timedwait(&semaphore, &end), -1);
        },
        [] {
            std::mutex mutex;
            std::unique_lock lock(mutex);
            EXPECT_EQ(std::condition_variable().wait_for(lock, 7s), std::cv_status::timeout);
        },
        [] {
            std::signal(SIGALRM, [](int /*signal*/) {});
            alarm(7);
            EXPECT_EQ(sleep(10), 3);
        }};
    for (const auto& wait : waits) {
        EXPECT_NEAR(duration_of(wait), 7e6, 1);
    }
}

TEST_F(System, AThreadWakesOthersAtThatInstant) {
    std::mutex mutex;
    std::condition_variable condition;
    std::atomic<bool> flag = false;
    const std::vector<std::function<void()>> waits{
        [&] {
            std::unique_lock lock(mutex);
            EXPECT_TRUE(condition.wait_for(lock, 9s, [&flag] { return flag.load(); }));
        },
        [&] {
            while (!flag) {
            }
        },
        [&] {
            for (ibv_wc completion{}; !flag;) {
                ibv_poll_cq(cq, 1, &completion);
            }
        }};
    for (const auto& wait : waits) {
        flag = false;
        const std::jthread other([&] {
            std::this_thread::sleep_for(3s);
            const std::lock_guard lock(mutex);
            flag = true;
            condition.notify_all();
        });
        EXPECT_NEAR(duration_of(wait), 3e6, 1);
    }
}

TEST_F(System, ComputingTakesNoTimeAndAnEmptyPollTakesItsCost) {
    const std::jthread sleeper([] { sleep(1); });
    const double computing = duration_of([] {
        for (std::uint64_t count = 0; count < 200'000'000; ++count) {
            asm volatile("" : "+r"(count));
        }
    });
    EXPECT_LT(computing, 1);
    const double polling = duration_of([this] {
        ibv_wc completion{};
        for (int count = 0; count < 100'000; ++count) {
            ibv_poll_cq(cq, 1, &completion);
        }
    });
    // host.poll is 30 ns, and a thread may be late by an eighth.
    EXPECT_TRUE(polling >= 3000 && polling < 3000 * 1.125) << polling;
}

TEST_F(System, ALoopOnMemorySeesAWriteLand) {
    ibv_qp* qp = make_pair().first;
    memory[0] = 1;
    post(qp, write_to(address_of(1), mr->rkey), words(0));
    const double waited = duration_of([this] {
        while (*static_cast<volatile std::uint64_t*>(&memory[1]) == 0) {
        }
    });
    EXPECT_TRUE(waited > 0.5 && waited < 3) << waited;
}

TEST_F(System, TheProgramKeepsItsOwnSignals) {
    static sigjmp_buf way_out;
    const auto before = std::signal(SIGSEGV, [](int /*signal*/) { siglongjmp(way_out, 1); });
    if (sigsetjmp(way_out, 1) == 0) {
        raise(SIGSEGV);
        ADD_FAILURE();
    }
    std::signal(SIGSEGV, before);
    std::jthread([] {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, nullptr);
        EXPECT_GT(__rdtsc(), 0);
    }).join();
}

TEST_F(System, ChildrenLiveInSimulatedTimeAndLeaveNothingOnTheAdapter) {
    EXPECT_NEAR(duration_of([] { EXPECT_EQ(std::system("sleep 20"), 0); }), 20e6, 1);
    ibv_qp* probe = make_qp();
    const std::uint32_t lowest_free = probe->qp_num;
    ibv_destroy_qp(probe);
    const pid_t child = fork();
    if (child == 0) {
        SetUp();
        if (make_qp()->qp_num == lowest_free) {
            execlp("true", "true", nullptr);
        }
        _exit(1);
    }
    int status = 1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_EQ(make_qp()->qp_num, lowest_free);
}

}  // namespace
}  // namespace hcasim::test
