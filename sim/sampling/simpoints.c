#include "sampling/simpoints.h"

#include "base/bits.h"
#include "base/quantity.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_WEIGHT (-1.0)
#define SPACES " \t\r\n"

/* A line of either file is a value and then a cluster's number. */
typedef enum status take_line(simpoint_list *points, const char *value, uint64_t cluster,
                              struct error *error);

static struct simpoint *point_of(const simpoint_list *points, uint64_t cluster)
{
    for (size_t i = 0; i < points->count; i++)
        if (points->items[i].cluster == cluster)
            return &points->items[i];
    return NULL;
}

static enum status take_point(simpoint_list *points, const char *value, uint64_t cluster,
                              struct error *error)
{
    struct simpoint point = { .cluster = cluster, .weight = NO_WEIGHT };

    TRY(quantity_parse(QUANTITY_COUNT, value, &point.interval, error));
    if (point_of(points, cluster))
        return bad_input(error, "cluster %" PRIu64 " has a point already", cluster);
    for (size_t i = 0; i < points->count; i++)
        if (points->items[i].interval == point.interval)
            return bad_input(error, "interval %" PRIu64 " is a point already", point.interval);
    return LIST_ADD(*points, point) ? STATUS_OK : out_of_memory(error);
}

static enum status take_weight(simpoint_list *points, const char *value, uint64_t cluster,
                               struct error *error)
{
    struct simpoint *point = point_of(points, cluster);
    locale_t plain;
    char *end;

    if (!point)
        return bad_input(error, "cluster %" PRIu64 " has no point", cluster);
    if (point->weight >= 0)
        return bad_input(error, "cluster %" PRIu64 " has a weight already", cluster);
    if (!(plain = newlocale(LC_ALL_MASK, "C", (locale_t)0)))
        return out_of_memory(error);
    point->weight = strtod_l(value, &end, plain);
    freelocale(plain);
    if (*end || !isfinite(point->weight) || point->weight < 0 || point->weight > 1)
        return bad_input(error, "'%s' is not a weight from 0 to 1", value);
    return STATUS_OK;
}

static enum status split_line(char *line, take_line *take, simpoint_list *points,
                              struct error *error)
{
    char *rest, *value = strtok_r(line, SPACES, &rest);
    char *number = value ? strtok_r(NULL, SPACES, &rest) : NULL;
    uint64_t cluster;

    if (!value)
        return STATUS_OK;
    if (!number || strtok_r(NULL, SPACES, &rest))
        return bad_input(error, "a line has two numbers, and the second is a cluster's");
    TRY(quantity_parse(QUANTITY_COUNT, number, &cluster, error));
    return take(points, value, cluster, error);
}

static enum status read_file(const char *path, take_line *take, simpoint_list *points,
                             struct error *error)
{
    FILE *file = fopen(path, "re");
    enum status status = STATUS_OK;
    char *line = NULL;
    size_t room = 0;

    if (!file)
        return bad_input(error, "%s: %s", path, strerror(errno));
    for (size_t number = 1; status == STATUS_OK && getline(&line, &room, file) >= 0; number++)
        if (split_line(line, take, points, error) != STATUS_OK)
            status = error_locate(error, "%s:%zu", path, number);
    if (status == STATUS_OK && ferror(file))
        status = bad_input(error, "%s: %s", path, strerror(errno));
    free(line);
    fclose(file);
    return status;
}

static int by_interval(const void *left, const void *right)
{
    return compare_u64(((const struct simpoint *)left)->interval,
                       ((const struct simpoint *)right)->interval);
}

enum status simpoints_read(const char *points_path, const char *weights_path, simpoint_list *points,
                           struct error *error)
{
    double sum = 0;

    TRY(read_file(points_path, take_point, points, error));
    if (!points->count)
        return bad_input(error, "%s: it has no points", points_path);
    TRY(read_file(weights_path, take_weight, points, error));
    for (size_t i = 0; i < points->count; i++) {
        if (points->items[i].weight < 0)
            return bad_input(error, "%s: cluster %" PRIu64 " has no weight", weights_path,
                             points->items[i].cluster);
        sum += points->items[i].weight;
    }
    if (sum <= 0)
        return bad_input(error, "%s: every weight is 0", weights_path);
    for (size_t i = 0; i < points->count; i++)
        points->items[i].weight /= sum;
    qsort(points->items, points->count, sizeof *points->items, by_interval);
    return STATUS_OK;
}
