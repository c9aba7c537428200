// The transfer cases. Sizes begin with a number of bytes.
#include "collectives.cuh"
#include "local.cuh"
#include "peers.cuh"

namespace {

constexpr const char* kLarge = "268435456";

void add_local(const std::string& implementation, Mover move, const Sizes& to_device, const Sizes& to_host) {
  const auto add = [&](const std::string& operation, void (*run)(cubench::Case&, Mover), const Sizes& sizes) {
    cubench::add(
        operation + "/" + implementation + "/u8", [=](cubench::Case& c) { run(c, move); }, sizes,
        size_sweep());
  };
  add("copy", run_copy, {"1073741824"});
  add("host_to_device", run_host_to_device, to_device);
  add("device_to_host", run_device_to_host, to_host);
}

// Every pair of the first eight GPUs; a pair beyond them runs when it is named.
Sizes matrix(const std::string& bytes) {
  constexpr int kGpus = 8;
  Sizes sizes;
  for (int from = 0; from < kGpus; ++from) {
    for (int to = 0; to < kGpus; ++to)
      sizes.push_back(bytes + "x" + std::to_string(from) + "x" + std::to_string(to));
  }
  return sizes;
}

void add_peers(const std::string& implementation, Carrier carrier, bool peer_access) {
  const auto add = [&](const std::string& operation, bool both_ways, const Sizes& sizes,
                       const Sizes& full_sizes) {
    const auto run = [=](cubench::Case& c) { run_peer_transfer(c, {carrier, both_ways, peer_access}); };
    cubench::add(operation + "/" + implementation + "/u8", run, sizes, full_sizes);
  };
  Sizes one_way = matrix(kLarge);
  Sizes defaults;
  if (carrier == Carrier::sm_write) {
    defaults.push_back(std::string(kLarge) + "x0x1");
    std::erase(one_way, defaults[0]);
  }
  add("peer_copy", false, defaults, one_way);
  add("peer_exchange", true, {}, matrix(kLarge));
  add("peer_latency", false, {}, matrix("4"));
  // Not named peer_, because one pair is no matrix.
  add("pair_sweep", false, {}, size_sweep("x0x1"));
}

void add_collective(const std::string& operation, Collective collective) {
  Sizes sizes = {"1048576x1"};
  for (const char* ranks : {"x2", "x4", "x8"}) {
    for (const char* bytes : {"4096", "1048576", kLarge}) sizes.push_back(std::string(bytes) + ranks);
  }
  cubench::add(
      operation + "/library/f64", [=](cubench::Case& c) { run_collective(c, collective); }, {}, sizes);
}

}  // namespace

CUBENCH_CASES() {
  const Sizes quick_to_pin = {"33554432"};
  add_local("engine", move_by_engine, quick_to_pin, {});
  add_local("plain", kPlainMover, {}, {});
  add_local("tuned", kTunedMover, quick_to_pin, {});
  cubench::add("pageable_to_device/engine/u8", run_pageable_to_device, {}, size_sweep());
  cubench::add("device_to_pageable/engine/u8", run_device_to_pageable, {}, size_sweep());

  add_peers("engine", Carrier::engine, true);
  add_peers("staged", Carrier::engine, false);
  add_peers("sm_read", Carrier::sm_read, true);
  add_peers("sm_write", Carrier::sm_write, true);

  add_collective("all_reduce", Collective::all_reduce);
  add_collective("all_gather", Collective::all_gather);
  add_collective("reduce_scatter", Collective::reduce_scatter);
  add_collective("broadcast", Collective::broadcast);
  add_collective("reduce", Collective::reduce);
  add_collective("send_receive", Collective::send_receive);
}
