// Finds objects in one frame, and prints them. It reads the frame from a file, which works on a host, and
// under an emulator or a debugger with semihosting. In firmware, keep `detect` and feed it from the camera.
#include <cstdio>

#include "ssd7_ffam.h"
#include "ssd7_resolver.h"
#include "tensorflow/lite/micro/micro_interpreter.h"
#include "tensorflow/lite/micro/system_setup.h"

namespace {

constexpr int kFrameWidth = 320, kFrameHeight = 240;
constexpr char kFrameFile[] = "frame.rgb565";
constexpr size_t kMaxDetections = 64;

alignas(16) uint8_t arena[SSD7_ARENA_BYTES];
uint8_t pixels[kFrameWidth * kFrameHeight * 2];
ssd7_detection found[kMaxDetections];

bool detect(tflite::MicroInterpreter& interpreter, const ssd7_frame& frame) {
  // The input shares the arena with other tensors, so it is filled again before each inference.
  if (!ssd7_fill_input(&frame, interpreter.input(0)->data.int8)) return false;
  if (interpreter.Invoke() != kTfLiteOk) return false;
  const size_t count = ssd7_decode(interpreter.output(0)->data.int8, interpreter.output(1)->data.int8,
                                   frame.width, frame.height, SSD7_SCORE_THRESHOLD, found, kMaxDetections);
  for (size_t index = 0; index < count; ++index) {
    const ssd7_detection& box = found[index];
    // Small C libraries cannot print floats.
    printf("%s %d%% at %d %d %d %d\n", ssd7_labels[box.class_id], int(100 * box.score), int(box.x1),
           int(box.y1), int(box.x2), int(box.y2));
  }
  return true;
}

bool read_frame() {
  FILE* file = fopen(kFrameFile, "rb");
  if (!file) return false;
  const bool whole = fread(pixels, sizeof pixels, 1, file) == 1 && fgetc(file) == EOF;
  fclose(file);
  return whole;
}

int fail(const char* message) {
  fprintf(stderr, "error: %s\n", message);
  return 1;
}

}  // namespace

int main() {
  tflite::InitializeTarget();
  static Ssd7Resolver resolver;
  if (ssd7_add_operators(resolver) != kTfLiteOk) return fail("cannot add the operators");
  static tflite::MicroInterpreter interpreter(tflite::GetModel(ssd7_model_data), resolver, arena,
                                              sizeof arena);
  if (interpreter.AllocateTensors() != kTfLiteOk) return fail("cannot allocate the tensors");
  printf("arena: %u of %u bytes\n", unsigned(interpreter.arena_used_bytes()), unsigned(sizeof arena));

  if (!read_frame()) return fail("frame.rgb565 must hold one 320x240 frame");
  const ssd7_frame frame = {pixels, kFrameWidth, kFrameHeight, 0, SSD7_RGB565_LE};
  return detect(interpreter, frame) ? 0 : fail("the inference failed");
}
