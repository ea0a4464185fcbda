// The main function of a shader that computes each element by itself, as element(flat index).

void main() {
  if (!start())
    return;
#if TEXTURE
  ivec4 at = positionOf(item, p.grid) + texelHolding(p.origin, PACKED);
  vec4 value = vec4(0);
#ifdef WRITES_PART
  // The part before this one may end in the same texel.
  if (4 * at[PACKED] < p.origin[PACKED])
    value = imageLoad(result, inImage(at, p.sizes[0], PACKED));
#endif
  [[dont_unroll]] for (int lane = 0; lane < 4; ++lane) {
    ivec4 inPart = elementIn(at, lane) - p.origin;
    if (uint(inPart[PACKED]) < uint(p.extent[PACKED]))
      value = mix(value, vec4(element(flatIndex(inPart, p.extent))), equal(kLanes, ivec4(lane)));
  }
  store(at, value);
#elif defined(WRITES_PART)
  int run = item / p.extent.x;
  result[p.origin.x + item + run * (p.extent.y - p.extent.x)] = element(item);
#else
  result[item] = element(item);
#endif
}
