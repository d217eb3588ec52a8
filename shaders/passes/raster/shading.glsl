// The colour of what a sample's id names, through the tracer's own interaction and surface code.
#include "lib/tone_curve.glsl"
#include "passes/raster/ids.glsl"
#include "passes/raster/lit.glsl"
#include "passes/raster/sides.glsl"

const vec3 WIRE_COLOR = vec3(0.75, 0.8, 0.85);
const vec2 ANALYTIC_WIRES = vec2(24.0, 12.0), ROUND_WIRES = vec2(4.0, 2.0);

bool showsData() { return SHADING == SHADING_NORMALS || SHADING == SHADING_DEPTH; }

// Where a ray meets the plane of a triangle (Moller and Trumbore 1997), or any other primitive.
Hit hitOn(uvec2 id, Instance instance, Ray ray) {
    if (HAS_ANALYTIC && id.x < FIRST_TRIANGLE || isRound(id.x >> ROUND_SHIFT)) {
        mat3 toShape = inverseOf(linearPart(instance));
        vec3 origin = toShape * (ray.origin - translation(instance)), direction = toShape * ray.direction;
        if (HAS_ANALYTIC && id.x < FIRST_TRIANGLE) {
            uint kind = id.x / 2u;
            return analyticHit(
                kind, crossingOfSide(kind, id.y, ray, origin, direction, id.x % 2u == 1u).distance, id.y);
        }
        uint kind = id.x >> ROUND_SHIFT, element = id.x & (1u << ROUND_SHIFT) - 1u;
        float t = frontOfRound(kind, loadRound(kind, element), origin, direction).distance;
        return Hit(kind, vec2(t, 0.0), element, id.y, false);
    }
    Triangle triangle = loadTriangle(id.x - FIRST_TRIANGLE);
    vec3 corner = triangle.corners[0];
    mat2x3 edges = mat2x3(triangle.corners[1] - corner, triangle.corners[2] - corner);
    if (HAS_INSTANCES && triangle.instanceId == NONE) {
        corner = vec4(corner, 1.0) * instance.matrix;
        edges = linearPart(instance) * edges;
    }
    vec3 across = cross(ray.direction, edges[1]), offset = ray.origin - corner;
    vec2 place =
        vec2(dot(offset, across), dot(ray.direction, cross(offset, edges[0]))) / dot(edges[0], across);
    return Hit(PRIMITIVE_TRIANGLES, isFinite(place.x + place.y) ? place : vec2(1.0 / 3.0),
               id.x - FIRST_TRIANGLE, id.y, false);
}

// Values that are whole numbers on the wires: a triangle's weights, or an analytic primitive's UV.
vec3 wireCoordinates(uvec2 id, Instance instance, vec2 pixel) {
    Ray ray = rayThrough(pixel);
    Hit hit = hitOn(id, instance, ray);
    if (hit.kind == PRIMITIVE_TRIANGLES) return weightsOf(hit.barycentrics);
    vec3 local = inverseOf(linearPart(instance)) *
                 (ray.origin - translation(instance) + hit.barycentrics.x * ray.direction);
    vec2 wires = isRound(hit.kind) ? ROUND_WIRES : ANALYTIC_WIRES;
    return (coordinatesAt(hit.kind, instance, hit.primitive, local).uvs[0] * wires).xyy;
}

float wireAt(uvec2 id, Instance instance, vec2 pixel) {
    vec3 here = wireCoordinates(id, instance, pixel);
    vec3 right = wireCoordinates(id, instance, pixel + vec2(0.25, 0.0)) - here;
    vec3 down = wireCoordinates(id, instance, pixel + vec2(0.0, 0.25)) - here;
    if (id.x < FIRST_TRIANGLE || isRound(id.x >> ROUND_SHIFT)) {
        here -= round(here);
        right -= round(right);
        down -= round(down);
    }
    float pixels = smallest(abs(here) / (4.0 * sqrt(right * right + down * down) + 1e-30));
    return saturate(0.25 * raster.stroke + 0.5 - pixels);
}

