/* The menus that say which columns a listing has, and which of them ranks it. */
#pragma once

#include "ui/app.h"
#include "ui/listing.h"

void columns_choose(App *app, Listing *listing);
void columns_choose_metric(App *app, const Ranking *ranking);
