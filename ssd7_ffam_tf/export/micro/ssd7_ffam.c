#include "ssd7_ffam.h"

#include <math.h>
#include <string.h>

#define SUBPIXELS 32 /* positions in the frame are counted in these */
#define NO_RANK INT32_MIN
#define SOFTMAX_RANKS 16777216.0f /* all that a float can tell apart below 1 */

typedef struct {
  int32_t width, height;
} extent;

typedef struct {
  int32_t begin, end;
} span;

static int32_t least(int32_t a, int32_t b) { return a < b ? a : b; }
static int32_t most(int32_t a, int32_t b) { return a > b ? a : b; }
static float clamp(float value, float low, float high) { return fminf(fmaxf(value, low), high); }
static bool is_side(int32_t side) { return side >= 1 && side <= SSD7_MAX_FRAME_SIDE; }

/* The part of the input that a frame fills. It is worked in double so that it rounds as in training. */
static extent fit(int32_t width, int32_t height) {
  extent fitted = {SSD7_INPUT_WIDTH, SSD7_INPUT_HEIGHT};
  if (SSD7_LETTERBOX) {
    const double scale = fmin((double)SSD7_INPUT_WIDTH / width, (double)SSD7_INPUT_HEIGHT / height);
    fitted.width = most(1, (int32_t)lrint(width * scale));
    fitted.height = most(1, (int32_t)lrint(height * scale));
  }
  return fitted;
}

/* ---- From a frame to the input ---- */

/* What an input pixel averages along one axis: its own area when shrinking, and one pixel's width when
 * enlarging, which is bilinear interpolation. */
static span covered(int32_t index, int32_t fitted, int32_t side) {
  const int32_t whole = side * SUBPIXELS;
  span area = {index * whole / fitted, (index + 1) * whole / fitted};
  if (side < fitted) {
    const int32_t centre = ((2 * index + 1) * (whole / 2) + fitted / 2) / fitted;
    area.begin = most(centre - SUBPIXELS / 2, 0);
    area.end = least(centre + SUBPIXELS / 2, whole);
  }
  return area;
}

static uint32_t share(span area, int32_t pixel) {
  return (uint32_t)(least(area.end, (pixel + 1) * SUBPIXELS) - most(area.begin, pixel * SUBPIXELS));
}

static void add_pixel(const uint8_t *row, int32_t x, ssd7_format format, uint32_t weight, uint32_t sums[3]) {
  if (format == SSD7_RGB888) {
    for (int32_t channel = 0; channel < 3; ++channel) sums[channel] += weight * row[3 * x + channel];
    return;
  }
  const uint32_t first = row[2 * x], second = row[2 * x + 1];
  const uint32_t packed = format == SSD7_RGB565_BE ? first << 8 | second : second << 8 | first;
  const uint32_t red = packed >> 11, green = packed >> 5 & 63, blue = packed & 31;
  /* Repeating the top bits makes white 255. */
  sums[0] += weight * (red << 3 | red >> 2);
  sums[1] += weight * (green << 2 | green >> 4);
  sums[2] += weight * (blue << 3 | blue >> 2);
}

static void average(const ssd7_frame *frame, size_t stride, span columns, span rows, int8_t *pixel) {
  uint32_t sums[3] = {0, 0, 0};
  for (int32_t y = rows.begin / SUBPIXELS; y * SUBPIXELS < rows.end; ++y) {
    const uint8_t *row = frame->pixels + (size_t)y * stride;
    for (int32_t x = columns.begin / SUBPIXELS; x * SUBPIXELS < columns.end; ++x) {
      add_pixel(row, x, frame->format, share(rows, y) * share(columns, x), sums);
    }
  }
  const uint32_t area = (uint32_t)(columns.end - columns.begin) * (uint32_t)(rows.end - rows.begin);
  for (int32_t channel = 0; channel < 3; ++channel) {
    pixel[channel] = (int8_t)((int32_t)((sums[channel] + area / 2) / area) - 128);
  }
}

/* Whether the sums of `average` stay within 32 bits. */
static bool can_average(const ssd7_frame *frame, extent fitted) {
  const uint32_t widest = (uint32_t)(frame->width * SUBPIXELS / fitted.width + 1);
  const uint32_t tallest = (uint32_t)(frame->height * SUBPIXELS / fitted.height + 1);
  return widest <= UINT32_MAX / 256 / tallest;
}

bool ssd7_fill_input(const ssd7_frame *frame, int8_t *input) {
  const bool is_565 = frame->format == SSD7_RGB565_LE || frame->format == SSD7_RGB565_BE;
  if (!frame->pixels || !(is_565 || frame->format == SSD7_RGB888)) return false;
  if (!is_side(frame->width) || !is_side(frame->height)) return false;
  const int32_t row_bytes = frame->width * (is_565 ? 2 : 3);
  const int32_t stride = frame->stride ? frame->stride : row_bytes;
  const extent fitted = fit(frame->width, frame->height);
  if (stride < row_bytes || !can_average(frame, fitted)) return false;

  memset(input, SSD7_PAD_VALUE, SSD7_INPUT_BYTES);
  for (int32_t y = 0; y < fitted.height; ++y) {
    const span rows = covered(y, fitted.height, frame->height);
    for (int32_t x = 0; x < fitted.width; ++x) {
      const span columns = covered(x, fitted.width, frame->width);
      average(frame, (size_t)stride, columns, rows, input + 3 * (y * SSD7_INPUT_WIDTH + x));
    }
  }
  return true;
}

