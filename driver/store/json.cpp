#include "store/json.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "model/breakdown.hpp"
#include "model/order.hpp"

namespace cubench {
namespace {

using Json = nlohmann::ordered_json;

// each_field(Type*, visit) calls visit(name, pointer to member) for each stored field.
#define CUBENCH_FIELD(field) visit(#field, &Self::field);
#define CUBENCH_STORED(Type, ...)                                         \
  template <class Visit>                                                  \
  void each_field(const Type* /*tag*/, Visit visit) {                     \
    using Self = Type;                                                    \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(CUBENCH_FIELD, __VA_ARGS__)) \
  }

CUBENCH_STORED(VariantSpec, name, toolchain, flags, host_compiler, ptxas, ptx_filter, env, pass_env,
               raw_defaults, rev)
CUBENCH_STORED(Checkout, top, original, commit)
CUBENCH_STORED(Variant, name, compiler, version, toolkit, ptxas_version, host_compiler, cxx_library,
               cub_version, ptx_target, flags, defaults, notes, spec)
CUBENCH_STORED(Benchmark, name, description, folder, built_in, in_default_suite, sources, optional_sources,
               flags, make, cmake, build_args, git, rev, run, args, launcher, inputs, stdin_file, env,
               pass_env, gpu, multi_gpu, trace, timeout, build_timeout, memory_limit, time, time_unit, pass,
               fail, compare, compare_file, tolerance, may_differ, source_patterns, compile_commands, meson,
               ninja, build, build_in, build_file, revisions, working_folder, part_of)
CUBENCH_STORED(Settings, threshold, budget, seed, filters, full, method, baseline, file_rules, fail_on)
CUBENCH_STORED(Plan, format, cubench_version, created, build_cpu, build_jobs, archs, variants, benchmarks,
               settings, notes)
CUBENCH_STORED(Kernel, name, arch, registers, stack, spill_stores, spill_loads, shared, barriers,
               instructions, block_size, stack_unbounded, calls_indirectly, module, bytes_hash,
               unscheduled_hash, sass_hash, ptx, sass, callees_hash, data_hash, launch_hash, separable,
               unlinked)
CUBENCH_STORED(References, calls, variables, allocates_stack)
CUBENCH_STORED(CompiledKernel, kernel, references)
CUBENCH_STORED(DeviceFunction, name, arch, module, stack, spill_stores, spill_loads, barriers, instructions,
               bytes_hash, ptx, references)
CUBENCH_STORED(DeviceVariable, name, arch, module, value_hash, points_to)
CUBENCH_STORED(LinkRecord, name, arch, registers, stack, shared)
CUBENCH_STORED(ObjectCode, kernels, functions, variables, link_records)
CUBENCH_STORED(CompileSample, cpu, wall, peak_memory, phases, phase_memory)
CUBENCH_STORED(Diagnostic, message, place, count, cause, fix)
CUBENCH_STORED(Compile, source, error, cached, batch, samples, size, code, kernels, flags, used_flags,
               ignored_flags, diagnostics, used_dialect, identity)
CUBENCH_STORED(Cost, work, name, time, instances)
CUBENCH_STORED(Breakdown, benchmark, source, variant, costs, missing)
CUBENCH_STORED(Library, name, file, hash)
CUBENCH_STORED(Build, benchmark, variant, error, compiles, notes, log, commit, kind, folder, program,
               program_hash, cannot_run, companions, executables, copies, shares_data, work_hash, cases,
               full_cases, one_stream, loadable_hash, libraries, library_folders)
CUBENCH_STORED(DifferingValue, index, baseline, variant)
CUBENCH_STORED(OutputCheck, agreement, flaw, launches, changed_memory, argument, variable, copy, element,
               is_guess, largest_error, differing_share, first_values)
CUBENCH_STORED(CaseResult, name, status, message, timer, time, resolution, noise, launches, streams, link,
               bytes, flops, bus_bytes, kernels, secondary, filtered_out, replayed, same_code, obstacle,
               output, unchanged)
CUBENCH_STORED(GpuState, sm_clock, memory_clock, throttle_reasons, other_processes, other_memory)
CUBENCH_STORED(OutputDifference, baseline, variant)
CUBENCH_STORED(Trial, benchmark, variant, round, machine, wall, results, unchecked, differences, libraries,
               gpu, spoiled, agrees, held, partial, shared_context)
CUBENCH_STORED(Machine, id, date, host, cpu, gpu, gpu_uuid, arch, driver, driver_cuda, gpus, topology,
               environment, ceilings)
CUBENCH_STORED(JobOrder, stage, token, shards, sbatch, gpus, budget, jobs, compile_rounds, no_cache)
CUBENCH_STORED(BuiltShard, cpu, jobs, notes, builds, programs)
CUBENCH_STORED(TrialLine, machine, trial)
CUBENCH_STORED(CacheEntry, compile, inputs, search_folders, inputs_hash, output_hash)
CUBENCH_STORED(Toolkit, nvcc, version, root, ptxas, include_folder, library_folders, profile, parts, archs,
               newest_gcc, identity)
CUBENCH_STORED(Tool, path, name, version, gcc_folder, runtime_folder, sysroot, target, parts, identity)
CUBENCH_STORED(Probe, error, cxx_library, cub_version, ieee_sqrt)

CUBENCH_STORED(Toolchain, compiler, toolkit, ptxas, host, probe, spec, archs, ptx_target)
CUBENCH_STORED(ShimSession, batch, cache, use_cache, rounds, copy, top, project, run_folder, lockstep,
               variant, jobs)
CUBENCH_STORED(Recipe, kind, toolchain, commands, folder, output, cache_entry)
CUBENCH_STORED(RecordedCall, compile, recipe, output, gpu_code_file, is_cuda)

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;
template <class T>
concept Optional = requires(T value) { value.has_value(); };
template <class T>
concept Map = requires { typename T::mapped_type; };
template <class T>
concept List = requires(T value) { value.emplace_back(); };

template <class T>
Json encode(const T& value) {
  Json json = List<T> ? Json::array() : Json::object();
  if constexpr (Scalar<T>) {
    json = value;
  } else if constexpr (std::is_enum_v<T>) {
    json = std::string(name_of(value));
  } else if constexpr (std::is_same_v<T, Seconds>) {
    json = value.count();
  } else if constexpr (Optional<T>) {
    json = encode(*value);
  } else if constexpr (Map<T>) {
    for (const auto& [key, element] : value) json[key] = encode(element);
  } else if constexpr (List<T>) {
    for (const auto& element : value) json.push_back(encode(element));
  } else {
    static const T blank{};
    each_field(&value, [&](const char* name, auto field) {
      if (value.*field != blank.*field) json[name] = encode(value.*field);
    });
  }
  return json;
}

void expect(bool holds, const char* what) {
  if (!holds) throw std::invalid_argument(std::string("expected ") + what);
}

template <class T>
void decode(const nlohmann::json& json, T& value) {
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    expect(json.is_number_integer(), "a whole number");
    json.get_to(value);
  } else if constexpr (Scalar<T>) {
    json.get_to(value);
  } else if constexpr (std::is_enum_v<T>) {
    const std::optional<T> known = from_name<T>(json.get<std::string>());
    expect(known.has_value(), "a known word");
    value = *known;
  } else if constexpr (std::is_same_v<T, Seconds>) {
    value = Seconds(json.get<double>());
  } else if constexpr (Optional<T>) {
    decode(json, value.emplace(typename T::value_type{}));
  } else if constexpr (List<T>) {
    expect(json.is_array(), "a list");
    value.reserve(json.size());
    for (const nlohmann::json& element : json) decode(element, value.emplace_back());
  } else if constexpr (Map<T>) {
    expect(json.is_object(), "an object");
    for (const auto& entry : json.items()) decode(entry.value(), value[entry.key()]);
  } else {
    expect(json.is_object(), "an object");
    each_field(&value, [&](const char* name, auto field) {
      if (const auto found = json.find(name); found != json.end()) decode(*found, value.*field);
    });
  }
}

}  // namespace

