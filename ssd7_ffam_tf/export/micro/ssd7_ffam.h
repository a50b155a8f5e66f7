/* A camera frame in, boxes out: the code on either side of the network. C99, with no heap and no state. */
#ifndef SSD7_FFAM_H
#define SSD7_FFAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "ssd7_model.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SSD7_MAX_FRAME_SIDE 8192

typedef enum {
  SSD7_RGB888,    /* three bytes: red, green, blue */
  SSD7_RGB565_LE, /* low byte first, as a uint16_t is on a Cortex-M */
  SSD7_RGB565_BE  /* high byte first, as most camera sensors send it */
} ssd7_format;

typedef struct {
  const uint8_t *pixels; /* must not overlap the input tensor */
  int32_t width, height;
  int32_t stride; /* bytes from one row to the next; 0 if rows have no padding */
  ssd7_format format;
} ssd7_frame;

typedef struct {
  float x1, y1, x2, y2; /* in the frame's pixels */
  float score;          /* from 0 to 1 */
  int32_t class_id;     /* into ssd7_labels */
} ssd7_detection;

/* Fits a frame to the SSD7_INPUT_BYTES of the input tensor. Returns false, with nothing written, if the
 * format is unknown, the stride is too short, a side is outside 1 to SSD7_MAX_FRAME_SIDE, or over 16,000
 * pixels of the frame would go into one of the input. */
bool ssd7_fill_input(const ssd7_frame *frame, int8_t *input);

/* Reads the model's outputs 0 and 1 for a frame of this size, and returns how many objects it wrote to
 * `found`, best first. Only the `capacity` boxes that score best before the vote are weighed, or
 * SSD7_VOTE_LEAST_ROOM if that is more. Those that then fall under the threshold, or lie wholly outside the
 * frame, count towards that and are dropped. */
size_t ssd7_decode(const int8_t *logits, const int8_t *offsets, int32_t frame_width, int32_t frame_height,
                   float score_threshold, ssd7_detection *found, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
