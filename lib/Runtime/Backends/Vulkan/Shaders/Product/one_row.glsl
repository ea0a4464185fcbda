// A linear on one row, or a few, where reading the weight is all the cost. Each team computes one
// texel, and its members take eight inputs at a time. It can apply an RMS norm or a gate to them.

layout(constant_id = 13) const int GATE_ACTIVATION = 0;
/// The norm's scale, or what the activated input is multiplied by.
OPERAND(second, 5)

float squares = 0;

vec4 prepared(ivec4 row, int k) {
  int inside = min(k, p.steps - 1);
  vec4 x = keep(inputAt(row, inside), bvec4(k == inside));
  if (KIND == kGated)
    x = activated(GATE_ACTIVATION, x) * keep(secondTexel(ivec4(inside, row.yzw)), bvec4(k == inside));
  if (KIND == kNormalized) {
    squares += dot(x, x);
    if (isPresent(5))
      x *= keep(secondTexel(ivec4(inside, 0, 0, 0)), bvec4(k == inside));
  }
  return x;
}

vec4 productOf(int column, int k, vec4 x, vec4 next) {
  int after = min(k + 1, p.steps - 1);
  Stored first = pointwiseAt(column, k), second = BITS == 4 ? first : pointwiseAt(column, after);
#if !FIRST_TEXTURE
  if (BITS <= 8)
    return scalesOf(first) * accumulated(accumulated(vec4(0), unscaled(first, 0), x), unscaled(second, 1), next);
#endif
  return accumulated(keep(decoded(second, 1) * next, bvec4(after > k)), decoded(first, 0), x);
}

void main() {
  if (!start())
    return;
  int column = item % p.columns, row = item / p.columns;
  ivec4 first = rowAt(row, 0);
  vec4 sum = vec4(0);
  for (int pair = member; 2 * pair < p.steps; pair += TEAM)
    sum += productOf(column, 2 * pair, prepared(first, 2 * pair), prepared(first, 2 * pair + 1));
  sum = acrossTeam(kAdd, sum);
  if (KIND == kNormalized)
    sum *= inversesqrt(acrossTeam(kAdd, vec4(squares)).x / float(g.sizes[2].x) + p.epsilon);
  if (isLive && member == 0)
    finish(placeOf(row, column, 0), sum);
}
