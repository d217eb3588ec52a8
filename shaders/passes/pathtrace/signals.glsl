// Light is filtered as up to four signals, each with a G-buffer of its own.
// engine/renderer/passes/pathtrace.py counts them in the same way.
#include "lib/packing.glsl"

const uint INDIRECT = 0u;
const uint DIRECT = LOW_QUALITY ? INDIRECT : INDIRECT + 1u;
const uint GLOSS = HAS_SPECULAR ? DIRECT + 1u : DIRECT;
const uint FOG = HAS_FOG ? GLOSS + 1u : GLOSS;
const uint SIGNALS = FOG + 1u;

// Flags beside a packed normal.
const uint OFF_PLANE = 1u; // the normal says nothing of how depth varies across the picture
const uint SHINY = 2u;     // the light depends on the normal and on the view far more than matte light does

const float FAR_AWAY = 1e15;

bool isGloss(uint signal) { return HAS_SPECULAR && signal == GLOSS; }
bool isFog(uint signal) { return HAS_FOG && signal == FOG; }