// Dithering between two levels stands in for blending them.
vec2 footprintAt(SurfaceInteraction interaction, Ray ray, vec2 pixel) {
    if (raster.mipmaps == 0u) return SHARPEST;
    float width = pixelWidth(interaction.distance) *
                  inversesqrt(max(abs(dot(interaction.normal, ray.direction)), 1e-3));
    return log2(abs(width) + 1e-37) + 0.5 * log2(interaction.uvDensity + 1e-37) + orderedDither(ivec2(pixel));
}

vec3 exposed(vec3 light) {
    if (raster.isLinear != 0u) return light;
    light = max(light, 0.0) * raster.exposure;
    return raster.toneMap == 0u ? min(light, 1.0) : filmic(light);
}

vec3 backdrop(Ray ray, vec2 pixel) {
    if (showsData()) return vec3(0.0);
    if (SHADING == SHADING_LIT) return withFog(exposed(skyRadiance(ray.direction)), ray, INFINITE);
    float down = (pixel.y + float(camera.corner.y)) / float(camera.wholeSize.y);
    return mix(vec3(0.062, 0.07, 0.085), vec3(0.025, 0.027, 0.032), down);
}

// Fine points of a hit are kept on the triangle: snapping to the pixel grid may cover a sample just off it.
SurfaceInteraction interactionOn(uvec2 id, Instance instance, Ray ray) {
    Hit hit = hitOn(id, instance, ray);
    if (hit.kind == PRIMITIVE_TRIANGLES) {
        vec3 weights = max(weightsOf(hit.barycentrics), 0.0);
        hit.barycentrics = weights.yz / sum(weights);
    }
    return interactionAt(ray, hit, instance);
}

vec3 depthColor(float distance) {
    return vec3(raster.isLinear != 0u ? distance : 1.0 / (1.0 + distance / camera.focusDistance));
}

// It is just above and to the left of the camera, so that faces at equal angles to it differ.
vec3 toHeadlight(Ray ray) {
    return normalize(mat3(camera.inverseView) * vec3(-0.25, 0.4, 0.0) - ray.direction);
}

vec3 surfaceColor(uvec2 id, Ray ray, vec2 pixel, out float distance) {
    Instance instance = loadInstance(id.y);
    SurfaceInteraction interaction = interactionOn(id, instance, ray);
    distance = interaction.distance;
    float facing = abs(dot(interaction.shadingNormal, ray.direction));
    if (SHADING == SHADING_DEPTH) return depthColor(distance);
    if (SHADING == SHADING_WIREFRAME)
        return mix(vec3(0.012 + 0.03 * facing), WIRE_COLOR, wireAt(id, instance, pixel));

    Material material = loadMaterial(instance.material);
    bool isEmissive = largest(plainEmission(instance, material)) > 0.0;
    if ((SHADING == SHADING_SOLID || SHADING == SHADING_FLAT) && !isEmissive && material.shader == NONE) {
        material.textureSlots &= 1u << SLOT_COLOR; // the first slot, so it is found as before
    }
    Surface surface = surfaceAt(instance, material, interaction, footprintAt(interaction, ray, pixel));
    if (SHADING == SHADING_NORMALS) return 0.5 * (surface.normal + 1.0);
    bool isBack = dot(interaction.normal, ray.direction) > 0.0,
         isUnlit = (material.flags & MATERIAL_UNLIT) != 0u;
    vec3 emission = isBack && (material.flags & MATERIAL_DOUBLE_SIDED) == 0u ? vec3(0.0) : surface.emission;
    if (SHADING == SHADING_LIT) {
        vec3 normal = isBack ? -surface.normal : surface.normal;
        vec3 light = isUnlit ? surface.color
                             : emission + phongLight(surface, interaction.position, normal, ray.direction);
        return withFog(exposed(light), ray, distance);
    }
    vec3 color = surface.color;
    if (SHADING == SHADING_SOLID && !isUnlit) {
        vec3 toLight = toHeadlight(ray);
        float lit = max(dot(isBack ? -interaction.shadingNormal : interaction.shadingNormal, toLight), 0.0);
        color = color * (0.2 + 0.8 * lit) + 0.008 * lit + 0.06 * pow(lit + 1e-6, 48.0);
    }
    return min(color + emission / max(largest(emission), 1.0), 1.0);
}
