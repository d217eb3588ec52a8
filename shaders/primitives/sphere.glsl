// The unit sphere, which an instance's matrix makes any ellipsoid.
#include "lib/geometry/interaction.glsl"
#include "lib/warps.glsl"

const bool HAS_SPHERES = (PRIMITIVE_KINDS & 1u << PRIMITIVE_SPHERES) != 0u;

// Haines et al. 2019, "Precision Improvements for Ray/Sphere Intersection".
Crossing intersectSphere(vec3 origin, vec3 direction, float after) {
    float a = dot(direction, direction), middle = -dot(origin, direction) / a;
    vec3 closest = origin + middle * direction;
    float inside = 1.0 - dot(closest, closest);
    float farther = middle + (middle >= 0.0 ? 1.0 : -1.0) * safeSqrt(inside / a);
    float nearer = (dot(origin, origin) - 1.0) / (a * farther);
    bool isBack = min(nearer, farther) <= after;
    float distance = isBack ? max(nearer, farther) : min(nearer, farther);
    return Crossing(inside > 0.0 && distance > after, distance, isBack);
}

vec3 sphereReach(mat3 axes) { return vec3(length(axes[0]), length(axes[1]), length(axes[2])); }

// The middle of an image faces +Z.
Coordinates sphereCoordinates(vec3 local) {
    vec2 uv = toLatLong(local * vec3(1.0, 1.0, -1.0));
    return Coordinates(vec2[2](uv, uv), vec4(1.0));
}

// At a point of any surface but a triangle's, with the normal `outward`, both in its shape's space. It has
// the UVs of a sphere around that space's origin, and only the error of its instance's matrix.
SurfaceInteraction curvedInteraction(Ray ray, Hit hit, Instance instance, mat3 toShape, vec3 local,
                                     vec3 outward) {
    mat3 toWorld = linearPart(instance);
    SurfaceInteraction interaction;
    interaction.kind = hit.kind;
    interaction.face = 0u;
    interaction.distance = hit.barycentrics.x;
    interaction.local = local;
    interaction.position = toWorld * local + translation(instance);
    interaction.normal = interaction.shadingNormal = unitOr(outward * toShape, -ray.direction);
    interaction.rayOffset =
        SAFETY * transformError(instance, toShape, interaction.position, interaction.normal);
    interaction.bulge = vec3(0.0);
    interaction.coordinates = sphereCoordinates(local);
    vec3 east = vec3(local.z, 0.0, -local.x);
    interaction.tangents[0] = interaction.tangents[1] = toWorld * mat2x3(east, cross(outward, east));
    interaction.hasOwnTangents = false;
    interaction.uvDensity = vec2(1.0 / (2.0 * PI * PI * dot(toWorld[0], toWorld[0])));
    return interaction;
}

SurfaceInteraction sphereInteraction(Ray ray, Hit hit, Instance instance) {
    mat3 toWorld = linearPart(instance), toShape = inverseOf(toWorld);
    vec3 local =
        normalize(toShape * (ray.origin - translation(instance) + hit.barycentrics.x * ray.direction));
    SurfaceInteraction interaction = curvedInteraction(ray, hit, instance, toShape, local, local);
    interaction.rayOffset += SAFETY * dot(local, interaction.normal * toWorld);
    return interaction;
}

// The height of the cap of directions in which the unit sphere is seen from a point.
float capOfUnitSphere(vec3 point) {
    float sineSquared = 1.0 / dot(point, point);
    return sineSquared < 1.0 ? sineSquared / (1.0 + sqrt(1.0 - sineSquared)) : 2.0;
}

// Directions are uniform in the sphere's own space; this is their pdf in the world.
float spherePdf(Instance instance, vec3 position, vec3 direction) {
    mat3 toShape = inverseOf(linearPart(instance)), unit = toShape / length(toShape * direction);
    return abs(determinant(unit)) /
           (2.0 * PI * capOfUnitSphere(toShape * (position - translation(instance))));
}

ShapeSample sampleSphere(Instance instance, vec3 position, vec2 u) {
    mat3 toWorld = linearPart(instance), toShape = inverseOf(toWorld);
    vec3 origin = toShape * (position - translation(instance));
    float away = length(origin);
    bool isFront = away > 1.0;
    vec3 local = toCap(u, capOfUnitSphere(origin)),
         along = basisAround(unitOr(-origin, vec3(0.0, 0.0, 1.0))) * local;
    float halfChord = safeSqrt(1.0 - square(away) * dot(local.xy, local.xy));
    vec3 place = origin + along * (away * local.z + (isFront ? -halfChord : halfChord));
    // The ray stops at a shell around the sphere that is thicker than the error of meeting it.
    float shell = 4.0 * SAFETY * (away + largest(absolute(toShape) * abs(translation(instance))) + 1.0);
    float reach = away * local.z + (isFront ? -sqrt(square(halfChord) + 2.0 * shell)
                                            : safeSqrt(square(halfChord) - 2.0 * shell));
    vec3 direction = toWorld * along;
    float stretch = length(direction);
    direction /= stretch;
    return ShapeSample(direction, reach * stretch, spherePdf(instance, position, direction), place, isFront);
}

ShapePoint pointOnSphere(Instance instance, vec2 u) {
    mat3 toWorld = linearPart(instance), toShape = inverseOf(toWorld);
    vec3 place = toCap(u, 2.0), position = toWorld * place + translation(instance);
    vec3 spanned =
        mat3(cross(toWorld[1], toWorld[2]), cross(toWorld[2], toWorld[0]), cross(toWorld[0], toWorld[1])) *
        place;
    vec3 normal = unitOr(place * toShape, place);
    float rayOffset =
        2.0 * SAFETY * (transformError(instance, toShape, position, normal) + length(toWorld * place));
    return ShapePoint(position, normal, rayOffset, 1.0 / (4.0 * PI * length(spanned)), place);
}
