// The program's kernels: their code, their parameters, and a fingerprint of how each was launched.
#pragma once

#include <deque>
#include <fstream>
#include <unordered_map>
#include <vector>

#include "../replay/values.hpp"
#include "cubin.hpp"
#include "driver_api.hpp"

namespace cubench::tracer {

struct Parameter {
  size_t offset = 0;
  size_t size = 0;
};

inline std::vector<Parameter> parameters_of(CUfunction function) {
  std::vector<Parameter> all;
  for (Parameter next;
       CUBENCH_TRY(cuFuncGetParamInfo, function, all.size(), &next.offset, &next.size) == CUDA_SUCCESS;)
    all.push_back(next);
  return all;
}

// Sums of hashes, so that the order in which threads launch does not matter.
struct Fingerprint {
  Count launches = 0;
  Count shapes = 0;
  std::vector<Count> arguments;  // by parameter, without what looks like an address
};

// All that is known under one mangled name.
struct KernelRecord {
  const Cubin* cubin = nullptr;  // null if it was not seen, or if the name has several kinds of code
  Fingerprint whole;
  std::vector<Fingerprint> early;  // after 1, 2, 4, ... launches, for a run that is cut short
};

// A kernel in one context.
struct Function {
  CUfunction handle = nullptr;
  CUmodule module = nullptr;
  std::string name;
  std::vector<Parameter> parameters;
  std::vector<const Cubin*> cubins;  // that have its name
  KernelRecord* record = nullptr;
};

struct Launch {
  const Function* function = nullptr;
  CUlaunchConfig config{};  // without a stream or attributes
  std::vector<CUlaunchAttribute> attributes;
  std::string arguments;

  // From either of the forms that cuLaunchKernel takes.
  void set_arguments(void** pointers, void** extra) {
    const std::vector<Parameter>& parameters = function->parameters;
    arguments.assign(parameters.empty() ? 0 : parameters.back().offset + parameters.back().size, '\0');
    const char* packed = nullptr;
    for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
      if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = static_cast<const char*>(extra[1]);
    }
    for (size_t i = 0; i < parameters.size() && (pointers != nullptr || packed != nullptr); ++i) {
      std::memcpy(&arguments[parameters[i].offset],
                  pointers != nullptr ? pointers[i] : packed + parameters[i].offset, parameters[i].size);
    }
  }

  // Attributes that tie a launch to others, such as events, are left out.
  void add_attribute(const CUlaunchAttribute& attribute) {
    constexpr int kPreferredCluster = 11;  // CUDA 12.0 has no names for these
    constexpr int kPreferredCarveout = 14;
    const int id = attribute.id;
    if (id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW || id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE ||
        id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION ||
        id == CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE || id == kPreferredCluster ||
        id == kPreferredCarveout)
      attributes.push_back(attribute);
  }

  // Calls `visit` for each eight bytes of an argument, or fewer at its end.
  template <class Visit>
  void each_word(size_t parameter, Visit visit) const {
    const auto [offset, size] = function->parameters[parameter];
    for (size_t at = 0; at < size; at += sizeof(Count)) {
      Count word = 0;
      std::memcpy(&word, &arguments[offset + at], std::min(sizeof word, size - at));
      visit(word);
    }
  }

  [[nodiscard]] Count shape() const {
    Count hash = 0;
    for (const unsigned size : {config.gridDimX, config.gridDimY, config.gridDimZ, config.blockDimX,
                                config.blockDimY, config.blockDimZ, config.sharedMemBytes})
      hash = mix_bits(hash + size);
    for (const CUlaunchAttribute& attribute : attributes) {
      if (attribute.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) continue;
      const auto& cluster = attribute.value.clusterDim;
      for (const unsigned size : {cluster.x, cluster.y, cluster.z}) hash = mix_bits(hash + size);
    }
    return hash;
  }
};

