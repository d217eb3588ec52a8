// Sphere tracing (Hart 1996) of a user's distance field, in object space. Queries on the host run this same
// file: see engine/accel/fields/.
#include "lib/math.glsl"
#include "field_shaders.glsl"

#ifndef FIELD_SHADERS
const int FIELD_TURNS = 0;
int fieldTurnsLeft;
void loadFieldUniforms(uint number, uint row) {}
float userDistance(uint number, vec3 p) { return 1.0; }
#endif

// After the free steps, the forced ones share out what is left of the ray. So every march ends, and a field
// that underestimates, or is no distance at all, still has its changes of sign found.
const uint FREE_STEPS = 192u, FORCED_STEPS = 64u, HALVINGS = 16u;

struct Field {
    vec3 reach; // of its box
    float scale;
    float tolerance;
    uint number;
};

// Good for one ray.
Field loadField(uint row) {
    vec4 box = uintBitsToFloat(fetchVertices(row));
    uvec4 rest = fetchVertices(row + 1u);
    fieldTurnsLeft = FIELD_TURNS;
    loadFieldUniforms(rest.y, row + 2u);
    return Field(box.xyz, box.w, uintBitsToFloat(rest.x), rest.y);
}

// The surface is a tolerance outside the user's, so that a fractal that is never negative has an inside too.
float fieldAt(Field field, vec3 point) {
    float distance = userDistance(field.number, point * field.scale) / field.scale;
    return isFinite(distance) ? distance - field.tolerance : field.tolerance;
}

// The same, cut off by its box.
float solidAt(Field field, vec3 point) {
    return max(fieldAt(field, point), largest(abs(point) - field.reach));
}

// On a miss, `distance` is where the ray came closest.
struct FieldHit {
    bool isFound;
    float distance;
    bool isBack;
};

FieldHit marchField(Field field, vec3 origin, vec3 direction, float after, float before) {
    float speed = length(direction);
    vec3 way = direction / speed, slopes = 1.0 / mix(way, vec3(1e-20), lessThan(abs(way), vec3(1e-20)));
    float enter = largest(-origin * slopes - field.reach * abs(slopes)),
          leave = smallest(-origin * slopes + field.reach * abs(slopes));
    float start = max(enter, after * speed + 0.5 * field.tolerance), end = leave - start;
    if (!(end > 0.0) || start / speed >= before) return FieldHit(false, start / speed, false);
    vec3 from = origin + start * way;
    // Each is a place along the ray, and the field there: short of the surface, beyond it, and nearest to it.
    vec2 near = vec2(0.0), far = vec2(-1.0), closest = vec2(0.0, INFINITE);
    float at = 0.0;
    bool isInside = false;
    for (uint step = 0u; step <= FREE_STEPS + FORCED_STEPS + HALVINGS; step++) {
        float value = fieldAt(field, from + at * way);
        if (step == 0u) isInside = value < 0.0;
        if (isInside && start == enter || fieldTurnsLeft <= 0) break;
        if (value < 0.0 != isInside) far = vec2(at, abs(value));
        else near = vec2(at, abs(value));
        if (abs(value) < closest.y) closest = vec2(at, abs(value));
        if (far.x >= 0.0) {
            if (min(far.y, far.x - near.x) <= 2.0 * field.tolerance) break;
            at = 0.5 * (near.x + far.x);
        } else {
            if (at >= end || (start + at) / speed >= before) break;
            float least = step < FREE_STEPS ? 0.0 : (end - at) / float(FREE_STEPS + FORCED_STEPS - step);
            at = min(at + max(abs(value) + field.tolerance, least), end);
        }
    }
    if (fieldTurnsLeft <= 0) return FieldHit(false, start / speed, false);
    if (isInside && start == enter) return FieldHit(true, start / speed, false);
    if (far.x < 0.0) return FieldHit(isInside, (start + (isInside ? end : closest.x)) / speed, isInside);
    return FieldHit(true, (start + mix(near.x, far.x, near.y / (near.y + far.y))) / speed, isInside);
}

// The normal, and how far outside the surface the point is, from the corners of a tetrahedron around it.
vec4 fieldSlope(Field field, vec3 point) {
    float spread = max(field.tolerance, 1e-4);
    vec4 total = vec4(0.0);
    for (uint index = 0u; index < 4u; index++) {
        vec3 corner = vec3(uvec3(9u, 12u, 10u) >> index & 1u) * 2.0 - 1.0;
        total += solidAt(field, point + spread * corner) * vec4(corner, spread);
    }
    return vec4(unitOr(total.xyz, vec3(0.0)), total.w / max(length(total.xyz), 1e-30));
}
