/* Which pixels an object covers: those whose centres are inside it, or on a top or left edge. */
#ifndef PMUSIM_GPU_RASTER_H
#define PMUSIM_GPU_RASTER_H

#include "gpu/state.h"

enum { SUBPIXELS = 256 };

struct vertex {
    int32_t x, y; /* subpixels */
    float z;
    bool is_known;
};

/* After the clipper there are no quads. */
struct object {
    enum shape shape;
    bool is_known; /* all of its corners are */
    struct vertex corners[MAX_CORNERS];
};

/* A convex outline, with the plane of its depths. */
struct outline {
    unsigned count;
    struct vertex corners[MAX_CORNERS];
    struct box box;
    double z, z_per_x, z_per_y; /* at the centre of pixel (0, 0) */
};

/* Pixels from `first` up to, but not including, `end`. An empty one is INT32_MAX to INT32_MIN. */
struct span {
    int32_t first, end;
};

struct vertex raster_place(const struct draw *draw, const float position[3]);

/* Twice its area. It is positive for a clockwise triangle, with y running down. */
int64_t raster_area(const struct object *triangle);

/* False if the outline's box, cut to `bounds`, holds no pixel. */
bool raster_outline(const struct object *object, struct box bounds, struct outline *outline);

struct span raster_row(const struct outline *outline, int32_t y);

#endif
