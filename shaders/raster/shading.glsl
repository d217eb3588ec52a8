// The colour of what a sample's id names, through the tracer's own contact and surface code.
#include "geometry/intersect.glsl"
#include "picture/tone.glsl"
#include "raster/ids.glsl"
#include "raster/lit.glsl"

const vec3 WIRE_COLOR = vec3(0.75, 0.8, 0.85);
const vec2 SPHERE_WIRES = vec2(24.0, 12.0);

bool showsData() { return SHADING == SHADING_NORMALS || SHADING == SHADING_DEPTH; }

// Where a ray meets the plane of a triangle (Moller and Trumbore 1997), or a sphere.
Hit hitOn(uvec2 id, Instance instance, Ray ray) {
    if (HAS_SPHERES && id.x < FIRST_TRIANGLE) {
        mat3 toShape = inverseOf(linearPart(instance));
        vec2 distances;
        crossesUnitSphere(toShape * (ray.origin - translation(instance)), toShape * ray.direction, distances);
        return Hit(vec2(id.x == SPHERE_BACK ? distances.y : distances.x, 0.0), NONE, id.y);
    }
    Triangle triangle = loadTriangle(id.x - FIRST_TRIANGLE);
    vec3 corner = triangle.corners[0];
    mat2x3 edges = mat2x3(triangle.corners[1] - corner, triangle.corners[2] - corner);
    if (HAS_INSTANCES && triangle.row == NONE) {
        corner = vec4(corner, 1.0) * instance.matrix;
        edges = linearPart(instance) * edges;
    }
    vec3 across = cross(ray.direction, edges[1]), offset = ray.origin - corner;
    vec2 place = vec2(dot(offset, across), dot(ray.direction, cross(offset, edges[0]))) / dot(edges[0], across);
    return Hit(isFinite(place.x + place.y) ? place : vec2(1.0 / 3.0), id.x - FIRST_TRIANGLE, id.y);
}

// Values that are whole numbers on the wires: a triangle's weights, or a sphere's longitude and latitude.
vec3 wireCoordinates(uvec2 id, Instance instance, vec2 pixel) {
    Ray ray = rayThrough(pixel);
    Hit hit = hitOn(id, instance, ray);
    if (!HAS_SPHERES || hit.triangle != NONE) return weightsOf(hit.place);
    vec3 local = inverseOf(linearPart(instance)) * (ray.origin - translation(instance) + hit.place.x * ray.direction);
    return (sphereUv(local) * SPHERE_WIRES).xyy;
}

float wireAt(uvec2 id, Instance instance, vec2 pixel) {
    vec3 here = wireCoordinates(id, instance, pixel);
    vec3 right = wireCoordinates(id, instance, pixel + vec2(0.25, 0.0)) - here;
    vec3 down = wireCoordinates(id, instance, pixel + vec2(0.0, 0.25)) - here;
    if (id.x < FIRST_TRIANGLE) {
        here -= round(here);
        right -= round(right);
        down -= round(down);
    }
    float pixels = smallest(abs(here) / (4.0 * sqrt(right * right + down * down) + 1e-30));
    return saturate(0.25 * raster.stroke + 0.5 - pixels);
}

// Dithering between two levels stands in for blending them.
vec2 footprintAt(Contact contact, Ray ray, vec2 pixel) {
    if (raster.mipmaps == 0u) return SHARPEST;
    float width = pixelWidth(contact.distance) * inversesqrt(max(abs(dot(contact.normal, ray.direction)), 1e-3));
    return log2(abs(width) + 1e-37) + 0.5 * log2(contact.uvDensity + 1e-37) + orderedDither(ivec2(pixel));
}

vec3 exposed(vec3 light) {
    if (raster.isLinear != 0u) return light;
    light = max(light, 0.0) * raster.exposure;
    return frame.toneMap == 0u ? min(light, 1.0) : filmic(light);
}

vec3 backdrop(Ray ray, vec2 pixel) {
    if (showsData()) return vec3(0.0);
    if (SHADING == SHADING_LIT) return withFog(exposed(skyRadiance(ray.direction)), ray, INFINITE);
    float down = (pixel.y + float(frame.corner.y)) / float(frame.wholeSize.y);
    return mix(vec3(0.062, 0.07, 0.085), vec3(0.025, 0.027, 0.032), down);
}

// Fine points of a hit are kept on the triangle: snapping to the pixel grid may cover a sample just off it.
Contact contactOn(uvec2 id, Instance instance, Ray ray) {
    Hit hit = hitOn(id, instance, ray);
    if (hit.triangle != NONE) {
        vec3 weights = max(weightsOf(hit.place), 0.0);
        hit.place = weights.yz / sum(weights);
    }
    return contactOf(ray, hit, instance);
}

vec3 surfaceColor(uvec2 id, Ray ray, vec2 pixel, out float distance) {
    Instance instance = loadInstance(id.y);
    Contact contact = contactOn(id, instance, ray);
    distance = contact.distance;
    float facing = abs(dot(contact.smoothNormal, ray.direction));
    if (SHADING == SHADING_DEPTH) return vec3(raster.isLinear != 0u ? distance : 1.0 / (1.0 + distance / frame.focusDistance));
    if (SHADING == SHADING_WIREFRAME) return mix(vec3(0.012 + 0.03 * facing), WIRE_COLOR, wireAt(id, instance, pixel));

    Material material = loadMaterial(instance.material);
    bool glows = largest(plainEmission(instance, material)) > 0.0;
    if ((SHADING == SHADING_SOLID || SHADING == SHADING_FLAT) && !glows && material.shader == NONE) {
        material.textureSlots &= 1u << SLOT_COLOR; // the first slot, so it is found as before
    }
    Surface surface = surfaceAt(instance, material, contact, footprintAt(contact, ray, pixel));
    if (SHADING == SHADING_NORMALS) return 0.5 * (surface.normal + 1.0);
    bool isBack = dot(contact.normal, ray.direction) > 0.0, isUnlit = (material.flags & MATERIAL_UNLIT) != 0u;
    vec3 emission = isBack && (material.flags & MATERIAL_DOUBLE_SIDED) == 0u ? vec3(0.0) : surface.emission;
    if (SHADING == SHADING_LIT) {
        vec3 normal = isBack ? -surface.normal : surface.normal;
        vec3 light = isUnlit ? surface.color : emission + phongLight(surface, contact.position, normal, ray.direction);
        return withFog(exposed(light), ray, distance);
    }
    vec3 color = surface.color;
    if (SHADING == SHADING_SOLID && !isUnlit) {
        // The light is just above and to the left of the camera, so that faces at equal angles to it differ.
        vec3 toLight = normalize(mat3(frame.inverseView) * vec3(-0.25, 0.4, 0.0) - ray.direction);
        float lit = max(dot(isBack ? -contact.smoothNormal : contact.smoothNormal, toLight), 0.0);
        color = color * (0.2 + 0.8 * lit) + 0.008 * lit + 0.06 * pow(lit + 1e-6, 48.0);
    }
    return min(color + emission / max(largest(emission), 1.0), 1.0);
}
