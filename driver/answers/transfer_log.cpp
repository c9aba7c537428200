#include "answers/transfer_log.hpp"

#include <set>
#include <unordered_map>

#include "answers/program_output.hpp"
#include "answers/tokens.hpp"
#include "base/error.hpp"
#include "base/pattern.hpp"

namespace cubench {
namespace {

constexpr double kGigabyte = 1e9;

Strings words_of(const std::string& line) {
  return split(replace_all(line, "\t", " "), ' ');
}

// A case that is listed again gains a repetition.
class CaseList {
 public:
  void add_time(const std::string& name, double seconds, double resolution, double bytes, double bus_bytes) {
    LoggedCase& logged = find(name);
    if (!(seconds > 0)) return set_aside(name, Status::skipped, "it has no time above zero");
    logged.times.push_back(seconds);
    logged.resolution = std::max(logged.resolution, resolution);
    logged.bytes = bytes;
    logged.bus_bytes = bus_bytes;
  }

  void set_aside(const std::string& name, Status status, const std::string& message) {
    LoggedCase& logged = find(name);
    if (logged.status != Status::ok && logged.status != Status::skipped) return;
    logged.status = status;
    logged.message = shortened(message, 200);
  }

  std::vector<LoggedCase> take() && { return std::move(cases_); }

 private:
  LoggedCase& find(const std::string& name) {
    const auto [place, is_new] = places_.try_emplace(name, cases_.size());
    if (is_new) cases_.push_back({name});
    return cases_[place->second];
  }

  std::unordered_map<std::string, size_t> places_;
  std::vector<LoggedCase> cases_;
};

// NCCL's own messages land in the middle of rows, and begin with the name of a host.
std::string without_nccl_messages(const std::string& text) {
  static const Pattern host(R"(\bPid +\d+ on +([\w-]+))");
  Strings beginnings{R"(^[\w.-]+)"};
  for (const Strings& match : host.find_all(text)) append_new(beginnings, match[1]);
  return Pattern("(?:" + join(beginnings, "|") + R"():\d+:\d+ \[\d+\] .*NCCL (?:INFO|WARN).*\n)")
      .replace(text, "");
}

// One table of nccl-tests. Its columns differ between versions and collectives, so they are found by title.
class NcclTable {
 public:
  NcclTable(Strings titles, std::string prefix) : titles_(std::move(titles)), prefix_(std::move(prefix)) {
    for (size_t i = 0; i + 3 < titles_.size(); ++i) {
      const bool is_time = titles_[i] == "time" || titles_[i] == "cputime";
      if (is_time && titles_[i + 1] == "algbw" && titles_[i + 2] == "busbw" &&
          (titles_[i + 3] == "#wrong" || titles_[i + 3] == "error"))
        times_.push_back(i);
    }
    if (has(titles_, "timestamp")) titles_.emplace_back("time of day");
  }

  // False for a row that lacks figures.
  bool add_row(Strings words, CaseList& cases) {
    constexpr size_t kAlwaysThere = 3;  // size, count and type
    if (times_.empty() || times_[0] < kAlwaysThere || words.size() > titles_.size() ||
        words.size() + times_[0] < titles_.size() + kAlwaysThere)
      return false;
    // Some versions leave the operation or the root blank, and others write none and -1.
    std::string kind;
    const size_t blanks = titles_.size() - words.size();
    for (size_t i = 2; i < times_[0] - blanks; ++i) {
      if (words[i] != "none" && words[i] != "-1")
        kind += (to_number(words[i]) ? "root=" : "") + words[i] + "/";
    }
    words.insert(words.begin() + kAlwaysThere, blanks, "");
    if (std::ranges::any_of(times_,
                            [&](size_t at) { return !to_number(words[at]) || !to_number(words[at + 2]); }) ||
        contains(kind, "."))
      return false;
    for (const size_t at : times_) {
      const std::string name =
          formatted("{}{}{}{}/{}", prefix_, kind, at == times_[0] ? "out-of-place" : "in-place",
                    titles_[at] == "cputime" ? "/cputime" : "", words[0]);
      constexpr double kMicrosecond = 1e-6;
      const double seconds = *to_number(words[at]) * kMicrosecond;
      cases.add_time(name, seconds, last_digit_of(words[at]) * kMicrosecond, to_number(words[0]).value_or(0),
                     *to_number(words[at + 2]) * kGigabyte * seconds);
      const std::optional<double> errors = to_number(words[at + 3]);
      is_checked_ = is_checked_ || errors;
      if (titles_[at + 3] != "#wrong") {
        uncounted_.push_back(name);
      } else if (errors > 0) {
        cases.set_aside(name, Status::wrong, formatted("nccl-tests counts {} wrong elements", words[at + 3]));
      }
    }
    return true;
  }

  // Older versions give a row's largest error, and say only at the end that some were too large.
  void fail(CaseList& cases) const {
    for (const std::string& name : uncounted_)
      cases.set_aside(name, Status::wrong, "nccl-tests found values out of bounds in this table");
  }

  [[nodiscard]] bool is_checked() const { return is_checked_; }