/* ---- From the outputs to boxes ---- */

/* A rank is a whole number that grows with the score. For a sigmoid it is the int8 logit itself, so that
 * only kept boxes cost an exponential. */
typedef struct {
  float score;
  int32_t steps; /* the least logit or, with softmax, the least lead over the background */
} threshold;

static threshold make_threshold(float score) {
  const float inside = clamp(score, 1e-7f, 1 - 1e-7f);
  const float steps = clamp(ceilf(logf(inside / (1 - inside)) / SSD7_LOGIT_SCALE), -512, 512);
  const threshold made = {inside, (int32_t)steps + (SSD7_SOFTMAX ? 0 : SSD7_LOGIT_ZERO_POINT)};
  return made;
}

static int32_t rank_of(const int8_t *row, int32_t class_id, threshold lowest) {
  const int32_t logit = row[class_id + SSD7_SOFTMAX];
  if (!SSD7_SOFTMAX) return logit >= lowest.steps ? logit : NO_RANK;
  if (logit - row[0] < lowest.steps) return NO_RANK;
  float sum = 0;
  for (int32_t column = 0; column < SSD7_LOGIT_COLUMNS; ++column) {
    sum += expf((float)(row[column] - logit) * SSD7_LOGIT_SCALE);
  }
  return 1 / sum >= lowest.score ? (int32_t)(SOFTMAX_RANKS / sum) : NO_RANK;
}

static float score_of(int32_t rank) {
  if (SSD7_SOFTMAX) return (float)rank / SOFTMAX_RANKS;
  return 1 / (1 + expf((float)(SSD7_LOGIT_ZERO_POINT - rank) * SSD7_LOGIT_SCALE));
}

static float offset_at(const int8_t *offsets, int32_t index) {
  return (float)(offsets[index] - SSD7_OFFSET_ZERO_POINT) * SSD7_OFFSET_SCALE;
}

static float half_side(float anchor_side, float offset) {
  return anchor_side * expf(fminf(offset / SSD7_SIZE_SCALE, SSD7_MAX_LOG_SIZE)) / 2;
}

/* The box in input pixels. Anchors are ordered by level, row, column and size. */
static ssd7_detection decode_box(const int8_t *offsets, int32_t anchor, int32_t class_id, float score) {
  const int8_t *own = offsets + 4 * anchor;
  const ssd7_level *level = ssd7_levels;
  for (; anchor >= level->anchors; ++level) anchor -= level->anchors;
  const int32_t cell = anchor / level->sizes;
  const float *size = ssd7_anchor_sizes[level->first_size + anchor % level->sizes];
  const float anchor_y = ((float)(cell / level->columns) + 0.5f) * level->step_y;
  const float anchor_x = ((float)(cell % level->columns) + 0.5f) * level->step_x;

  const float y = anchor_y + offset_at(own, 0) / SSD7_CENTRE_SCALE * size[1];
  const float x = anchor_x + offset_at(own, 1) / SSD7_CENTRE_SCALE * size[0];
  const float half_height = half_side(size[1], offset_at(own, 2));
  const float half_width = half_side(size[0], offset_at(own, 3));
  const ssd7_detection box = {
      x - half_width, y - half_height, x + half_width, y + half_height, score, class_id};
  return box;
}

static float area_of(const ssd7_detection *box) { return (box->x2 - box->x1) * (box->y2 - box->y1); }

static bool is_suppressed(const ssd7_detection *box, const ssd7_detection *kept, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    const ssd7_detection *other = kept + index;
    if (other->class_id != box->class_id) continue;
    const float width = fminf(box->x2, other->x2) - fmaxf(box->x1, other->x1);
    const float height = fminf(box->y2, other->y2) - fmaxf(box->y1, other->y1);
    const float shared = fmaxf(width, 0) * fmaxf(height, 0);
    if (shared > SSD7_NMS_IOU * (area_of(box) + area_of(other) - shared)) return true;
  }
  return false;
}

/* Greedy suppression with no list of candidates to overflow: each pass over the logits takes those of one
 * rank, and finds the next rank down. */
static size_t select_boxes(const int8_t *logits, const int8_t *offsets, threshold lowest,
                           ssd7_detection *kept, size_t capacity) {
  size_t count = 0;
  for (int32_t current = INT32_MAX, next; current != NO_RANK && count < capacity; current = next) {
    next = NO_RANK;
    for (int32_t anchor = 0; anchor < SSD7_ANCHOR_COUNT; ++anchor) {
      for (int32_t class_id = 0; class_id < SSD7_CLASS_COUNT; ++class_id) {
        const int32_t rank = rank_of(logits + anchor * SSD7_LOGIT_COLUMNS, class_id, lowest);
        if (rank < current) {
          next = most(next, rank);
        } else if (rank == current && count < capacity) {
          kept[count] = decode_box(offsets, anchor, class_id, score_of(rank));
          if (!is_suppressed(kept + count, kept, count)) ++count;
        }
      }
    }
  }
  return count;
}

