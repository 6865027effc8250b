/* What the writers behind ship.h share. */
#pragma once

#include "formats/ship.h"

typedef struct {
    const ShipRequest *request;
    const Table *table;
    GArray *rows;             /* of guint32, by their problems' values; never empty */
    GArray *problem, *config; /* of int: the table's parameters that some row has */
    GString *out;
    const char *rule; /* for a shape that was not tuned */
} Shipment;

static inline int shipment_param(const GArray *params, guint index)
{
    return g_array_index(params, int, index);
}

static inline const char *shipment_name(const Shipment *shipment, int param)
{
    return table_param(shipment->table, param)->param.name;
}

static inline Value shipment_value(const Shipment *shipment, guint entry, int param)
{
    return table_value(shipment->table, g_array_index(shipment->rows, guint32, entry), param);
}

/* Fails if two problems agree in all of `keys`, a GArray of int. `holder` names what has them. */
bool shipment_check_keys(const Shipment *shipment, const GArray *keys, const char *holder,
                         GError **error);

bool ship_c_header(Shipment *shipment, GError **error);
bool ship_template(Shipment *shipment, GError **error);
