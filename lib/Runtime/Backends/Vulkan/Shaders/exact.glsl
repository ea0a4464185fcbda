// Vulkan promises a quotient within 2.5 units in the last place, a square root within more, and a
// sine within 2^-11. That would make floor(41 / 41) zero. These finish the work in integers.

uint mantissaOf(uint bits) { return bits & 0x7FFFFFu | 0x800000u; }
int exponentOf(uint bits) { return int(bits >> 23 & 255u); }
bool isNormal(int exponent) { return exponent > 0 && exponent < 255; }
/// A mantissa that was rounded up to 2^24 carries into the exponent.
uint assembled(int exponent, int mantissa) { return uint((exponent - 1 << 23) + mantissa); }

float quotient(float a, float b) {
  uint x = floatBitsToUint(a), y = floatBitsToUint(b), top = mantissaOf(x), bottom = mantissaOf(y);
  int shift = int(top < bottom), exponent = exponentOf(x) - exponentOf(y) + 127 - shift;
  if (!isNormal(exponentOf(x)) || !isNormal(exponentOf(y)) || !isNormal(exponent))
    return a / b;
  top <<= shift;
  int q = int(float(top) / float(bottom) * 8388608.0), divisor = int(bottom);
  // The products overflow, but their difference is small.
  q += int(roundEven(float(int(top << 23) - q * divisor) / float(bottom)));
  int twice = 2 * (int(top << 23) - q * divisor);
  q += int(twice > divisor) - int(twice < -divisor);
  return uintBitsToFloat((x ^ y) & 0x80000000u | assembled(exponent, q));
}

float squareRoot(float a) {
  uint x = floatBitsToUint(a);
  if (a < 0 || !isNormal(exponentOf(x)))
    return a < 0 ? NAN : sqrt(a);
  uint square = mantissaOf(x) << (~exponentOf(x) & 1);
  int q = int(sqrt(float(square) * 8388608.0));
  q += int(roundEven(float(int(square << 23) - q * q) / float(2 * q)));
  int rest = int(square << 23) - q * q;
  q += int(rest > q) - int(rest <= -q);
  return uintBitsToFloat(assembled(exponentOf(x) + 127 >> 1, q));
}

/// The binary digits of 1 / (2 pi), after 32 zeros.
const uint kPerTurn[8] = {0u,          0x28BE60DBu, 0x9391054Au, 0x7F09D5F4u,
                          0x7D4D3770u, 0x36D8A566u, 0x4F10E410u, 0x7F9458EAu};

uint digitsFrom(int bit) {
  return kPerTurn[bit >> 5] << (bit & 31) | kPerTurn[(bit >> 5) + 1] >> 1 >> 31 - (bit & 31);
}

/// The sine of an angle and so many quarter turns.
float sine(float angle, uint quarters) {
  uint x = floatBitsToUint(angle);
  if (exponentOf(x) == 255)
    return NAN;
  if (abs(angle) > 0.78) {
    // The share of a turn, in 64 bits. The digits before these would give whole turns.
    int bit = exponentOf(x) - 150 + 32;
    uint high, low;
    umulExtended(mantissaOf(x), digitsFrom(bit + 32), high, low);
    high += mantissaOf(x) * digitsFrom(bit);
    uint nearest = high + 0x20000000u >> 30;
    float rest = (float(int(high - (nearest << 30))) + float(low) * 2.3283064e-10) * 1.46291808e-9;
    quarters += angle < 0 ? -nearest : nearest;
    angle = angle < 0 ? -rest : rest;
  }
  float s = angle * angle;
  float y = (quarters & 1u) == 0
                ? angle + angle * s * (-1.0 / 6 + s * (1.0 / 120 + s * (-1.0 / 5040 + s * (1.0 / 362880))))
                : 1 + s * (-0.5 + s * (1.0 / 24 + s * (-1.0 / 720 + s * (1.0 / 40320 - s * (1.0 / 3628800)))));
  return (quarters & 2u) == 0 ? y : -y;
}
