// The front or the back of an analytic primitive, beyond the start of a ray.
#include "primitives/primitive.glsl"

Crossing crossingOfSide(uint kind, uint instanceId, Ray ray, vec3 origin, vec3 direction, bool isBack) {
    Crossing crossing = Crossing(true, ray.start, false);
    for (uint tried = 0u; tried < 2u; tried++) {
        crossing = intersectAnalytic(kind, instanceId, origin, direction, crossing.distance * (1.0 + SAFETY),
                                     INFINITE);
        if (!crossing.isFound || crossing.isBack || !isBack) break;
    }
    crossing.isFound = crossing.isFound && crossing.isBack == isBack;
    return crossing;
}

// Where a ray misses a point or a segment, it gives the ray's nearest approach, whose normal is the
// outline's.
Crossing frontOfRound(uint kind, Round ends, vec3 origin, vec3 direction) {
    vec2 span = roundSpan(kind, ends, origin, direction);
    if (span.x < span.y) return Crossing(true, span.x, false);
    vec3 start = ends.a.xyz - origin, along = ends.b.xyz - ends.a.xyz, unit = normalize(direction);
    vec3 across = along - dot(along, unit) * unit;
    float share = saturate(-dot(start, across) / max(dot(across, across), 1e-30));
    return Crossing(false, dot(start + share * along, unit) / length(direction), false);
}
