// Light is filtered as up to six signals, each with a G-buffer of its own.
// engine/renderer/passes/signals.py counts them in the same way.
#include "lib/packing.glsl"

const uint INDIRECT = 0u;
const uint DIRECT = LOW_QUALITY ? INDIRECT : INDIRECT + 1u;
const uint GLOSS = HAS_SPECULAR ? DIRECT + 1u : DIRECT;
const uint INNER = HAS_TRANSMISSION ? GLOSS + 1u : GLOSS; // reflected past the first surface of glass
const uint FOG = HAS_FOG ? INNER + 1u : INNER;
const uint VEIL = HAS_BLENDING ? FOG + 1u : FOG;
const uint SIGNALS = VEIL + 1u;

// Flags beside a packed normal.
const uint OFF_PLANE = 1u; // the normal says nothing of how depth varies across the picture
const uint SHINY = 2u;     // the light depends on the normal and on the view far more than matte light does

const float SPARSE_SHARE = 0.25; // the least, of the pixels, that send a path on from their primary surface
// In fog, the rare strong paths that this leaves would be filtered away, with their light.
const bool THINS_HARD = LOW_QUALITY && !HAS_FOG;

const float FAR_AWAY = 1e15;

// Direct and bounced light lie on the same surface.
uint surfaceOf(uint signal) { return max(signal, DIRECT) - DIRECT; }

bool isInner(uint signal) { return HAS_TRANSMISSION && signal == INNER; }
bool isGloss(uint signal) { return HAS_SPECULAR && signal == GLOSS || isInner(signal); }
bool isFog(uint signal) { return HAS_FOG && signal == FOG; }
bool isVeil(uint signal) { return HAS_BLENDING && signal == VEIL; }
bool hasNoSurface(uint signal) { return isFog(signal) || isVeil(signal); }
