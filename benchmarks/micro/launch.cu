// What a launch costs. The size is the number of launches, each a one-thread kernel that extends a chain, so
// a launch that is lost or out of order shows.
//
// launch: the GPU's time from the first kernel to the last, queued one by one (plain) or as a graph (tuned).
// round_trip: the host's time, waiting for each kernel before it launches the next.
#include <memory>

#include "../common/launch.cuh"

__global__ void extend_chain(unsigned* chain, unsigned link) {
  chain[link] = link == 0 ? 0 : chain[link - 1] + 2;
}

namespace {

unsigned* make_chain(cubench::Case& c) {
  constexpr size_t kMostLaunches = 100'000;
  if (c.size() == 0 || c.size() > kMostLaunches) cubench::Case::skip("takes from 1 to 100000 launches");
  return c.output<unsigned>(c.size());
}

void launch_chain(unsigned* chain, size_t links, cudaStream_t stream) {
  for (unsigned link = 0; link < links; ++link) extend_chain<<<1, 1, 0, stream>>>(chain, link);
}

void run_stream(cubench::Case& c, unsigned* chain) {
  c.time([&](cudaStream_t stream) { launch_chain(chain, c.size(), stream); });
}

void run_graph(cubench::Case& c, unsigned* chain) {
  cudaGraph_t graph = nullptr;
  CUBENCH_CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeThreadLocal));
  launch_chain(chain, c.size(), cudaStreamPerThread);
  CUBENCH_CHECK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  const std::shared_ptr<CUgraph_st> graph_owner(graph, cudaGraphDestroy);
  cudaGraphExec_t ready = nullptr;
  CUBENCH_CHECK(cudaGraphInstantiate(&ready, graph, 0));
  const std::shared_ptr<CUgraphExec_st> ready_owner(ready, cudaGraphExecDestroy);
  c.time([&](cudaStream_t stream) { CUBENCH_CHECK(cudaGraphLaunch(ready, stream)); });
}

void run_round_trips(cubench::Case& c, unsigned* chain) {
  c.time_on_host([chain, links = c.size()] {
    for (unsigned link = 0; link < links; ++link) {
      extend_chain<<<1, 1>>>(chain, link);
      CUBENCH_CHECK(cudaStreamSynchronize(nullptr));
    }
  });
}

void run_and_check(cubench::Case& c, void (*run)(cubench::Case&, unsigned*)) {
  unsigned* chain = make_chain(c);
  run(c, chain);
  c.expect_each(c.size(), "each launch extends the one before",
                [=] __device__(size_t i) { return chain[i] == 2 * i; });
}

}  // namespace

CUBENCH_CASES() {
  cubench::add("launch/plain/u32", [](cubench::Case& c) { run_and_check(c, run_stream); }, {"1", "20"});
  cubench::add("launch/tuned/u32", [](cubench::Case& c) { run_and_check(c, run_graph); }, {"20"});
  cubench::add("round_trip/plain/u32", [](cubench::Case& c) { run_and_check(c, run_round_trips); }, {"1"});
}
