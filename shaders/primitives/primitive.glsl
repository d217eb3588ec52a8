// The primitive interface: all that the other shaders ask of a shape, by its kind.
// Triangles, points and tubes are the leaves of a BLAS. Every other kind is analytic: a leaf of the TLAS,
// within the box from -1 to 1.
#include "primitives/field.glsl"
#include "primitives/round.glsl"
#include "primitives/sphere.glsl"
#include "primitives/triangle.glsl"

const uint BLAS_KINDS = 1u << PRIMITIVE_TRIANGLES | 1u << PRIMITIVE_POINTS | 1u << PRIMITIVE_TUBES;
const bool HAS_BLASES = (PRIMITIVE_KINDS & BLAS_KINDS) != 0u;
const bool HAS_ANALYTIC = (PRIMITIVE_KINDS & ~BLAS_KINDS) != 0u;

// The first crossing beyond `after`, of a ray in the primitive's space. Its direction may have any length.
// The search need not go on past `before`.
Crossing intersectAnalytic(uint kind, uint instanceId, vec3 origin, vec3 direction, float after,
                           float before) {
    if (HAS_FIELDS && kind == PRIMITIVE_FIELDS)
        return intersectField(instanceId, origin, direction, after, before);
    if (HAS_SPHERES && kind == PRIMITIVE_SPHERES) return intersectSphere(origin, direction, after);
    return Crossing(false, 0.0, false);
}

// How far it reaches along three directions, which are given in its own space.
vec3 analyticReach(uint kind, mat3 axes) {
    if (HAS_SPHERES && kind == PRIMITIVE_SPHERES) return sphereReach(axes);
    return vec3(1.0) * absolute(axes);
}

SurfaceInteraction interactionAt(Ray ray, Hit hit, Instance instance) {
    if (HAS_SPHERES && hit.kind == PRIMITIVE_SPHERES) return sphereInteraction(ray, hit, instance);
    if (HAS_FIELDS && hit.kind == PRIMITIVE_FIELDS) return fieldInteraction(ray, hit, instance);
    if (isRound(hit.kind)) return roundInteraction(ray, hit, instance);
    return triangleInteraction(ray, hit, instance);
}

// `place` is the corners' weights on a triangle, and the point in its own space on any other primitive.
Coordinates coordinatesAt(uint kind, Instance instance, uint face, vec3 place) {
    if (HAS_SPHERES && kind == PRIMITIVE_SPHERES || HAS_FIELDS && kind == PRIMITIVE_FIELDS)
        return sphereCoordinates(place);
    if (isRound(kind)) return roundCoordinates(kind, face, place);
    return triangleCoordinates(instance, face, place);
}

ShapeSample sampleShape(uint kind, LightShape shape, vec3 position, vec2 u) {
    if (HAS_SPHERES && kind == PRIMITIVE_SPHERES)
        return sampleSphere(loadInstance(shape.instanceId), position, u);
    return sampleTriangle(shape, position, u);
}

// The pdf with which sampleShape, from the ray's origin, gives the point at `distance` along it.
float shapePdf(uint kind, LightShape shape, Instance instance, Ray ray, float distance) {
    if (HAS_SPHERES && kind == PRIMITIVE_SPHERES) return spherePdf(instance, ray.origin, ray.direction);
    return trianglePdf(shape, ray.direction, distance);
}

ShapePoint pointOnShape(uint kind, LightShape shape, vec2 u) {
    if (HAS_SPHERES && kind == PRIMITIVE_SPHERES) return pointOnSphere(loadInstance(shape.instanceId), u);
    return pointOnTriangle(shape, u);
}
