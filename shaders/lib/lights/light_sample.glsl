// What sampling any light gives.
#include "lib/random.glsl"
#include "lib/warps.glsl"

struct LightSample {
    vec3 direction;
    float distance;
    vec3 light;   // what arrives, over the pdf of this sample
    float pdf;    // 0 for a light that bounced rays cannot meet
    uint emitter; // NONE for the sky and the suns
};

const LightSample NO_LIGHT = LightSample(vec3(0.0, 1.0, 0.0), 0.0, vec3(0.0), 0.0, NONE);
