// One light sample from all that a scene has.
#include "lib/lights/emitters.glsl"
#include "lib/lights/sky.glsl"
#include "lib/lights/suns.glsl"

const bool HAS_LIGHTS = HAS_EMITTERS || HAS_SUNS || HAS_SKY_MAP;

// `u.x` is what is left after a choice against the emitters.
LightSample sampleDistantLights(vec2 u) {
    float left = 1.0 - scene.emitterProbability;
    if (HAS_SKY_MAP && scene.skyProbability > 0.0 &&
        (scene.sunCount == 0u || choose(u.x, scene.skyProbability / left)))
        return sampleSky(u);
    if (HAS_SUNS && scene.sunCount > 0u) return sampleSuns(u, left - scene.skyProbability);
    return NO_LIGHT;
}

LightSample sampleLights(vec3 position, vec3 normal, Sampler source, uint depth) {
    vec2 u = stratified(source, FOR_LIGHT, depth);
    if (HAS_EMITTERS && choose(u.x, scene.emitterProbability)) {
        return sampleEmitters(position, normal, u, independent(source, FOR_DIGITS, depth));
    }
    return sampleDistantLights(u);
}
