#version 450
#extension GL_GOOGLE_include_directive : require
// A work group for each block of queries, over a grid of (parts, blocks, heads, batches). The keys
// and then the values of a tile pass through shared memory. An invocation has ROWS queries, and for
// those every eighth key, and every eighth texel of the result.

#include "heads.glsl"

const int kKeyLanes = kGroupSize / kQueryLanes, QUERIES = ROWS * kQueryLanes;
const int WIDEST = KEY_TEXELS > VALUE_TEXELS ? KEY_TEXELS : VALUE_TEXELS;
const int FETCHES = (kKeysPerTile * WIDEST + kGroupSize - 1) / kGroupSize;
const int OWN_TEXELS = (VALUE_TEXELS + kKeyLanes - 1) / kKeyLanes;
// Odd lengths keep neighbouring rows in different banks.
const int STRIDE = WIDEST | 1, WEIGHT_STRIDE = kKeyLanes + 1;
shared vec4 queries[QUERIES * STRIDE];
shared vec4 tile[kKeysPerTile * STRIDE];
shared vec4 weights[QUERIES * WEIGHT_STRIDE];
/// One number from each lane of each query.
shared float lanes[QUERIES * kKeyLanes];

vec4 fourLanes(int query, int first) {
  int i = query * kKeyLanes + first;
  return vec4(lanes[i], lanes[i + 1], lanes[i + 2], lanes[i + 3]);
}

vec4 fetched[FETCHES];

void fetch(bool isKeys, int first, int end) {
  int width = isKeys ? KEY_TEXELS : VALUE_TEXELS;
  [[unroll]] for (int i = 0; i < FETCHES; ++i) {
    int index = INVOCATION + i * kGroupSize, key = first + index / width;
    fetched[i] = vec4(0);
    if (key < min(end, first + kKeysPerTile))
      fetched[i] = isKeys ? keyAt(key, index % width) : valueAt(key, index % width);
  }
}

void share(int width) {
  [[unroll]] for (int i = 0; i < FETCHES; ++i) {
    int index = INVOCATION + i * kGroupSize;
    if (index < kKeysPerTile * width)
      tile[index / width * STRIDE + index % width] = fetched[i];
  }
}

/// For each feature of the values, whether it is not finite in some key that is skipped.
shared bool isSpoilt[4 * VALUE_TEXELS];

/// A weight of 0 still makes NaN of such a value. Looking costs far less than weighing.
void findSpoilt(int firstSkipped) {
  for (int i = member; i < 4 * VALUE_TEXELS; i += kGroupSize)
    isSpoilt[i] = false;
  barrier();
  for (int i = member; i < (p.steps - firstSkipped) * VALUE_TEXELS; i += kGroupSize) {
    vec4 value = valueAt(firstSkipped + i / VALUE_TEXELS, i % VALUE_TEXELS);
    [[unroll]] for (int lane = 0; lane < 4; ++lane)
      if (!isFinite(value[lane]))
        isSpoilt[i % VALUE_TEXELS * 4 + lane] = true;
  }
}

vec4 withSpoilt(vec4 sum, int texel) {
  [[unroll]] for (int lane = 0; lane < 4; ++lane)
    if (has(kCausal) && isSpoilt[4 * texel + lane])
      sum[lane] = NAN;
  return sum;
}

#define FOR_ROWS(row) [[unroll]] for (int row = 0; row < ROWS; ++row)
#define OWN(row) (y + row * kQueryLanes)

