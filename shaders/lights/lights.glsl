// One light sample from all that a scene has.
#include "lights/emitters.glsl"
#include "lights/sky.glsl"
#include "lights/suns.glsl"

const bool HAS_LIGHTS = HAS_EMITTERS || HAS_SUNS || HAS_SKY_MAP;

LightSample sampleLights(vec3 position, vec3 normal, Sampler source, uint depth) {
    vec2 u = stratified(source, FOR_LIGHT, depth);
    if (HAS_EMITTERS && choose(u.x, frame.emitterChance)) {
        return sampleEmitters(position, normal, u, independent(source, FOR_DIGITS, depth));
    }
    float left = 1.0 - frame.emitterChance;
    if (HAS_SKY_MAP && frame.skyChance > 0.0 && (frame.sunCount == 0u || choose(u.x, frame.skyChance / left))) return sampleSky(u);
    if (HAS_SUNS && frame.sunCount > 0u) return sampleSuns(u, left - frame.skyChance);
    return NO_LIGHT;
}
