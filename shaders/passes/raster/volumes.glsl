// Volumes over the rasterized picture. Each is marched, and lit as a matte surface at its mean depth.
#include "lib/volumes/marching.glsl"
#include "passes/raster/shading.glsl"

const float NORMAL_REACH = 2.0; // in voxels
const float WRAP = 0.35;        // the share of its light that has no direction, as it has scattered

// Of a volume that would cover the pixel.
vec3 volumeColor(Volume volume, March march, Ray ray) {
    float opacity = 1.0 - march.transmittance, distance = march.distance / opacity;
    vec3 albedo = march.albedo / opacity, emission = march.emission / opacity;
    vec3 position = ray.origin + distance * ray.direction;
    vec3 normal = volumeNormal(volume, position, ray.direction, NORMAL_REACH);
    normal = unitOr(mix(-ray.direction, normal, opacity), normal);
    if (SHADING == SHADING_NORMALS) return 0.5 * (normal + 1.0);
    if (SHADING == SHADING_DEPTH) return depthColor(distance);
    if (SHADING == SHADING_WIREFRAME) return 0.25 * WIRE_COLOR * dot(normal, -ray.direction);
    if (SHADING == SHADING_LIT) {
        Surface matte;
        matte.color = albedo;
        matte.specularColor = vec3(0.0);
        matte.metallic = matte.specular = 0.0;
        matte.roughness = 1.0;
        vec3 light = mix(phongLight(matte, position, normal, ray.direction),
                         phongLight(matte, position, vec3(0.0, 1.0, 0.0), ray.direction), WRAP);
        return withFog(exposed(emission + light), ray, distance);
    }
    if (SHADING == SHADING_SOLID) albedo *= mix(max(dot(normal, toHeadlight(ray)), 0.0), 1.0, WRAP);
    return min(albedo + emission / max(largest(emission), 1.0), 1.0);
}

// `distance` is that of what has this colour.
vec3 withVolumes(vec3 color, Ray ray, float distance) {
    ray.end = min(ray.end, distance);
    vec4 total = vec4(0.0);
    float open = 1.0;
    RandomStream unused = 0u;
    for (uint number = 0u; number < scene.volumeCount; number++) {
        Volume volume = volumeNumbered(number);
        March march = marchThrough(volume, ray, 0.5, unused);
        if (showsData() ? march.halfHidden == INFINITE : march.transmittance == 1.0) continue;
        float opacity = 1.0 - march.transmittance;
        float share = opacity * shareThroughOthers(number, ray, march.distance / opacity, 0.5);
        total += share * vec4(volumeColor(volume, march, ray), 1.0);
        open *= showsData() ? 0.0 : march.transmittance;
    }
    return total.a > 0.0 ? mix(total.rgb / total.a, color, open) : color;
}
