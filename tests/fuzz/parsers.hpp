// Every reader of outside text, for the property tests and for libFuzzer. Each may refuse its input with an
// Error; any other exception, a crash or a hang is a fault.
#pragma once

#include <functional>

#include "analyze/gates.hpp"
#include "answers/differences.hpp"
#include "answers/program_output.hpp"
#include "answers/statements.hpp"
#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "compare/compare.hpp"
#include "compare/results.hpp"
#include "compare/stored_report.hpp"
#include "compile/database.hpp"
#include "config/config.hpp"
#include "explain/profile.hpp"
#include "inspect/includes.hpp"
#include "inspect/kernel_name.hpp"
#include "inspect/linking.hpp"
#include "inspect/module.hpp"
#include "inspect/ptx_features.hpp"
#include "inspect/ptx_symbols.hpp"
#include "inspect/signature.hpp"
#include "measure/journal.hpp"
#include "measure/launch_choice.hpp"
#include "measure/protocol.hpp"
#include "measure/trace.hpp"
#include "project/fetch.hpp"
#include "project/shim_toolkit.hpp"
#include "slurm/commands.hpp"
#include "store/json.hpp"
#include "toolchain/describe.hpp"
#include "toolchain/invoke.hpp"
#include "toolchain/time_trace.hpp"

