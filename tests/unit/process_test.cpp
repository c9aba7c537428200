#include "base/process.hpp"

#include <csignal>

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
