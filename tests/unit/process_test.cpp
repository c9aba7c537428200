#include "base/process.hpp"

#include <fcntl.h>

#include <csignal>

#include "base/diagnosis.hpp"
#include "base/hash.hpp"
#include "base/resources.hpp"
#include "support.hpp"

namespace cubench {
namespace {

using testing::HasSubstr;

Command shell(const std::string& script, double seconds = 60) {
  Command command{{"bash", "-c", script}};
  command.timeout = Seconds(seconds);
  return command;
}

bool is_gone(const std::string& pid) {
  for (int i = 0; i < 200; ++i) {
    const std::string status = read_if_present("/proc/" + std::string(trim(pid)) + "/stat").value_or(") Z");
    if (contains(status, ") Z")) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

TEST(Hash, TakesInAFileOfAnySize) {
  const TempFolder folder;
  const Path file = folder.path() / "sparse";
  write_file(file, "start");
  EXPECT_EQ(hash_of_file(file), hash_of("start"));
  fs::resize_file(file, (1024 * kMebibyte) + 1);
  EXPECT_EQ(hash_of_file(file).size(), 32U);
}

TEST(Process, GivesOutputStatusAndUsage) {
  const Finished finished = run_process(shell("echo out; echo 'x.cu:3: error: no' >&2; exit 4"));
  EXPECT_EQ(finished.output, "out\n");
  EXPECT_EQ(finished.failure, "exited with status 4");
  EXPECT_EQ(first_error(finished), "x.cu:3: error: no");
  EXPECT_GT(finished.peak_memory, kMebibyte);
}

TEST(Process, PassesWordsWithoutAShell) {
  EXPECT_EQ(run_process({{"printf", "%s|", "a b", "$(id)", ""}}).output, "a b|$(id)||");
  EXPECT_THAT(run_process({{"no-such-program"}}).failure, HasSubstr("cannot start no-such-program"));
}

TEST(Process, EndsAHangThatIgnoresSigtermAndItsChildren) {
  const Finished finished = run_process(shell("trap '' TERM; sleep 600 & echo $!; wait", 1));
  EXPECT_THAT(finished.failure, HasSubstr("timed out"));
  EXPECT_TRUE(is_gone(finished.output));
}

TEST(Process, DoesNotWaitForADaemonThatHoldsThePipe) {
  const Finished finished = run_process(shell("sleep 600 & echo $!"));
  EXPECT_TRUE(finished.ok());
  EXPECT_TRUE(is_gone(finished.output));
}

TEST(Process, WaitsForAProgramThatIsStillOpenForWriting) {
  const TempFolder folder;
  const Path program = folder.path() / "true";
  copy_whole(*find_program("true"), program);
  const std::jthread writer([file = Descriptor(open(program.c_str(), O_WRONLY | O_CLOEXEC))]() mutable {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    file = Descriptor();
  });
  EXPECT_EQ(run_process({{program.string()}}).failure, "");
}

TEST(Process, EndsAFlood) {
  const Finished finished = run_process({{"yes"}});
  EXPECT_EQ(finished.failure, "printed more than 64 MiB");
  EXPECT_LT(finished.output.size(), kOutputLimit + kMebibyte);
}

TEST(Process, EndsAGrandchildThatEatsMemory) {
  Command command = shell("head -c 1500M /dev/zero | sort -S 2G | sleep 600");
  command.memory_limit = 100 * kMebibyte;
  EXPECT_EQ(run_process(command).failure, "used more than 100 MiB of memory");
}

TEST(Process, NamesACrashAndKeepsItsMessageText) {
  const Finished finished = run_process(shell(R"(printf 'bad \xff byte' >&2; kill -SEGV $$)"));
  EXPECT_EQ(finished.status, 128 + SIGSEGV);
  EXPECT_EQ(first_error(finished), "crashed (Segmentation fault): bad \uFFFD byte");
}

TEST(Resources, KeepToTheTightestControlGroupAboveTheProcess) {
  const TempFolder root;
  const auto put = [&](const char* name, const char* text) { write_file(root.path() / name, text); };
  put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:   8000 kB\n");
  EXPECT_EQ(available_memory(root.path()), 8000 * 1024);
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/job/memory.max", "5000\n");
  put("sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 3000\n");
  put("sys/fs/cgroup/job/cpu.max", "50000 100000\n");
  EXPECT_EQ(available_memory(root.path()), 4000);
  EXPECT_EQ(usable_cores(root.path()), 1);
  put("proc/self/cgroup", "4:memory:/old\n1:cpu,cpuacct:/\n");
  put("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "700\n");
  put("sys/fs/cgroup/memory/old/memory.stat", "rss 1\ntotal_rss 200\n");
  EXPECT_EQ(available_memory(root.path()), 500);
}

TEST(Process, TalksLineByLineAndSurvivesTheChildsEnd) {
  Process process(shell("read -r word; echo \"got $word\""), true);
  process.send("this\n");
  EXPECT_EQ(process.read_line(), "got this");
  EXPECT_EQ(process.read_line(), std::nullopt);
  process.send("more\n");
  EXPECT_TRUE(process.finish().ok());
}

}  // namespace
}  // namespace cubench