namespace cubench {

struct Parser {
  const char* sample;  // a file under tests/fixtures/, or, after "=", the text itself
  std::function<void(const std::string&)> read;
};

inline void read_ptx(const std::string& text) {
  for (const auto& [name, kernel] : ptx_kernels(text)) {
    ptx_features(kernel);
    Leeway leeway;
    add_leeway(kernel, leeway);
    ptx_block_size(kernel);
    ptx_references(kernel, ptx_variables(text));
    ptx_launch_directives(kernel);
    normal_ptx(kernel, ptx_sources(text));
  }
  ptx_functions(text);
  ptx_addresses(text);
}

inline void read_sass(const std::string& text) {
  Kernel kernel;
  for (const auto& [name, function] : sass_functions(text)) summarize_sass(sass_listing(function), kernel);
}

inline void read_program_output(const std::string& text) {
  Benchmark benchmark;
  benchmark.time = R"((?<case>\w+) took ([0-9.]+) (\w+))";
  own_times(benchmark, text);
  check_output(benchmark, text);
  output_difference("sum 1.5e3", text, 0.01);
  why_worse(statements_in("10/10 PASSED, max error 0"), statements_in(text));
  differing_lines(text, text + "1", "tile 16 took 3 ms\n" + text.substr(text.size() / 2));
}

inline void read_compile_commands(const std::string& text) {
  const TempFolder folder;
  Benchmark benchmark;
  benchmark.compile_commands = (folder.path() / "compile_commands.json").string();
  write_file(benchmark.compile_commands, text);
  read_database(benchmark);
}

inline void read_report(const std::string& text) {
  const std::optional<Table> report = parse_report(text, "/none/a.json");
  if (!report) return;
  const Input first{"a", {}, {0}, {}, report};
  const Input last{"b", {}, {report->variants.size() - 1}, {}, report};
  compare_inputs({first, last}, {}, {});
}

inline const std::vector<Parser>& parsers() {
  using Text = const std::string&;
  static const std::vector<Parser> all{
      {"=arch = 90\nbudget = '1m'\n[[variant]]\ntoolchain = 'nvcc'\nflags = '-O2'\nenv = { A = 1 "
       "}\n[[benchmark]]\n"
       "sources = ['a.cu']\ntime = '(\\d+) (ms)'\ntolerance = 0.1\n",
       [](Text text) { parse_config(TomlTable::from_text(text, "fuzz"), "/none"); }},
      {"=a=nvcc -DX='1 2' -I/a,b -Xptxas -O2,-v -O3 -Werror x --ftz=true",
       [](Text text) {
         parse_flags(parse_variant(replace_all(text, "opt", "")).flags, Origin::variant, "/none");
       }},
      {"=k*:time>+1.5ms", [](Text text) { parse_rule(text); }},
      {"=sm_90a, 8.0", [](Text text) { parse_archs({text}, ""); }},
      {"=1.5 min", [](Text text) { parse_duration(text, ""); }},
      {"=a.o: a\\ b.cu \\\n c$$.h\n", [](Text text) { parse_dependencies(text); }},
      {"=__nv_static_3__a__ZN3cub4ScanIiEEvT_",
       [](Text text) { readable_name(text), base_name(text), is_harness_kernel(text); }},
      {"=@cubench\tresult\tx\tok\t\tcupti\tmemory\t8 0 0 1 \t1 2 \tk ",
       [](Text text) { parse_result(message_fields(text)); }},
      {"=kernel\t5\t1\t_Z1kv\ncopies\t1\t1\nidle\t3\nerror\t9\tf\nend\n",
       [](Text text) { parse_traces({text}); }},
      {"=kernel\t5\t1\t_Z1kv\nsample\t0 5 5 32 \t_Z1kv\nearly\t1\t7\t8 9 \t_Z1kv\nlaunches\t1\t7\t8 9 "
       "\t_Z1kv\nend\n",
       [](Text text) {
         for (const auto& [name, kernel] : parse_traces({text}).kernels) choose_launches(kernel.sample, 9, 1);
       }},
      {"=round\t0\t1e-5\t-1 2e-5 0 3e-5 \noutput\t0\t0\t3\t1\t1\t1\t0.5\t4\t8\t11\t0\t1\t\t0 1 2 "
       "\nabort\t0\t-1\t18\npause\t0.1\n",
       [](Text text) { parse_journal(text); }},
      {"=void k<(int)1>(float const*, A<int, B (*)(int)>, int (*) [4])",
       [](Text text) { parameter_types(text); }},
      {"=scan took 1,5 ms\nsum 1500.2 PASS\n", read_program_output},
      {"=\"0\",\"a__b.sum\",\"inst\",\"1,234\"\n", [](Text text) { parse_profile(text); }},
      {R"(={"trial":{"round":1,"results":[{"status":"ok","time":1e-3,"kernels":["k"]}]}})",
       [](Text text) { parse_json<TrialLine>(text, ""); }},
      {"=nvlink info : Function properties for 'k': (target: sm_90)\nnvlink info : used 9 registers, 0 "
       "stack, 1 bytes smem\n",
       [](Text text) { parse_nvlink_log(text, "sm_90"); }},
      {"=MaxArraySize = 9\nGresTypes = gpu\na|0|TIMEOUT|TimeLimit\n",
       [](Text text) { parse_queue(text), parse_cluster(text); }},
      {"=--gres=ssd:1,gpu:2",
       [](Text text) { check_sbatch_option(text), with_one_gpu(without_gpus({text})); }},
      {"=k.cu(3): error: a\nk.cu:1:2: fatal error: b\nundefined reference to `c'\n",
       [](Text text) { error_lines(text); }},
      {"=#include <a/b.h>\n#if __has_include(\"c.h\")\n", [](Text text) { includes_in(text); }},
      {"=/usr/local/cuda/bin/nvcc -I/src/a x://u:p@h/a?t=1",
       [](Text text) { without_credentials(redirected(text, "/shim")); }},
      {"tools/ptxas-13.2.log", [](Text text) { parse_ptxas_log(text); }},
      {"tools/clang-22.ptx", read_ptx},
      {"tools/nvdisasm-13.2.sass", read_sass},
      {"tools/dryrun-conda-12.4.txt", [](Text text) { parse_dry_run(text, "/usr/bin:/bin"); }},
      {R"(=[{"directory": ".", "file": "k.cu", "command": "nvcc -I a -DX='1 2' -x cu -c k.cu -o k.o"}, {"directory": ".", "file": "c.cu", "arguments": ["clang++", "-O2", "c.cu"]}])",
       read_compile_commands},
      {"results/gb.csv", [](Text text) { parse_results(text, "/none/a.csv"); }},
      {"results/nccl.log", [](Text text) { parse_results(text, "/none/a.log"); }},
      {"results/nvbandwidth.log", [](Text text) { parse_results(text, "/none/a.log"); }},
      {"../golden/report.json", read_report},
      {R"(={"traceEvents": [{"ph": "b", "ts": 3, "name": "Source", "args": {"detail": "a.h"}}, {"ph": "e", "ts": 4}, {"ph": "X", "ts": 2, "dur": 5, "name": "Frontend"}]})",
       [](Text text) { parse_trace(text); }},
      {"results/gb_a1.json", [](Text text) { parse_results(text, "/none/a.json"); }},
      {"results/nvb_a1.json", [](Text text) { parse_results(text, "/none/a.json"); }}};
  return all;
}

inline std::string sample_of(const Parser& parser) {
  return parser.sample[0] == '=' ? parser.sample + 1
                                 : read_file(Path(CUBENCH_TESTS) / "fixtures" / parser.sample);
}

// Whether the parser took the text.
inline bool feed(const Parser& parser, const std::string& text) {
  try {
    parser.read(text);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace cubench
