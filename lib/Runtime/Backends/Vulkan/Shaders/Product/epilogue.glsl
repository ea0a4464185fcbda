// What every product does with its sums.

OPERAND(residual, 3)
LATE_VECTOR(bias, 4)

vec4 accumulated(vec4 sum, mat4 block, vec4 x) {
  [[unroll]] for (int lane = 0; lane < 4; ++lane)
    sum = fma(block[lane], vec4(x[lane]), sum);
  return sum;
}

void finish(ivec4 at, vec4 sum) {
  if (isPresent(4))
    sum += biasFour(at[PACKED]);
  if (isPresent(3))
    sum += residualTexel(at);
  store(at, clamped(activated(ACTIVATION, sum), CLAMPS, p.low, p.high));
}
