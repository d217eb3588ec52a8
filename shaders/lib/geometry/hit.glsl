// Rays, and what they meet.
#include "lib/math.glsl"

struct Ray {
    vec3 origin;
    float start;
    vec3 direction;
    float end;
};

struct Hit {
    uint kind;         // of primitive: one of the PRIMITIVE_ constants
    vec2 barycentrics; // the weights of a triangle's corners 1 and 2; any other kind has its distance in x
    uint primitive;    // which one, for a kind that has a table of them
    uint instanceId;   // a row of the instance table; NONE on a miss
    bool endsMedium;   // a front face that coincides with a back face, met from inside glass
};

const Hit MISS = Hit(0u, vec2(0.0), 0u, NONE, false);

bool isMiss(Hit hit) { return hit.instanceId == NONE; }

Hit analyticHit(uint kind, float distance, uint instanceId) {
    return Hit(kind, vec2(distance, 0.0), 0u, instanceId, false);
}

vec3 weightsOf(vec2 barycentrics) { return vec3(1.0 - barycentrics.x - barycentrics.y, barycentrics); }
