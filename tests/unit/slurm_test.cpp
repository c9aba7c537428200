#include "slurm/commands.hpp"
#include "slurm/dispatch.hpp"
#include "support.hpp"

namespace cubench {
namespace {

using testing::ElementsAre;

TEST(Slurm, TheSmallerArrayLimitHolds) {
  const Cluster cluster = parse_cluster(
      "GresTypes               = mps,gpu\nMaxArraySize            = 100001\n"
      "SchedulerParameters     = bf_continue,max_array_tasks=500\n");
  EXPECT_EQ(cluster.largest_array, 500);
  EXPECT_TRUE(cluster.has_gpu_gres);
  const Cluster plain = parse_cluster("GresTypes               = (null)\nMaxArraySize            = 0\n");
  EXPECT_EQ(plain.largest_array, 0);
  EXPECT_FALSE(plain.has_gpu_gres);
}

TEST(Slurm, AStateThatIsNotKnownHasNotEnded) {
  const Queue queue =
      parse_queue("a|0|TIMEOUT|TimeLimit\na|1|STAGE_OUT|None\nb|N/A|PENDING|ReqNodeNotAvail, x|y\n");
  EXPECT_TRUE(queue.at({"a", 0}).has_ended());
  EXPECT_FALSE(queue.at({"a", 1}).has_ended());
  EXPECT_EQ(queue.at({"b", 0}).reason, "ReqNodeNotAvail, x|y");
}

TEST(Slurm, OptionsThatOnlyResembleOursPass) {
  for (const char* option : {"--wait-all-nodes=1", "--cluster-constraint=x", "--exclusive", "--export=ALL"})
    EXPECT_NO_THROW(check_sbatch_option(option)) << option;
  EXPECT_THAT([] { check_sbatch_option("--out=x"); }, Refuses("--output"));
  EXPECT_THAT([] { check_sbatch_option("--qos=a\n--wrap=b"); }, Refuses("one long option"));
}

TEST(Slurm, OnlyARequestForGpusStandsForOurs) {
  EXPECT_THAT(with_one_gpu({"--gpus-per-node=2"}), ElementsAre("--gpus-per-node=2"));
  EXPECT_THAT(with_one_gpu({"--gres=ssd:1,gpu:h100:2"}), ElementsAre("--gres=ssd:1,gpu:h100:2"));
  EXPECT_EQ(with_one_gpu({"--gres-flags=enforce-binding", "--tres-per-task=cpu=4"}).back(), "--gres=gpu:1");
  EXPECT_EQ(with_one_gpu({"--gres=lscratch:10"}).back(), "--gres=gpu:1,lscratch:10");
  EXPECT_THAT(without_gpus({"--gres=ssd:1,gpu:2", "--gpus=1", "--exclusive", "--comment=gpu"}),
              ElementsAre("--gres=ssd:1", "--exclusive", "--comment=gpu"));
}

TEST(Slurm, EachBenchmarkIsInOneShard) {
  EXPECT_THAT(deal({1, 2, 5, 7, 9}, 2), ElementsAre(ElementsAre(1, 5, 9), ElementsAre(2, 7)));
  EXPECT_THAT(deal({4}, 32), ElementsAre(ElementsAre(4)));
}

TEST(Slurm, OnlyTheLastToStartATaskMayWrite) {
  const TempFolder run;
  JobOrder order;
  order.shards = {{3, 4}};
  const JobTask task(create_job(run.path(), order), 0);
  task.take("first");
  task.note_done(4);
  task.take("second");
  EXPECT_THROW(task.confirm("first"), Error);
  EXPECT_NO_THROW(task.confirm("second"));
  EXPECT_THAT(task.state().done, ElementsAre(4));
  task.withdraw();
  EXPECT_THROW(task.take("third"), Error);
}

}  // namespace
}  // namespace cubench
