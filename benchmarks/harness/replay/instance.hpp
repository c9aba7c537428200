// One build of a kernel, loaded beside the program's own and given the program's variables.
#pragma once

#include <memory>

#include "checkpoint.hpp"

namespace cubench::replay {

// A variable of the program's module that an instance must have the value of.
struct SharedVariable {
  std::string_view name;  // the instance's
  Count address;          // the program's
  size_t bytes;
  bool is_written;  // by the launch
};

// Pairs the variables by name. One that the program has left at its first value keeps the variant's own first
// value, which may differ. The memory must be as it was before the launch.
inline std::vector<SharedVariable> share_variables(const Workspace& workspace, const Orders& orders,
                                                   const Checkpoint& checkpoint, const tracer::Function& own,
                                                   const tracer::Cubin& other) {
  const auto common_name = [&](std::string_view name) {
    const auto alias = orders.aliases.find(name);
    return alias != orders.aliases.end() ? std::string_view(alias->second) : name;
  };
  std::map<std::string_view, std::string_view> unpaired;
  for (const auto& [name, variable] : other.variables) {
    // Static variables of two sources can share a name once they are linked.
    const bool is_exact = own.record->cubin->variables.count(name) > 0;
    if (!unpaired.emplace(is_exact ? name : common_name(name), name).second)
      throw Refusal{Obstacle::other_interface};
  }
  std::vector<SharedVariable> shared;
  bool lacks_state = false;
  for (const auto& entry : own.record->cubin->variables) {
    const std::string_view name = entry.first;
    const tracer::Cubin::Variable& variable = entry.second;
    const std::optional<tracer::DeviceRange> range = tracer::find_variable(own.module, name);
    if (!range) continue;
    const Count address = range->address;
    const size_t bytes = range->bytes;
    const bool is_written =
        std::any_of(checkpoint.written().begin(), checkpoint.written().end(),
                    [&](const Chunk& chunk) { return chunk.address[kLive] - address < bytes; });
    const auto holds_state = [&] {
      std::string first(variable.first_value);
      first.resize(bytes);
      return is_written || first != std::string_view(workspace.download<char>(address, bytes).data(), bytes);
    };
    const auto pair = unpaired.extract(other.variables.count(name) > 0 ? name : common_name(name));
    if (!pair) {
      lacks_state = lacks_state || holds_state();
      continue;
    }
    const tracer::Cubin::Variable& counterpart = other.variables.at(pair.mapped());
    const bool starts_alike = counterpart.size == bytes && counterpart.first_value == variable.first_value;
    if (!starts_alike && !holds_state()) continue;
    if (counterpart.size != bytes) throw Refusal{Obstacle::other_interface};
    shared.push_back({pair.mapped(), address, bytes, is_written});
  }
  // A compiler may drop a variable that nothing reads; but an empty one without a partner may be its other
  // name.
  const auto is_empty = [&](const auto& entry) {
    return other.variables.at(entry.second).first_value.empty();
  };
  if (lacks_state && std::any_of(unpaired.begin(), unpaired.end(), is_empty))
    throw Refusal{Obstacle::other_interface};
  return shared;
}

// Queues the launch for `function`.
inline void queue_launch(tracer::Launch& launch, CUfunction function, CUstream stream) {
  std::vector<void*> arguments;
  arguments.reserve(launch.function->parameters.size());
  for (const tracer::Parameter& parameter : launch.function->parameters)
    arguments.push_back(&launch.arguments[parameter.offset]);
  CUlaunchConfig config = launch.config;
  config.hStream = stream;
  config.attrs = launch.attributes.data();
  config.numAttrs = static_cast<unsigned>(launch.attributes.size());
  CUBENCH_CALL(cuLaunchKernelEx, &config, function, arguments.data(), nullptr);
}

class Instance {
 public:
  // The memory must be as it was before the launch.
  Instance(const Workspace& workspace, const tracer::Function& own, const tracer::Cubin& cubin,
           const std::string& name, const std::vector<SharedVariable>& variables)
      : stream_(workspace.stream) {
    CUmodule module = nullptr;
    if (CUBENCH_TRY(cuModuleLoadData, &module, cubin.bytes.data()) != CUDA_SUCCESS)
      throw Refusal{Obstacle::no_code};
    module_.reset(module);
    if (CUBENCH_TRY(cuModuleGetFunction, &function_, module, name.c_str()) != CUDA_SUCCESS)
      throw Refusal{Obstacle::no_code};
    const std::vector<tracer::Parameter> parameters = tracer::parameters_of(function_);
    const auto is_alike = [](const tracer::Parameter& a, const tracer::Parameter& b) {
      return a.size == b.size;
    };
    if (!std::equal(parameters.begin(), parameters.end(), own.parameters.begin(), own.parameters.end(),
                    is_alike))
      throw Refusal{Obstacle::other_interface};
    take_attributes(own.handle);
    for (const SharedVariable& variable : variables) {
      const std::optional<tracer::DeviceRange> own_copy = tracer::find_variable(module, variable.name);
      if (!own_copy) throw Refusal{Obstacle::other_interface};
      CUBENCH_CALL(cuMemcpyDtoDAsync, own_copy->address, variable.address, variable.bytes, stream_);
      if (variable.is_written) written_.emplace_back(variable, own_copy->address);
    }
  }

  // These queue their work.
  void take_variables() const {
    for (const auto& [variable, address] : written_)
      CUBENCH_CALL(cuMemcpyDtoDAsync, address, variable.address, variable.bytes, stream_);
  }
  void launch(tracer::Launch& launch) const { queue_launch(launch, function_, stream_); }
  void give_variables() const {
    for (const auto& [variable, address] : written_)
      CUBENCH_CALL(cuMemcpyDtoDAsync, variable.address, address, variable.bytes, stream_);
  }

 private:
  struct Unloader {
    void operator()(CUmodule module) const { CUBENCH_TRY(cuModuleUnload, module); }
  };

  // Those that a program can set. Where the variant cannot take one, its launch says so.
  void take_attributes(CUfunction from) const {
    for (const CUfunction_attribute attribute :
         {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
          CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
          CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
          CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE}) {
      int wanted = 0;
      int own = 0;
      CUBENCH_TRY(cuFuncGetAttribute, &wanted, attribute, from);
      CUBENCH_TRY(cuFuncGetAttribute, &own, attribute, function_);
      if (own != wanted) CUBENCH_TRY(cuFuncSetAttribute, function_, attribute, wanted);
    }
  }

  CUstream stream_;
  std::unique_ptr<CUmod_st, Unloader> module_;
  CUfunction function_ = nullptr;
  std::vector<std::pair<SharedVariable, Count>> written_;  // with the instance's address
};

}  // namespace cubench::replay
