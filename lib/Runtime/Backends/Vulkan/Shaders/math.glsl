// The functions whose built-in forms are missing, too rough, or undefined for some arguments.

vec4 withNan(vec4 value, vec4 source) { return mix(value, source, isnan(source)); }
vec4 greater(vec4 a, vec4 b) { return withNan(withNan(max(a, b), a), b); }
vec4 lesser(vec4 a, vec4 b) { return withNan(withNan(min(a, b), a), b); }
vec4 clamped(vec4 x) { return withNan(min(max(x, p.low), p.high), x); }
vec4 ifSmall(vec4 x, float bound, vec4 small, vec4 otherwise) {
  return mix(otherwise, small, lessThan(abs(x), vec4(bound)));
}

vec4 sigmoid(vec4 x) { return 1 / (1 + exp(-x)); }

vec4 tangentH(vec4 x) {
  vec4 square = x * x;
  return ifSmall(x, 0.1, x * (1 + square * (-1.0 / 3 + square * (2.0 / 15))),
                 2 * sigmoid(2 * x) - 1);
}

/// erfc(|x|) within 2e-7, by formula 7.1.26 of Abramowitz and Stegun.
vec4 erfTail(vec4 x) {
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

/// The same angle from -pi to pi, where sin and cos are accurate. 2 pi is split into parts whose
/// multiples are exact.
vec4 principalAngle(vec4 x) {
  vec4 turns = roundEven(x * 0.15915494);
  precise vec4 angle = x - turns * 6.28125 - turns * 0.0019350052 - turns * 3.0199160e-7;
  return angle;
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
  case kGeluTanh: return x * sigmoid(1.5957691 * (x + 0.044715 * x * x * x));
  case kHardSwish: return x * clamp(x / 6 + 0.5, 0, 1);
  case kSigmoid: return sigmoid(x);
  case kSilu: return x * sigmoid(x);
  case kTanh: return tangentH(x);
  default: return x;
  }
}
