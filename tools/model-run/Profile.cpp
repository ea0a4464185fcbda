#include "Profile.h"
#include "Printable.h"

#include <cstdio>
#include <flatbuffers/util.h>
#include <map>

namespace model_mlir::runner {

void Profile::record(const OperatorEvent &event) {
  events.push_back(event);
  events.back().outputs = {};
}

static std::string kindOf(const OperatorEvent &event) {
  return join({event.backend, event.backend.empty() ? "" : ":", event.op});
}

static void printTable(const char *title, const std::map<std::string, int64_t> &times, int64_t runs,
                       size_t mostRows) {
  std::vector<std::pair<std::string, int64_t>> rows(times.begin(), times.end());
  std::ranges::sort(rows, std::greater(), &std::pair<std::string, int64_t>::second);
  double total = 0;
  for (const auto &row : rows)
    total += double(row.second);
  std::printf("%10s %7s  %s\n", "ms", "share", title);
  for (const auto &[name, time] : std::span(rows).first(std::min(mostRows, rows.size())))
    std::printf("%10.3f %6.1f%%  %s\n", double(time) / 1e6 / double(runs),
                100 * double(time) / std::max(total, 1.0), printable(name).c_str());
  if (rows.size() > mostRows)
    std::printf("%20s(%zu quicker ones are left out; --trace has them all)\n", "",
                rows.size() - mostRows);
  std::printf("\n");
}

static void printSharing(std::span<const OperatorEvent> events, int64_t runs) {
  std::map<std::string, int64_t> alone;
  int64_t loops = 0, total = 0, shared = 0;
  for (const OperatorEvent &event : events) {
    // These hold the events of their regions.
    if (event.op == "if" || event.op == "loop" || event.op == "delegate" || !event.shader.empty())
      continue;
    loops += event.sharedLoops;
    total += event.nanoseconds;
    shared += event.sharedNanoseconds;
    alone[kindOf(event)] += event.nanoseconds - event.sharedNanoseconds;
  }
  if (!loops)
    return;
  std::printf(
      "%.1f%% of the operators' time is on one thread, and a run waits for the others %.0f times\n",
      100 * double(total - shared) / double(total), double(loops) / double(runs));
  printTable("on one thread", alone, runs, 5);
}

void Profile::print(int64_t runs) const {
  std::map<std::string, int64_t> byKind, byShader, bySource;
  for (size_t i = 0; i < events.size(); ++i) {
    // A region that reports its operators keeps the rest of its time: copying and waiting.
    const OperatorEvent &event = events[i];
    int64_t own = event.nanoseconds;
    for (size_t after = i; event.op == "delegate" && after > 0 &&
                           events[after - 1].startNanoseconds >= event.startNanoseconds;
         --after)
      own -= events[after - 1].nanoseconds;
    byKind[kindOf(event)] += own;
    if (!event.shader.empty())
      byShader[std::string(event.shader)] += own;
    bySource[join({event.location, " (", kindOf(event), ")"})] += own;
  }
  printTable("operator", byKind, runs, SIZE_MAX);
  if (!byShader.empty())
    printTable("shader", byShader, runs, SIZE_MAX);
  printTable("source", bySource, runs, 60);
  printSharing(events, runs);
}

static std::string jsonString(std::string_view text) {
  std::string json;
  return flatbuffers::EscapeString(text.data(), text.size(), &json, false, false) ? json : "\"?\"";
}

Status Profile::writeTrace(const std::string &path) const {
  int64_t start = INT64_MAX;
  for (const OperatorEvent &event : events)
    start = std::min(start, event.startNanoseconds);
  std::string json = "{\"traceEvents\": [";
  for (const OperatorEvent &event : events)
    json += join({&event == events.data() ? "\n" : ",\n",
                  R"({"ph": "X", "pid": 0, "tid": 0, "name": )", jsonString(kindOf(event)),
                  ", \"ts\": ", std::to_string(double(event.startNanoseconds - start) / 1e3),
                  ", \"dur\": ", std::to_string(double(event.nanoseconds) / 1e3),
                  R"(, "args": {"source": )", jsonString(event.location), "}}"});
  AtomicFile file(path);
  file.write(json + "\n]}\n");
  return file.commit();
}

} // namespace model_mlir::runner
