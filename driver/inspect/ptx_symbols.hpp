// What a PTX module defines, and what each of its kernels and functions refers to.
#pragma once

#include "model/build.hpp"

namespace cubench {

// Each kernel's text, from its first line to its closing brace, by mangled name.
std::map<std::string, std::string_view> ptx_kernels(std::string_view ptx);
// The same for device functions.
std::map<std::string, std::string_view> ptx_functions(std::string_view ptx);
// Each global or constant variable that is defined or declared, with the text of its first value, if any.
using PtxVariables = std::map<std::string, std::string_view, std::less<>>;
PtxVariables ptx_variables(std::string_view ptx);

// Of a kernel's or a function's text.
References ptx_references(std::string_view body, const PtxVariables& variables);
// Among the calls, for one through a pointer.
constexpr std::string_view kIndirectCall = "*";
// The names whose addresses a module takes, in its code or in a variable's initial value.
Strings ptx_addresses(std::string_view ptx);
// Those of `variables` that `text` names, in the order in which it first does.
Strings variables_named_in(std::string_view text, const PtxVariables& variables);

// The threads of .maxntid or .reqntid; 0 without.
int ptx_block_size(std::string_view kernel);
// The directives that restrict how a kernel is launched, spelled alike for every compiler.
Strings ptx_launch_directives(std::string_view kernel);

}  // namespace cubench
