// The functions whose built-in forms are missing, too rough, or undefined for some arguments. None
// passes through an infinity on the way to a finite result.

vec4 withNan(vec4 value, vec4 source) { return mix(value, source, isnan(source)); }
vec4 greater(vec4 a, vec4 b) { return withNan(withNan(max(a, b), a), b); }
vec4 lesser(vec4 a, vec4 b) { return withNan(withNan(min(a, b), a), b); }

vec4 clamped(vec4 x, int sides, float low, float high) {
  if ((sides & kClampsBelow) != 0)
    x = mix(x, vec4(low), lessThan(x, vec4(low)));
  if ((sides & kClampsAbove) != 0)
    x = mix(x, vec4(high), greaterThan(x, vec4(high)));
  return x;
}

/// Unlike the built-in clamp, it keeps NaN.
vec4 within(vec4 x, float bound) { return clamped(x, kClampsBelow | kClampsAbove, -bound, bound); }

/// exp(x) for x up to 0.
vec4 decay(vec4 x) { return exp(clamped(x, kClampsBelow, -120, 0)); }
float decay(float x) { return decay(vec4(x)).x; }

vec4 ifSmall(vec4 x, float bound, vec4 small, vec4 otherwise) {
  return mix(otherwise, small, lessThan(abs(x), vec4(bound)));
}

vec4 sigmoid(vec4 x) {
  vec4 small = decay(-abs(x));
  return mix(vec4(1), small, lessThan(x, vec4(0))) / (1 + small);
}

vec4 tangentH(vec4 x) {
  x = within(x, 20);
  vec4 square = x * x;
  return ifSmall(x, 0.1, x * (1 + square * (-1.0 / 3 + square * (2.0 / 15))),
                 2 * sigmoid(2 * x) - 1);
}

/// erfc(|x|) within 2e-7, by formula 7.1.26 of Abramowitz and Stegun.
vec4 erfTail(vec4 x) {
  x = within(x, 20);
  vec4 t = 1 / (1 + 0.3275911 * abs(x));
  return exp(-x * x) * t *
         (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
}

vec4 erf(vec4 x) {
  vec4 square = x * x;
  return ifSmall(x, 0.1, 1.128379167 * x * (1 + square * (-1.0 / 3 + square * 0.1)),
                 sign(x) * (1 - erfTail(x)));
}

vec4 expMinusOne(vec4 x) {
  return ifSmall(x, 0.03, x * (1 + x * (0.5 + x * (1.0 / 6 + x / 24))), exp(x) - 1);
}

vec4 logOnePlus(vec4 x) {
  return ifSmall(x, 0.03, x * (1 + x * (-0.5 + x * (1.0 / 3 - x / 4))), log(1 + x));
}

vec4 power(vec4 base, vec4 exponent) {
  vec4 y = mix(pow(abs(base), exponent), mix(vec4(0), vec4(INFINITY), lessThan(exponent, vec4(0))),
               equal(base, vec4(0)));
  vec4 ofNegative = mix(y, -y, equal(fract(exponent * 0.5), vec4(0.5)));
  ofNegative = mix(vec4(NAN), ofNegative, equal(floor(exponent), exponent));
  y = withNan(withNan(mix(y, ofNegative, lessThan(base, vec4(0))), base), exponent);
  y = mix(y, base * base, equal(exponent, vec4(2)));
  return mix(mix(y, vec4(1), equal(base, vec4(1))), vec4(1), equal(exponent, vec4(0)));
}

vec4 activated(int kind, vec4 x) {
  switch (kind) {
  case kGelu:
    vec4 tail = 0.5 * erfTail(x * 0.70710678);
    return x * mix(1 - tail, tail, lessThan(x, vec4(0)));
  case kGeluTanh:
    vec4 near = within(x, 20);
    return x * sigmoid(1.5957691 * (near + 0.044715 * near * near * near));
  case kHardSwish: return x * clamp(x / 6 + 0.5, 0, 1);
  case kSigmoid: return sigmoid(x);
  case kSilu: return x * sigmoid(x);
  case kTanh: return tangentH(x);
  default: return x;
  }
}