 private:
  Strings titles_;
  std::string prefix_;
  std::vector<size_t> times_;  // the columns, each followed by algbw, busbw and the errors
  Strings uncounted_;
  bool is_checked_ = false;
};

const Pattern& nccl_header() {
  static const Pattern header(R"(^# +size +count +type\b.* algbw +busbw)");
  return header;
}

TransferLog parse_nccl(const std::string& raw, const std::string& where) {
  static const Pattern start(R"(^# Collective test starting: +(\w+?)(?:_perf\w*)?\s*$)");
  static const Pattern rank(R"(^# +Rank +(\d+) .*\[[^\]]*\] +(.*\S))");
  static const Pattern row(R"(\A *\d+ +\d+ +[a-z]\w* )");
  static const Pattern failure(R"(Test (?:NCCL |CUDA )?failure.*|Test timeout.*)");
  const std::string text = without_nccl_messages(raw);
  std::set<std::string> collectives;
  for (const Strings& match : start.find_all(text)) collectives.insert(match[1]);
  const size_t tables = nccl_header().find_all(text).size();
  if (tables > 1 && tables > start.find_all(text).size())
    bad_input(
        "{} holds {} tables of nccl-tests that do not name their collectives; give each a file of its own",
        where, tables);

  TransferLog log;
  CaseList cases;
  std::optional<NcclTable> table;
  std::string collective;
  size_t unread = 0;
  for (const std::string& line : split(text, '\n')) {
    if (table && row.found_in(line)) {
      unread += table->add_row(words_of(line), cases) ? 0 : 1;
      log.is_checked = log.is_checked || table->is_checked();
    } else if (nccl_header().found_in(line)) {
      table.emplace(words_of(line.substr(1)), collectives.size() > 1 ? collective + "/" : "");
    } else if (start.found_in(line)) {
      collective = start.capture(line);
    } else if (const std::optional<Strings> device = rank.find(line)) {
      log.gpus = std::max(log.gpus, 1 + static_cast<int>(std::min(to_number((*device)[1]).value_or(0), 1e9)));
      log.gpu = (*device)[2];
    } else if (table && line.starts_with("# Out of bounds values") && contains(line, "FAILED")) {
      table->fail(cases);
    } else if (const std::optional<Strings> failed = failure.find(line)) {
      cases.set_aside(std::string(kProcessCase), Status::failed, (*failed)[0]);
    }
  }
  if (collectives.size() == 1) log.collective = collective;
  if (unread > 0) log.notes.push_back(counted(unread, "row") + " cut short or garbled, and left out");
  log.cases = std::move(cases).take();
  return log;
}

// A row of one of nvbandwidth's matrices. A case's time is its latency, or what a gigabyte takes.
void add_matrix_row(const std::string& stem, bool is_latency, const Strings& columns, const Strings& words,
                    CaseList& cases) {
  const auto first = words.end() - std::ssize(columns);
  const std::string row = join({words.begin(), first}, " ");
  for (size_t column = 0; column < columns.size(); ++column) {
    const std::string& text = first[static_cast<std::ptrdiff_t>(column)];
    const std::optional<double> value = to_number(text);
    if (!value) continue;  // N/A, as from a GPU to itself
    constexpr double kNanosecond = 1e-9;
    const double seconds = !(*value > 0) ? 0 : is_latency ? *value * kNanosecond : 1 / *value;
    cases.add_time(formatted("{}/{}x{}", stem, row, columns[column]), seconds,
                   seconds * last_digit_of(text) / *value, is_latency ? 0 : kGigabyte, 0);
  }
}

TransferLog parse_nvbandwidth(const std::string& text) {
  static const Pattern running(R"(\ARunning (\w+)\.\s*\z)");
  static const Pattern title(R"((?:\(GB/s\)|\(ns\)|CE BW)\s*\z)");
  static const Pattern direction(R"(\b(Read\d|Write\d|Total)\b)");
  static const Pattern device(R"((?:^Device|: device) \d+: (.*?)(?: \([\w:]+\))?\s*$)");
  static const Pattern driver(R"(^Driver Version: (\S+))");
  static const Pattern figures(R"( (?:\d+\.\d\d|N/A)\s*\z)");
  TransferLog log;
  log.gpu = device.capture(text);
  log.gpus = static_cast<int>(device.find_all(text).size());
  log.driver = driver.capture(text);
  log.notes = {"the time of a bandwidth case is what 1 GB takes at its rate"};
  CaseList cases;
  std::string test;
  std::string heading;  // of the matrix that is being read
  Strings columns;
  for (const std::string& line : split(text, '\n')) {
    const Strings words = words_of(line);
    if (running.found_in(line)) {
      test = running.capture(line);
      heading.clear();
    } else if (test.empty() || words.empty()) {
      continue;
    } else if (line.starts_with("Error: ") || line.starts_with("ERROR: ")) {
      cases.set_aside(test, Status::failed, line);
    } else if (title.found_in(line)) {
      heading = line;
      columns.clear();
    } else if (!heading.empty() && columns.empty()) {
      columns = words;
    } else if (!heading.empty() && words.size() > columns.size() && words[0] != "SUM" &&
               figures.found_in(line)) {
      const std::string part = direction.capture(heading);
      add_matrix_row(part.empty() ? test : test + "/" + part, contains(heading, "(ns)"), columns, words,
                     cases);
    } else {
      heading.clear();
    }
  }
  log.cases = std::move(cases).take();
  return log;
}

}  // namespace

std::optional<TransferLog> parse_transfer_log(std::string_view text, const std::string& where) {
  // What `mpirun --tag-output` and `srun --label` put before each line.
  static const Pattern rank_label(R"(^(?:\[\d+,\d+\]<std(?:out|err)>:| *\d+: | +(?=#)))");
  static const Pattern nvbandwidth(R"(nvbandwidth Version: |^SUM \w+_(?:ce|sm) )");
  // A log that was copied from a web page has no-break spaces.
  const std::string plain = rank_label.replace(
      replace_all(replace_all(valid_utf8(plain_text(text)), "\r", "\n"), "\u00a0", " "), "");
  if (nccl_header().found_in(plain)) return parse_nccl(plain, where);
  if (nvbandwidth.found_in(plain)) return parse_nvbandwidth(plain);
  return std::nullopt;
}

}  // namespace cubench
