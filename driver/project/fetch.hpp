// Fetches the outside suites that `git` and `rev` name.
#pragma once

#include "model/plan.hpp"

namespace cubench {

// Checks the revision out, once, into the cache, with its submodules. Then `folder` is that checkout, `rev`
// is the full commit, and `git` holds no credentials. Returns a note for the report, or "".
std::string fetch_source(Benchmark& benchmark);

// `text` with the user name, password and query taken out of any URL in it.
std::string without_credentials(const std::string& text);

}  // namespace cubench