class Kernels {
 public:
  void add_cubin(std::string bytes) {
    const Cubin& cubin = cubins_.emplace_back(std::move(bytes));
    for (const auto& [name, code] : cubin.functions) by_name_.emplace(name, &cubin);
  }

  // A handle may be used again for another function once its module or its context is gone.
  void forget_handles() { by_handle_.clear(); }

  // `handle` is a CUfunction or, from the runtime, a CUkernel. Null unless `describe` has been called.
  [[nodiscard]] const Function* known(CUcontext context, CUfunction handle) const {
    const auto found = by_handle_.find({context, handle});
    return found != by_handle_.end() ? found->second : nullptr;
  }

  // It may load the function's module.
  static Function describe(CUfunction handle) {
    Function function;
    if (CUBENCH_TRY(cuKernelGetFunction, &function.handle, reinterpret_cast<CUkernel>(handle)) !=
        CUDA_SUCCESS)
      function.handle = handle;
    const char* name = nullptr;
    CUBENCH_CALL(cuFuncGetName, &name, function.handle);
    CUBENCH_CALL(cuFuncGetModule, &function.module, function.handle);
    function.name = name;
    function.parameters = parameters_of(function.handle);
    return function;
  }

  const Function& add(CUcontext context, CUfunction handle, Function described) {
    Function& function = functions_.emplace_back(std::move(described));
    bool is_ambiguous = false;
    for (auto [at, end] = by_name_.equal_range(function.name); at != end; ++at) {
      function.cubins.push_back(at->second);
      is_ambiguous = is_ambiguous || at->second->functions.at(function.name) !=
                                         function.cubins[0]->functions.at(function.name);
    }
    function.record = &records_[function.name];
    function.record->cubin = is_ambiguous || function.cubins.empty() ? nullptr : function.cubins[0];
    by_handle_[{context, handle}] = &function;
    return function;
  }

  // Returns how many launches of that name came before it.
  static Count count(const Launch& launch) {
    KernelRecord& record = *launch.function->record;
    Fingerprint& print = record.whole;
    print.shapes += launch.shape();
    print.arguments.resize(std::max(print.arguments.size(), launch.function->parameters.size()));
    for (size_t i = 0; i < launch.function->parameters.size(); ++i) {
      Count hash = 0;
      launch.each_word(i, [&](Count word) { hash = mix_bits(hash + (looks_like_address(word) ? 1 : word)); });
      print.arguments[i] += hash;
    }
    const Count earlier = print.launches++;
    if ((print.launches & earlier) == 0) record.early.push_back(print);
    return earlier;
  }

  // The cubins of the launched kernels go into files whose names start with `stem`.
  void write(std::ostream& out, const std::string& stem) const {
    std::map<const Cubin*, std::string> files;
    for (const auto& [name, record] : records_) {
      if (record.whole.launches == 0) continue;
      for (const Fingerprint& print : record.early) write_fingerprint(out, "early", print, name);
      write_fingerprint(out, "launches", record.whole, name);
      if (record.cubin == nullptr) continue;
      const auto [file, is_new] = files.emplace(record.cubin, stem + std::to_string(files.size()) + ".cubin");
      if (is_new) std::ofstream(file->second, std::ios::binary) << record.cubin->bytes;
      out << "code\t" << file->second << '\t' << name << '\n';
    }
  }

 private:
  static bool looks_like_address(Count word) { return word >> 40 != 0 && word >> 48 == 0; }

  static void write_fingerprint(std::ostream& out, const char* kind, const Fingerprint& print,
                                const std::string& name) {
    out << kind << '\t' << print.launches << '\t' << print.shapes << '\t';
    for (const Count hash : print.arguments) out << hash << ' ';
    out << '\t' << name << '\n';
  }

  std::deque<Cubin> cubins_;
  std::unordered_multimap<std::string_view, const Cubin*> by_name_;
  std::deque<Function> functions_;
  std::map<std::pair<CUcontext, CUfunction>, const Function*> by_handle_;
  std::map<std::string, KernelRecord> records_;
};

}  // namespace cubench::tracer
