// A signed distance field. Its box and uniforms are in the table of vertices, from its instance's first.
#include "primitives/marching.glsl"
#include "primitives/sphere.glsl"

// The shipped shaders have none of this code.
#ifdef FIELD_SHADERS
const bool HAS_FIELDS = (PRIMITIVE_KINDS & 1u << PRIMITIVE_FIELDS) != 0u;
#else
const bool HAS_FIELDS = false;
#endif

Crossing intersectField(uint instanceId, vec3 origin, vec3 direction, float after, float before) {
    FieldHit found =
        marchField(loadField(loadInstance(instanceId).firstVertex), origin, direction, after, before);
    return Crossing(found.isFound, found.distance, found.isBack);
}

SurfaceInteraction fieldInteraction(Ray ray, Hit hit, Instance instance) {
    mat3 toWorld = linearPart(instance), toShape = inverseOf(toWorld);
    Field field = loadField(instance.firstVertex);
    vec3 place = toShape * (ray.origin - translation(instance) + hit.barycentrics.x * ray.direction);
    vec4 slope = fieldSlope(field, place);
    // One step of Newton's method, kept short as a fractal's slope soon changes.
    float correction = clamp(slope.w, -2.0 * field.tolerance, 2.0 * field.tolerance);
    SurfaceInteraction interaction =
        curvedInteraction(ray, hit, instance, toShape, place - correction * slope.xyz, slope.xyz);
    float error = 3.0 * field.tolerance + min(abs(slope.w - correction), 32.0 * field.tolerance);
    interaction.rayOffset += error * length(interaction.normal * toWorld);
    return interaction;
}
