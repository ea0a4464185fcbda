// The main function of a shader that computes each element by itself, as element(flat index).

void main() {
  if (!start())
    return;
#if TEXTURE
  ivec4 at = positionOf(item, g.grid) + texelHolding(g.origin, PACKED);
  vec4 value = vec4(0);
#ifdef WRITES_PART
  // The part before this one may end in the same texel.
  if (4 * at[PACKED] < g.origin[PACKED])
    value = imageLoad(result, inImage(at, g.sizes[0], PACKED));
#endif
  [[dont_unroll]] for (int lane = 0; lane < 4; ++lane) {
    ivec4 inPart = elementIn(at, lane) - g.origin;
    if (uint(inPart[PACKED]) < uint(g.extent[PACKED]))
      value = mix(value, vec4(element(flatIndex(inPart, g.extent))), equal(kLanes, ivec4(lane)));
  }
  store(at, value);
#elif defined(WRITES_PART)
  int run = item / g.extent.x;
  result[g.origin.x + item + run * (g.extent.y - g.extent.x)] = element(item);
#else
  result[item] = element(item);
#endif
}
