/* A point is one pixel across and a line one pixel wide, whatever SF_STATE says. */
#include "gpu/raster.h"

#include <math.h>
#include <stdlib.h>

enum { HALF = SUBPIXELS / 2 };

/* Pixels. It keeps products of coordinates within 64 bits. */
#define GUARD_BAND 1048576.0

static int32_t snap(double pixels)
{
    return (int32_t)lround(fmin(fmax(pixels, -GUARD_BAND), GUARD_BAND) * SUBPIXELS);
}

struct vertex raster_place(const struct draw *draw, const float position[3])
{
    return (struct vertex){ snap((double)position[0] * draw->scale[0] + draw->offset[0]),
                            snap((double)position[1] * draw->scale[1] + draw->offset[1]),
                            position[2] * draw->scale[2] + draw->offset[2], true };
}

int64_t raster_area(const struct object *triangle)
{
    const struct vertex *v = triangle->corners;

    return (int64_t)(v[1].x - v[0].x) * (v[2].y - v[0].y) -
           (int64_t)(v[2].x - v[0].x) * (v[1].y - v[0].y);
}

/* The first pixel whose centre is at or after numerator / denominator subpixels. */
static int32_t first_pixel(int64_t numerator, int64_t denominator)
{
    int64_t above = numerator - HALF * denominator, unit = SUBPIXELS * denominator;

    return (int32_t)(above / unit + (above % unit > 0));
}

static int32_t least(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

static int32_t most(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

/* In subpixels. */
static struct box box_around(const struct vertex *corners, unsigned count)
{
    struct box box = { INT32_MAX, INT32_MAX, INT32_MIN, INT32_MIN };

    for (const struct vertex *v = corners; v < corners + count; v++)
        box = (struct box){ least(box.left, v->x), least(box.top, v->y), most(box.right, v->x),
                            most(box.bottom, v->y) };
    return box;
}

static void add_corner(struct outline *outline, int32_t x, int32_t y)
{
    outline->corners[outline->count++] = (struct vertex){ .x = x, .y = y };
}

static void add_box(struct outline *outline, struct box box)
{
    add_corner(outline, box.left, box.top);
    add_corner(outline, box.right, box.top);
    add_corner(outline, box.right, box.bottom);
    add_corner(outline, box.left, box.bottom);
}

static void add_line(struct outline *outline, const struct vertex *ends)
{
    bool is_steep = llabs(ends[1].y - ends[0].y) > llabs(ends[1].x - ends[0].x);
    int32_t dx = is_steep ? HALF : 0, dy = HALF - dx;

    add_corner(outline, ends[0].x - dx, ends[0].y - dy);
    add_corner(outline, ends[1].x - dx, ends[1].y - dy);
    add_corner(outline, ends[1].x + dx, ends[1].y + dy);
    add_corner(outline, ends[0].x + dx, ends[0].y + dy);
}

static void fit_depth_plane(struct outline *outline, const struct object *object)
{
    const struct vertex *v = object->corners;
    double area = corner_count(object->shape) == 3 ? (double)raster_area(object) : 0;

    if (area != 0) {
        double z1 = (double)v[1].z - v[0].z, z2 = (double)v[2].z - v[0].z;

        outline->z_per_x = (z1 * (v[2].y - v[0].y) - z2 * (v[1].y - v[0].y)) * SUBPIXELS / area;
        outline->z_per_y = (z2 * (v[1].x - v[0].x) - z1 * (v[2].x - v[0].x)) * SUBPIXELS / area;
    }
    outline->z =
        v[0].z +
        (outline->z_per_x * (HALF - v[0].x) + outline->z_per_y * (HALF - v[0].y)) / SUBPIXELS;
}

bool raster_outline(const struct object *object, struct box bounds, struct outline *outline)
{
    const struct vertex *v = object->corners;
    struct box box;

    *outline = (struct outline){ 0 };
    if (object->shape == SHAPE_POINT)
        add_box(outline, (struct box){ v->x - HALF, v->y - HALF, v->x + HALF, v->y + HALF });
    else if (object->shape == SHAPE_LINE)
        add_line(outline, v);
    else if (object->shape == SHAPE_RECTANGLE)
        add_box(outline, box_around(v, corner_count(SHAPE_RECTANGLE)));
    else
        for (unsigned i = 0; i < corner_count(SHAPE_TRIANGLE); i++)
            add_corner(outline, v[i].x, v[i].y);
    fit_depth_plane(outline, object);
    box = box_around(outline->corners, outline->count);
    outline->box = box = (struct box){ most(bounds.left, first_pixel(box.left, 1)),
                                       most(bounds.top, first_pixel(box.top, 1)),
                                       least(bounds.right, first_pixel(box.right, 1)),
                                       least(bounds.bottom, first_pixel(box.bottom, 1)) };
    return box.left < box.right && box.top < box.bottom;
}

struct span raster_row(const struct outline *outline, int32_t y)
{
    int64_t centre = (int64_t)y * SUBPIXELS + HALF;
    struct span span = { INT32_MAX, INT32_MIN };

    for (unsigned i = 0; i < outline->count; i++) {
        const struct vertex *a = &outline->corners[i];
        const struct vertex *b = &outline->corners[(i + 1) % outline->count];
        const struct vertex *top = a->y < b->y ? a : b, *bottom = a->y < b->y ? b : a;
        int64_t height = bottom->y - top->y;

        if (top->y <= centre && centre < bottom->y) {
            int32_t x =
                first_pixel(top->x * height + (centre - top->y) * (bottom->x - top->x), height);

            span = (struct span){ least(span.first, x), most(span.end, x) };
        }
    }
    span =
        (struct span){ most(span.first, outline->box.left), least(span.end, outline->box.right) };
    if (span.first >= span.end || y < outline->box.top || y >= outline->box.bottom)
        return (struct span){ INT32_MAX, INT32_MIN };
    return span;
}
