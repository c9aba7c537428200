// A graph as a list of steps, in an order that its edges allow.
#pragma once

#include <functional>
#include <variant>

#include "kernels.hpp"

namespace cubench::tracer {

struct Step {
  CUgraphNode node;  // null for a launch outside any graph
  std::variant<Launch, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS> work;
};

struct Graph {
  std::vector<Step> steps;
  bool is_whole = true;  // else it does something that the steps leave out
};

using FindFunction = std::function<const Function&(CUfunction)>;

inline std::vector<CUgraphNode> nodes_in_order(CUgraph graph) {
  size_t count = 0;
  CUBENCH_CALL(cuGraphGetNodes, graph, nullptr, &count);
  std::vector<CUgraphNode> nodes(count);
  if (count > 0) CUBENCH_CALL(cuGraphGetNodes, graph, nodes.data(), &count);

  const auto get_edges = [&](CUgraphNode* from, CUgraphNode* to) {
#if CUDA_VERSION >= 13000
    std::vector<CUgraphEdgeData> kinds(from != nullptr ? count : 0);
    CUBENCH_CALL(cuGraphGetEdges, graph, from, to, from != nullptr ? kinds.data() : nullptr, &count);
#else
    CUBENCH_CALL(cuGraphGetEdges, graph, from, to, &count);
#endif
  };
  get_edges(nullptr, nullptr);
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  if (count > 0) get_edges(from.data(), to.data());

  std::unordered_multimap<CUgraphNode, CUgraphNode> followers;
  std::unordered_map<CUgraphNode, size_t> awaited;
  for (size_t i = 0; i < count; ++i) {
    followers.emplace(from[i], to[i]);
    ++awaited[to[i]];
  }
  std::vector<CUgraphNode> order;
  std::copy_if(nodes.begin(), nodes.end(), std::back_inserter(order),
               [&](CUgraphNode node) { return awaited[node] == 0; });
  for (size_t i = 0; i < order.size(); ++i) {
    for (auto [edge, end] = followers.equal_range(order[i]); edge != end; ++edge) {
      if (--awaited[edge->second] == 0) order.push_back(edge->second);
    }
  }
  return order;
}

inline void set_launch(Launch& launch, const CUDA_KERNEL_NODE_PARAMS& given, const FindFunction& find) {
  launch.function = &find(given.func != nullptr ? given.func : reinterpret_cast<CUfunction>(given.kern));
  launch.config = {given.gridDimX,  given.gridDimY,       given.gridDimZ, given.blockDimX, given.blockDimY,
                   given.blockDimZ, given.sharedMemBytes, nullptr,        nullptr,         0};
  launch.set_arguments(given.kernelParams, given.extra);
}

inline Launch launch_of_node(CUgraphNode node, const FindFunction& find) {
  CUDA_KERNEL_NODE_PARAMS given{};
  CUBENCH_CALL(cuGraphKernelNodeGetParams, node, &given);
  Launch launch;
  set_launch(launch, given, find);
  for (const CUlaunchAttributeID id :
       {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}) {
    CUlaunchAttribute attribute{};
    attribute.id = id;
    CUBENCH_TRY(cuGraphKernelNodeGetAttribute, node, id, &attribute.value);
    const bool is_set = id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE ? attribute.value.cooperative != 0
                                                              : attribute.value.clusterDim.x != 0;
    if (is_set) launch.add_attribute(attribute);
  }
  return launch;
}

inline void add_steps(CUgraph source, const FindFunction& find, Graph& graph) {
  for (CUgraphNode node : nodes_in_order(source)) {
    CUgraphNodeType type{};
    CUBENCH_CALL(cuGraphNodeGetType, node, &type);
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
      graph.steps.push_back({node, launch_of_node(node, find)});
    } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
      CUDA_MEMCPY3D copy;
      CUBENCH_CALL(cuGraphMemcpyNodeGetParams, node, &copy);
      graph.steps.push_back({node, copy});
      graph.is_whole = graph.is_whole && copy.dstMemoryType != CU_MEMORYTYPE_ARRAY;
    } else if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
      CUDA_MEMSET_NODE_PARAMS fill{};
      CUBENCH_CALL(cuGraphMemsetNodeGetParams, node, &fill);
      graph.steps.push_back({node, fill});
    } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
      CUgraph child = nullptr;
      CUBENCH_CALL(cuGraphChildGraphNodeGetGraph, node, &child);
      add_steps(child, find, graph);
    } else if (type != CU_GRAPH_NODE_TYPE_EMPTY && type != CU_GRAPH_NODE_TYPE_EVENT_RECORD &&
               type != CU_GRAPH_NODE_TYPE_WAIT_EVENT) {
      graph.is_whole = false;
    }
  }
}

inline Graph read_graph(CUgraph source, const FindFunction& find) {
  Graph graph;
  try {
    add_steps(source, find, graph);
  } catch (const DriverError&) {
    graph.is_whole = false;
  }
  return graph;
}

}  // namespace cubench::tracer
