/* Finds out whether an array of wide integers holds packed fields, as the weights of a quantised
 * GEMM do. The usual integers fill only their lowest seven bits, because they may be indices or
 * lengths, and a kernel could then ignore every field but the first two.
 *
 * The reference runs on the usual values and on ones, each with and without PROBED_BIT. In packed
 * fields that bit has the same effect on both, which it has not in an index. And it has less effect
 * than the seven bits below it, whereas in a number it has more. */
#pragma once

#include "worker/reference.h"

/* Takes the reference's answers on the usual set and on the three probes, in SetKind's order. */
bool packed_is_shown(const Launch *launch, const TestCase *usual, const TestCase *usual_with_bit,
                     const TestCase *ones, const TestCase *ones_with_bit);
