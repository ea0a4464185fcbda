#include "Resampler.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

using namespace model_mlir;
using namespace std::string_literals;
using testing::ElementsAre;

namespace {

std::string little(uint64_t value, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i)
    text += char(value >> 8 * i);
  return text;
}

std::string chunk(const std::string &name, const std::string &body) {
  return name + little(body.size(), 4) + body + std::string(body.size() % 2, '\0');
}

std::string format(int tag, int width, int channels = 1) {
  return little(tag, 2) + little(channels, 2) + little(8000, 4) + little(0, 4) +
         little(width * channels, 2) + little(8 * width, 2);
}

std::string wav(const std::string &form, const std::string &data) {
  return chunk("RIFF", "WAVE" + chunk("LIST", "odd") + chunk("fmt ", form) + chunk("data", data) +
                           chunk("id3 ", "tags"));
}

std::vector<float> samplesOf(const std::string &file) {
  Result<Audio> audio = Audio::fromWav(std::as_bytes(std::span(file)));
  std::vector<float> samples(audio.ok() ? audio->frames() : 0);
  for (size_t i = 0; i < samples.size(); ++i)
    samples[i] = audio->at(int64_t(i));
  return samples;
}

TEST(Audio, ReadsEachEncoding) {
  EXPECT_THAT(samplesOf(wav(format(1, 1), "\x00\x80\xc0"s)), ElementsAre(-1, 0, 0.5));
  EXPECT_THAT(samplesOf(wav(format(1, 2), "\x00\x80\x01\x00"s)), ElementsAre(-1, 0x1p-15));
  EXPECT_THAT(samplesOf(wav(format(1, 3), "\xff\xff\xff"s)), ElementsAre(-0x1p-23));
  EXPECT_THAT(samplesOf(wav(format(1, 4), "\0\0\0\x40"s)), ElementsAre(0.5));
  EXPECT_THAT(samplesOf(wav(format(3, 4), little(0x3e800000, 4))), ElementsAre(0.25));
  EXPECT_THAT(samplesOf(wav(format(3, 8), little(0xbfd0000000000000, 8))), ElementsAre(-0.25));
  // As Python's audioop expands them.
  EXPECT_THAT(samplesOf(wav(format(6, 1), "\xd5\x2a\x80"s)),
              ElementsAre(8 * 0x1p-15, -32256 * 0x1p-15, 5504 * 0x1p-15));
  EXPECT_THAT(samplesOf(wav(format(7, 1), "\xff\x00\xc5"s)),
              ElementsAre(0, -32124 * 0x1p-15, 1564 * 0x1p-15));
}

TEST(Audio, MixesTheChannelsOfAnExtensibleFile) {
  const std::string form = format(0xfffe, 1, 4) + little(22, 8) + little(1, 8) + little(0, 8);
  EXPECT_THAT(samplesOf(wav(form, "\x80\x80\x00\x80"s)), ElementsAre(-0.25));
}

TEST(Audio, FindsTheEndOfAStreamAndOfALongFile) {
  const std::string head = "WAVE" + chunk("fmt ", format(1, 1)) + "data";
  for (const uint32_t size : {0U, 0x7ffff000U, 0xffffffffU})
    EXPECT_THAT(samplesOf("RIFF" + little(size, 4) + head + little(size, 4) + "\xc0\x40"),
                ElementsAre(0.5, -0.5));
  const std::string unknown = little(0xffffffff, 4);
  EXPECT_THAT(samplesOf("RF64" + unknown + "WAVE" + chunk("ds64", little(0, 8) + little(1, 8)) +
                        head.substr(4) + unknown + "\xc0\x40"),
              ElementsAre(0.5));
}

TEST(Resampler, KeepsAToneAndRemovesWhatTheNewRateCannotHold) {
  auto tone = [](double hertz, double seconds) {
    return std::sin(2 * std::numbers::pi * hertz * seconds);
  };
  for (const uint32_t rate : {8000, 11025, 16000, 22050, 44100, 47999, 48000, 192000}) {
    std::vector<float> sound(rate / 4), part(1000);
    for (size_t i = 0; i < sound.size(); ++i)
      sound[i] =
          float(tone(3000, double(i) / rate) + (rate > 20000 ? tone(9000, double(i) / rate) : 0));
    generation::Resampler resampler(Audio::fromSamples(sound, rate), 16000);
    EXPECT_NEAR(resampler.size(), 4000, 1);
    ASSERT_TRUE(resampler.read(1234, part).ok());
    for (size_t i = 0; i < part.size(); ++i)
      ASSERT_NEAR(part[i], tone(3000, double(1234 + i) / 16000), 2e-3) << rate;
    ASSERT_TRUE(resampler.read(3500, part).ok());
    EXPECT_EQ(part.back(), 0);
  }
}

} // namespace
