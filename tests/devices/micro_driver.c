/* Runs the jobs in jobs.bin through the firmware's C code, and writes results.bin. Every buffer is
 * allocated at its exact size, so that AddressSanitizer sees a step outside it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ssd7_ffam.h"

enum { FILL, DECODE, LABELS };

static FILE *jobs, *results;

static void *take(size_t bytes) {
  void *data = malloc(bytes);
  if (bytes && fread(data, bytes, 1, jobs) != 1) exit(2);
  return data;
}

static int32_t number(void) {
  int32_t value;
  if (fread(&value, sizeof value, 1, jobs) != 1) exit(2);
  return value;
}

static void give(const void *data, size_t bytes) {
  const int32_t length = (int32_t)bytes;
  fwrite(&length, sizeof length, 1, results);
  fwrite(data, 1, bytes, results);
}

static void fill(void) {
  ssd7_frame frame;
  frame.width = number();
  frame.height = number();
  frame.stride = number();
  frame.format = (ssd7_format)number();
  void *pixels = take((size_t)number());
  int8_t *input = malloc(SSD7_INPUT_BYTES);
  frame.pixels = pixels;
  give(input, ssd7_fill_input(&frame, input) ? SSD7_INPUT_BYTES : 0);
  free(pixels);
  free(input);
}

static void decode(void) {
  const int32_t width = number(), height = number();
  const size_t capacity = (size_t)number();
  float *threshold = take(sizeof(float));
  int8_t *logits = take(SSD7_ANCHOR_COUNT * SSD7_LOGIT_COLUMNS), *offsets = take(SSD7_ANCHOR_COUNT * 4);
  ssd7_detection *found = malloc(capacity * sizeof *found);
  give(found, ssd7_decode(logits, offsets, width, height, *threshold, found, capacity) * sizeof *found);
  free(threshold);
  free(logits);
  free(offsets);
  free(found);
}

int main(void) {
  jobs = fopen("jobs.bin", "rb");
  results = fopen("results.bin", "wb");
  for (int32_t left = number(); left > 0; --left) {
    const int32_t kind = number();
    if (kind == FILL) fill();
    if (kind == DECODE) decode();
    for (int id = 0; kind == LABELS && id < SSD7_CLASS_COUNT; ++id) {
      give(ssd7_labels[id], strlen(ssd7_labels[id]));
    }
  }
  return fclose(jobs) || fclose(results);
}