template <class Value>
std::string as_json(const Value& value, bool indented) {
  return encode(value).dump(indented ? 1 : -1, ' ', false, Json::error_handler_t::replace);
}

template <class Value>
Value parse_json(std::string_view text, const std::string& where) {
  Value value{};
  try {
    decode(nlohmann::json::parse(text), value);
  } catch (const std::exception& error) {
    bad_input("{} is damaged: {}", where, shortened(error.what(), 200));
  }
  return value;
}

template <class Value>
std::optional<Value> read_cached(const Path& file) {
  try {
    if (is_file(file)) return parse_json<Value>(read_file(file), file.string());
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

#define CUBENCH_DOCUMENT(...)                                            \
  template std::string as_json(const __VA_ARGS__&, bool);                \
  template __VA_ARGS__ parse_json(std::string_view, const std::string&); \
  template std::optional<__VA_ARGS__> read_cached(const Path&);

CUBENCH_DOCUMENT(Plan)
CUBENCH_DOCUMENT(std::vector<Build>)
CUBENCH_DOCUMENT(std::vector<Breakdown>)
CUBENCH_DOCUMENT(TrialLine)
CUBENCH_DOCUMENT(JobOrder)
CUBENCH_DOCUMENT(BuiltShard)
CUBENCH_DOCUMENT(CacheEntry)
CUBENCH_DOCUMENT(Toolkit)
CUBENCH_DOCUMENT(Tool)
CUBENCH_DOCUMENT(Probe)
CUBENCH_DOCUMENT(RecordedCall)
CUBENCH_DOCUMENT(Toolchain)
CUBENCH_DOCUMENT(ShimSession)

}  // namespace cubench