static float with_odds_times(float score, float factor) {
  return score / (score * (1 - 1 / factor) + 1 / factor);
}

/* The cell `move` cells from the one that holds `position`, or else the nearest one. */
static int32_t cell_near(float position, float step, int32_t move, int32_t cells) {
  return (int32_t)clamp(position / step + (float)move + SSD7_VOTE_NUDGE, 0, (float)(cells - 1));
}

/* The mean of the boxes of the 3x3 cells round `box` on every level, by their scores and their likeness.
 * Its score falls if few of them agree. */
static ssd7_detection voted(const int8_t *logits, const int8_t *offsets, ssd7_detection box) {
  const float x = (box.x1 + box.x2) / 2, y = (box.y1 + box.y2) / 2;
  const float width = fmaxf(box.x2 - box.x1, SSD7_VOTE_TINY), height = fmaxf(box.y2 - box.y1, SSD7_VOTE_TINY);
  float sums[4] = {0, 0, 0, 0}, total = SSD7_VOTE_TINY;
  const ssd7_level *level = ssd7_levels;
  for (int32_t first = 0; first < SSD7_ANCHOR_COUNT; first += level->anchors, ++level) {
    const int32_t rows = level->anchors / level->sizes / level->columns;
    for (int32_t voter = 0; voter < 9 * level->sizes; ++voter) {
      const int32_t column = cell_near(x, level->step_x, voter % 3 - 1, level->columns);
      const int32_t row = cell_near(y, level->step_y, voter / 3 % 3 - 1, rows);
      const int32_t anchor = first + (row * level->columns + column) * level->sizes + voter / 9;
      const float score = score_of(logits[anchor * SSD7_LOGIT_COLUMNS + box.class_id]);
      const ssd7_detection other = decode_box(offsets, anchor, box.class_id, score);
      const float shifts[4] = {other.x1 - box.x1, other.y1 - box.y1, other.x2 - box.x2, other.y2 - box.y2};
      const float distance =
          (fabsf(shifts[0]) + fabsf(shifts[2])) / width + (fabsf(shifts[1]) + fabsf(shifts[3])) / height;
      const float weight = score * fmaxf(SSD7_VOTE_TOLERANCE - distance, 0);
      for (int32_t edge = 0; edge < 4; ++edge) sums[edge] += weight * shifts[edge];
      total += weight;
    }
  }
  box.x1 += sums[0] / total;
  box.y1 += sums[1] / total;
  box.x2 += sums[2] / total;
  box.y2 += sums[3] / total;
  const float support = fminf(total / (SSD7_VOTE_QUORUM * box.score), 1);
  box.score = with_odds_times(box.score * sqrtf(sqrtf(support)), SSD7_VOTE_LIFT);
  return box;
}

static float to_frame(float position, int32_t fitted, int32_t side) {
  return clamp(position * ((float)side / (float)fitted), 0, (float)side);
}

size_t ssd7_decode(const int8_t *logits, const int8_t *offsets, int32_t frame_width, int32_t frame_height,
                   float score_threshold, ssd7_detection *found, size_t capacity) {
  if (!is_side(frame_width) || !is_side(frame_height)) return 0;
  const extent fitted = fit(frame_width, frame_height);
  const threshold lowest = make_threshold(score_threshold);
  const threshold hopeful =
      SSD7_BOX_VOTING ? make_threshold(with_odds_times(lowest.score, 1 / SSD7_VOTE_LIFT)) : lowest;
  /* The best box before the vote may not be the best after it, so a small `found` is not room enough. */
  ssd7_detection spare[SSD7_VOTE_LEAST_ROOM];
  const bool cramped = SSD7_BOX_VOTING && capacity < SSD7_VOTE_LEAST_ROOM;
  ssd7_detection *kept = cramped ? spare : found;
  const size_t room = cramped ? SSD7_VOTE_LEAST_ROOM : capacity;
  const size_t count = select_boxes(logits, offsets, hopeful, kept, room);
  size_t visible = 0;
  for (size_t index = 0; index < count; ++index) {
    ssd7_detection box = SSD7_BOX_VOTING ? voted(logits, offsets, kept[index]) : kept[index];
    box.x1 = to_frame(box.x1, fitted.width, frame_width);
    box.x2 = to_frame(box.x2, fitted.width, frame_width);
    box.y1 = to_frame(box.y1, fitted.height, frame_height);
    box.y2 = to_frame(box.y2, fitted.height, frame_height);
    if (!(box.x2 > box.x1 && box.y2 > box.y1) || (SSD7_BOX_VOTING && box.score < lowest.score)) continue;
    size_t place = visible++;
    for (; place > 0 && kept[place - 1].score < box.score; --place) kept[place] = kept[place - 1];
    kept[place] = box;
  }
  if (visible > capacity) visible = capacity;
  for (size_t index = 0; index < visible; ++index) found[index] = kept[index];
  return visible;
}
