#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

TEST(BadInput, OptionsAreRefusedWithTheirNameAndTheCause) {
    expect_refusal("replai x", "did you mean 'replay'");
    expect_refusal("replay", "replay needs a TRACE");
    expect_refusal("replay /no/such/file", "/no/such/file: cannot be opened");
    expect_refusal("perf write_bw --rte 1G", "did you mean '--rate'");
    expect_refusal("perf write_bw --rate fast", "--rate: link.rate: 'fast' is not a rate");
    expect_refusal("perf write_bw --set link.mut=1",
                   "--set: unknown key 'link.mut'; did you mean 'link.mtu'");
    expect_refusal("perf write_bw --loss 2", "out of range");
    expect_refusal("perf write_bw --net uet --cc dcqcn", "Ultra Ethernet takes nscc");
    expect_refusal("perf write_bw --nic cx1", "--nic");
    expect_refusal("perf write_bw --switch-buffer 1KiB", "cannot hold one full packet");
    expect_refusal("perf read_bw --transport uc", "cannot run on uc");
    expect_refusal("perf send_bw --transport ud --size 5000", "more than a datagram holds");
    expect_refusal("collective allreduce --size 1", "needs --ranks");
    expect_refusal("traffic incast --hosts 1 --size 1", "at least 2 hosts");
    expect_refusal("traffic incast --hosts 9 --size 1 --topology star:8",
                   "has 8 hosts, and the workload needs 9");
    expect_refusal("perf write_bw --net ib,roce --set link.lanes=12", "Ethernet has 8 priorities");
}

TEST(BadInput, HardwareAndTestsThatCannotWorkAreRefused) {
    expect_refusal("perf write_bw --set pcie.posted_data=128", "cannot hold one TLP");
    expect_refusal("perf write_bw --on 1:pcie.completion_data=128", "host 1: pcie.completion_data");
    expect_refusal("perf write_bw --on 2:pcie.link=gen3x4", "there is no host 2");
    expect_refusal("perf write_bw --on 1:pcie.lnk=gen3x4", "did you mean 'pcie.link'");
    expect_refusal("perf write_bw --on 1:link.mtu=256", "not a key that may differ");
    expect_refusal("perf write_bw --on pcie.link=gen3x4", "is not HOSTS:KEY=VALUE");
    expect_refusal("perf write_bw --on 1-0:host.poll=1ns", "no range of hosts");
    expect_refusal("perf write_bw --post-list 200", "do not fit a --tx-depth of 128");
    expect_refusal("perf write_bw --weights 1,0", "--weights: perf.weights: '0' is out of range");
    expect_refusal("perf write_lat --events", "polls memory");
    expect_refusal("perf send_lat -b", "--bidirectional: it is for bandwidth tests");
    expect_refusal("perf atomic_bw --memory 1GiB", "one word for each QP");
}

TEST(BadInput, AConfigFileIsRefusedAtItsLine) {
    const ScratchFolder folder;
    const std::string command = "perf write_bw --config ";
    expect_refusal(command + folder.write("a.toml", "[link]\n\nspeed = 1\n"),
                   "a.toml:3: unknown key 'link.speed'");
    expect_refusal(command + folder.write("b.toml", "\n[link\n"), "b.toml:2: ");
    expect_refusal(command + folder.write("c.toml", "format_version = 9\nnew = 1"),
                   "c.toml:1: format_version is 9");
    expect_refusal(command + folder.write("d.toml", "link.mtu = [1]"),
                   "d.toml:1: 'link.mtu' must be a number");
    expect_refusal(command + folder.write("e.json", "{\"a\":" + std::string(100'000, '[')),
                   "nested more than 64 deep");
    expect_refusal(command + folder.write("f.toml", "format_version = 1.5"),
                   "f.toml:1: format_version: '1.5'");
    expect_refusal(command + folder.write("g.json", "{\n,"), "g.json: parse error at line 2");
}

TEST(BadInput, AnOutputIsCheckedBeforeALongRunAndNeverReplacesAnInput) {
    const ScratchFolder folder;
    const std::string endless = "perf write_bw --iters 100000000 --json ";
    expect_refusal(endless + folder.path("missing/out.json"), "out.json: cannot be written");
    expect_refusal(endless + folder.path(), "it is a folder");
    const std::string text = "num_ranks 1\nrank 0 {}\n";
    const std::string trace = folder.write("trace.goal", text);
    expect_refusal("replay " + trace + " --json " + trace, "it is an input");
    expect_refusal("replay /no/such/file --json " + trace, "cannot be opened");
    EXPECT_EQ(contents_of(trace), text);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(BadInput, AFullDiskIsAnError) {
    const Outcome outcome = hcasim("perf read_lat --iters 1 --json /dev/full");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.error, testing::HasSubstr("No space left"));
}

}  // namespace
}  // namespace hcasim::test
