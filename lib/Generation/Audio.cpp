// Reads WAV files.

#include "model-mlir/Generation/Audio.h"

#include <cmath>
#include <cstring>

namespace model_mlir {

/// Zero for what lies past the end.
template <typename T> static T read(Bytes bytes, size_t at) {
  T value = 0;
  if (at <= bytes.size() && sizeof value <= bytes.size() - at)
    std::memcpy(&value, bytes.data() + at, sizeof value);
  return value;
}

static bool spells(Bytes bytes, size_t at, std::string_view tag) {
  return at + tag.size() <= bytes.size() && !std::memcmp(bytes.data() + at, tag.data(), tag.size());
}

static Status readFormat(Bytes chunk, Audio &audio) {
  enum : uint16_t { Pcm = 1, Float = 3, ALaw = 6, MuLaw = 7, Extensible = 0xfffe };
  auto tag = read<uint16_t>(chunk, 0);
  if (tag == Extensible)
    tag = read<uint16_t>(chunk, 24);
  if (tag != Pcm && tag != Float && tag != ALaw && tag != MuLaw)
    return makeError("its samples are compressed, in format ", tag, "; convert it to PCM");
  audio.encoding = tag == Pcm     ? Audio::Encoding::Integer
                   : tag == Float ? Audio::Encoding::Float
                   : tag == ALaw  ? Audio::Encoding::ALaw
                                  : Audio::Encoding::MuLaw;
  audio.channels = read<uint16_t>(chunk, 2);
  audio.rate = read<uint32_t>(chunk, 4);
  // Samples of fewer bits than their place lie at its top.
  audio.width = audio.channels ? read<uint16_t>(chunk, 12) / audio.channels : 0;
  return audio.check();
}

Result<Audio> Audio::fromWav(Bytes file) {
  if (spells(file, 0, "RIFX"))
    return makeError("it is a big-endian WAV file; convert it to an ordinary one");
  if (!(spells(file, 0, "RIFF") || spells(file, 0, "RF64") || spells(file, 0, "BW64")) ||
      !spells(file, 8, "WAVE"))
    return makeError("not a WAV file; convert it to one");
  Audio audio;
  bool hasFormat = false;
  uint64_t longSize = 0;
  for (Bytes rest = file.subspan(12); rest.size() >= 8;) {
    uint64_t size = read<uint32_t>(rest, 4);
    const Bytes body = rest.subspan(8);
    if (spells(rest, 0, "fmt ")) {
      MODEL_TRY(readFormat(body.first(std::min<uint64_t>(size, body.size())), audio));
      hasFormat = true;
    } else if (spells(rest, 0, "ds64")) {
      longSize = read<uint64_t>(body, 8);
    } else if (spells(rest, 0, "data") && hasFormat) {
      // What wrote to a pipe did not know the size, and left none or one of about 2 or 4 GiB.
      const bool isOpen = size == 0
                              ? read<uint32_t>(file, 4) != file.size() - 8
                              : size == UINT32_MAX || (size >= 0x7fff0000 && size > body.size());
      size = longSize ? longSize : isOpen ? body.size() : size;
      if (size > body.size())
        return makeError("it is cut short: ", body.size(), " of its ", size,
                         " bytes of sound are there");
      audio.data = body.first(size);
      return audio;
    }
    rest = body.subspan(std::min<uint64_t>(size + size % 2, body.size()));
  }
  return makeError("the WAV file is damaged: it lacks its format or its samples");
}

Result<Audio> Audio::load(const std::string &path) {
  Result<std::shared_ptr<MappedFile>> file = MappedFile::open(path);
  Result<Audio> audio = file.ok() ? fromWav((*file)->bytes()) : file.takeError();
  MODEL_TRY(audio.takeError().within({path}));
  audio->owner = *file;
  audio->file = file->get();
  return audio;
}

Status Audio::check() const {
  constexpr uint32_t kLeastRate = 1000, kMostRate = 3'072'000;
  if (channels == 0)
    return makeError("the sound has no channels");
  if (rate < kLeastRate || rate > kMostRate)
    return makeError("the rate must be from ", kLeastRate, " to ", kMostRate, " Hz, but is ", rate);
  const bool known = encoding == Encoding::Integer ? width >= 1 && width <= 8
                     : encoding == Encoding::Float ? width == 4 || width == 8
                                                   : width == 1;
  return known ? Status() : makeError("samples of ", width, " bytes are not supported");
}

/// By ITU-T G.711.
static float expand(uint8_t code, bool isALaw) {
  code ^= isALaw ? 0x55 : 0xff;
  const int segment = code >> 4 & 7, step = code & 15;
  const int size = !isALaw   ? ((step * 8 + 132) << segment) - 132
                   : segment ? (step * 16 + 264) << (segment - 1)
                             : step * 16 + 8;
  return float(bool(code & 0x80) == isALaw ? size : -size) / 32768;
}

float Audio::at(int64_t frame) const {
  float sum = 0;
  for (size_t i = 0, at = size_t(frame) * channels * width; i < channels; ++i, at += width) {
    if (encoding == Encoding::Float)
      sum += width == 4 ? read<float>(data, at) : float(read<double>(data, at));
    else if (encoding != Encoding::Integer)
      sum += expand(read<uint8_t>(data, at), encoding == Encoding::ALaw);
    else if (width == 1)
      sum += float(read<uint8_t>(data, at) - 128) / 128;
    else
      sum += float(read<int16_t>(data, at + width - 2)) * 0x1p-15F +
             (width > 2 ? float(read<uint8_t>(data, at + width - 3)) * 0x1p-23F : 0);
  }
  return sum / float(channels);
}

} // namespace model_mlir
