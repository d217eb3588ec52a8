// The classic model: ambient, Lambert and Phong, without shadows. Direct diffuse light equals the tracer's.
#include "lib/lights/sky.glsl"
#include "lib/materials/surface.glsl"
#include "passes/raster/view.glsl"

const float FOG_HEIGHT = 30.0; // of the layer that the sky is seen through

struct Phong {
    vec3 normal, mirrored;
    vec3 diffuse, specular;
    float shininess;
};

vec3 reflectedLight(Phong phong, vec3 toLight) {
    float highlight =
        (phong.shininess + 2.0) / 2.0 * pow(max(dot(phong.mirrored, toLight), 1e-6), phong.shininess);
    return (phong.diffuse + phong.specular * highlight) * max(dot(phong.normal, toLight), 0.0) / PI;
}

vec3 lampLight(Phong phong, Lamp lamp, vec3 position) {
    vec3 toLight = lamp.position - position, direction = unitOr(toLight, phong.normal);
    float distance = sqrt(dot(toLight, toLight) + square(lamp.radius));
    float cone = square(saturate(dot(lamp.axis, -direction) * lamp.coneScale + lamp.coneShift));
    float share = cone * (lamp.allRound + max(dot(lamp.facing, -direction), 0.0));
    float falloff = max(dot(raster.attenuation, vec3(1.0, distance, square(distance))), 1e-30);
    return reflectedLight(phong, direction) * lamp.intensity * (share / falloff);
}

vec3 ambientFrom(vec3 direction) {
    return raster.ambient + mix(raster.skyBelow, raster.skyAbove, 0.5 + 0.5 * direction.y);
}

// `normal` is on the viewer's side.
vec3 phongLight(Surface surface, vec3 position, vec3 normal, vec3 incoming) {
    float alpha = max(square(surface.roughness), 0.03);
    Phong phong = Phong(normal, reflect(incoming, normal), surface.color * (1.0 - surface.metallic),
                        mix(0.04 * surface.specular * surface.specularColor, surface.color, surface.metallic),
                        max(0.5 / square(alpha) - 0.5, 1.0));
    vec3 light = phong.diffuse * ambientFrom(normal) + phong.specular * ambientFrom(phong.mirrored);
    for (uint index = 0u; index < scene.sunCount; index++) {
        Sun sun = loadSun(index);
        light += reflectedLight(phong, sun.toward) * sun.irradiance;
    }
    for (uint index = 0u; index < raster.lampCount; index++)
        light += lampLight(phong, loadLamp(index), position);
    return light;
}

vec3 withFog(vec3 color, Ray ray, float distance) {
    if (distance == INFINITE) distance = FOG_HEIGHT / max(ray.direction.y, 1e-6);
    return mix(raster.fogColor, color, exp(-raster.fog * distance));
}
