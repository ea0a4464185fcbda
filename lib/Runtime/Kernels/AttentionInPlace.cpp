// There may be fewer key heads than threads, so the keys are cut into parts too. Each part has its
// own softmax, and the parts' results are weighed against each other in the end.

#include "Kernels/Attention.h"

#include <numeric>

namespace model_mlir::kernels {
namespace {

class InPlace {
public:
  explicit InPlace(const Attention &attention)
      : a(attention), threads(a.call.pool().size()), group(a.attrs.heads / a.attrs.kvHeads),
        teams(divideUp(group, kTeam)), units(a.batches * a.attrs.kvHeads * teams * a.tokens),
        mostParts(units >= 4 * threads ? 1 : threads / std::gcd(units, threads)),
        parts(std::clamp<int64_t>(a.numKeys / kLeastKeys, 1, mostParts)),
        // There is room for a full cache's scores, so that a later step need not allocate.
        scoreStride(roundUp(a.capacity, 16) + 16), resultStride(roundUp(a.values.width + 2, 16)) {}

  Status run() const {
    const int64_t perThread = (kTeam + 1) * scoreStride, perUnit = mostParts * kTeam * resultStride;
    MODEL_ASSIGN(rooms, Rooms::reserve(a.call, perThread + perUnit));
    MODEL_ASSIGN(results, a.call.workspace(perUnit, mostParts > 1 ? units : 0));
    a.call.pool().forEach(units * parts, [&](int64_t task, int64_t thread) {
      float *own = parts > 1 ? results + task / parts * perUnit : rooms.of(thread) + perThread;
      attend(teamOf(task / parts), task % parts, rooms.of(thread), own);
      if (parts == 1)
        join(teamOf(task), own);
    });
    for (int64_t unit = 0; parts > 1 && unit < units; ++unit)
      join(teamOf(unit), results + unit * perUnit);
    return {};
  }

private:
  static constexpr int64_t kTeam = simd::FewVectors::kMost, kLeastKeys = 64;

  /// Neighbouring heads of one token, which share their keys.
  struct Team {
    Query first;
    int64_t size;
  };

  Team teamOf(int64_t unit) const {
    const int64_t team = unit / a.tokens % teams, head = unit / a.tokens / teams,
                  first = group * team / teams;
    return {{head / a.attrs.kvHeads, head % a.attrs.kvHeads * group + first, unit % a.tokens},
            group * (team + 1) / teams - first};
  }

  /// A result is followed by its SoftmaxSum.
  float *resultOf(float *results, int64_t part, int64_t member) const {
    return results + (part * kTeam + member) * resultStride;
  }
  simd::SoftmaxSum &sumOf(float *results, int64_t part, int64_t member) const {
    return *reinterpret_cast<simd::SoftmaxSum *>(resultOf(results, part, member) + a.values.width);
  }

  void attend(const Team &team, int64_t part, float *scores, float *results) const {
    const Query &q = team.first;
    const int64_t keys = a.attrs.causal ? a.visibleKeys(q, 1) : a.numKeys,
                  first = keys * part / parts, count = keys * (part + 1) / parts - first;
    simd::dotRows({a.query(q), team.size, a.keys.width},
                  a.keys.of(q.batch, q.head / group).from(first), count, a.keys.width, scores,
                  scoreStride);
    for (int64_t member = 0; member < team.size; ++member)
      sumOf(results, part, member) =
          a.weigh({q.batch, q.head + member, q.token}, first, count, scores + member * scoreStride,
                  scores + kTeam * scoreStride);
    simd::weighRows({scores, team.size, scoreStride},
                    a.values.of(q.batch, q.head / group).from(first), count, a.values.width,
                    resultOf(results, part, 0), resultStride);
  }

  void join(const Team &team, float *results) const {
    for (int64_t member = 0; member < team.size; ++member) {
      float peak = -INFINITY, total = 0;
      for (int64_t part = 0; part < parts; ++part)
        peak = std::max(peak, sumOf(results, part, member).peak);
      auto shareOf = [&](int64_t part) {
        const float own = sumOf(results, part, member).peak;
        return own < peak ? std::exp(own - peak) : 1;
      };
      for (int64_t part = 0; part < parts; ++part)
        total += shareOf(part) * sumOf(results, part, member).total;
      float *output = a.output(team.first) + member * a.values.width;
      for (int64_t part = 0; part < parts; ++part) {
        const float factor = shareOf(part) * a.factorFor(total),
                    *result = resultOf(results, part, member);
        for (int64_t i = 0; i < a.values.width; ++i)
          output[i] = (part ? output[i] : 0) + factor * result[i];
      }
    }
  }

  const Attention &a;
  const int64_t threads, group, teams, units, mostParts, parts, scoreStride, resultStride;
};

} // namespace

Status attendInPlace(const Attention &attention) { return InPlace(attention).run(); }

} // namespace model_mlir::kernels