void main() {
  start();
  ivec4 at = positionOf(item, g.grid);
  int firstToken = at.y * QUERIES, x = member % kKeyLanes, y = member / kKeyLanes;
  part = at.x;
  head = at.z;
  batch = at.w;
  for (int i = member; i < QUERIES * KEY_TEXELS; i += kGroupSize)
    queries[i / KEY_TEXELS * STRIDE + i % KEY_TEXELS] =
        queryAt(min(firstToken + i / KEY_TEXELS, TOKENS - 1), i % KEY_TEXELS);
  int seen = 0, lastToken = min(firstToken + QUERIES, TOKENS) - 1;
  for (int token = has(kHasReach) ? firstToken : lastToken; token <= lastToken; ++token)
    seen = max(seen, keysFor(token));
  ivec2 range = shareOf(seen, kKeysPerTile);

  float peaks[ROWS], totals[ROWS];
  vec4 sums[ROWS * OWN_TEXELS];
  FOR_ROWS(row) {
    peaks[row] = kLowest;
    totals[row] = 0;
    [[unroll]] for (int i = 0; i < OWN_TEXELS; ++i)
      sums[row * OWN_TEXELS + i] = vec4(0);
  }
  fetch(true, range.x, range.y);
  for (int first = range.x; first < range.y; first += kKeysPerTile) {
    share(KEY_TEXELS);
    barrier();
    fetch(false, first, range.y);
    vec4 scores[ROWS];
    FOR_ROWS(row) scores[row] = vec4(0);
    [[unroll]] for (int i = 0; i < KEY_TEXELS; ++i) {
      mat4 block;
      [[unroll]] for (int j = 0; j < 4; ++j)
        block[j] = tile[(x + j * kKeyLanes) * STRIDE + i];
      block = transpose(block);
      FOR_ROWS(row) {
        vec4 question = queries[OWN(row) * STRIDE + i];
        [[unroll]] for (int lane = 0; lane < 4; ++lane)
          scores[row] = fma(block[lane], vec4(question[lane]), scores[row]);
      }
    }
    bvec4 isSeen[ROWS];
    FOR_ROWS(row) {
      float peak = peaks[row];
      [[unroll]] for (int j = 0; j < 4; ++j) {
        float score = scores[row][j];
        isSeen[row][j] = findScore(score, min(firstToken + OWN(row), lastToken),
                                   first + x + j * kKeyLanes, range.y);
        scores[row][j] = score;
        peak = isSeen[row][j] ? max(peak, score) : peak;
      }
      lanes[OWN(row) * kKeyLanes + x] = peak;
    }
    barrier();

    share(VALUE_TEXELS);
    FOR_ROWS(row) {
      vec4 most = max(fourLanes(OWN(row), 0), fourLanes(OWN(row), 4));
      float higher = max(max(most.x, most.y), max(most.z, most.w)), kept = decay(peaks[row] - higher);
      vec4 own = mix(scores[row], decay(min(scores[row] - higher, 0)), isSeen[row]);
      peaks[row] = higher;
      totals[row] = totals[row] * kept + dot(own, vec4(1));
      weights[OWN(row) * WEIGHT_STRIDE + x] = usable(own);
      [[unroll]] for (int i = 0; i < OWN_TEXELS; ++i)
        sums[row * OWN_TEXELS + i] *= kept;
    }
    barrier();
    fetch(true, first + kKeysPerTile, range.y);
    [[unroll]] for (int lane = 0; lane < kKeyLanes; ++lane) {
      vec4 own[ROWS];
      FOR_ROWS(row) own[row] = weights[OWN(row) * WEIGHT_STRIDE + lane];
      [[unroll]] for (int i = 0; i < OWN_TEXELS; ++i)
        [[unroll]] for (int j = 0; j < 4; ++j) {
          vec4 value = tile[(lane + j * kKeyLanes) * STRIDE + min(x + i * kKeyLanes, VALUE_TEXELS - 1)];
          FOR_ROWS(row)
            sums[row * OWN_TEXELS + i] = fma(value, vec4(own[row][j]), sums[row * OWN_TEXELS + i]);
        }
    }
    barrier();
  }

  if (has(kCausal))
    findSpoilt(part == 0 ? seen : p.steps);
  FOR_ROWS(row) lanes[OWN(row) * kKeyLanes + x] = totals[row];
  barrier();
  FOR_ROWS(row) {
    float total = dot(fourLanes(OWN(row), 0) + fourLanes(OWN(row), 4), vec4(1));
    [[unroll]] for (int i = 0; i < OWN_TEXELS; ++i)
      if (firstToken + OWN(row) <= lastToken && x + i * kKeyLanes < VALUE_TEXELS)
        storeSum(firstToken + OWN(row), x + i * kKeyLanes,
                 withSpoilt(sums[row * OWN_TEXELS + i], x + i * kKeyLanes), peaks[row], total);
  }
}
