/* Quick 64-bit hashes. The history stores them, so they must never change. */
#pragma once

#include <stdint.h>

/* This is SplitMix64's finaliser, in which every bit of `x` affects every bit of the result. */
static inline uint64_t hash_scramble(uint64_t x)
{
    x += 0x9e3779b97f4a7c15U;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t more)
{
    return hash_scramble(hash_scramble(hash) ^ more);
}

/* Returns the FNV-1a hash, scrambled. */
static inline uint64_t hash_text(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    return hash_scramble(hash);
}
