// Directional lights: a cap of the sky, or one direction when the cap has no height.
#include "lib/lights/light_sample.glsl"

float sunPdf(Sun sun) { return sun.capHeight > 0.0 ? sun.probability / (2.0 * PI * sun.capHeight) : 0.0; }

// Radiance times solid angle, such that a surface that faces the sun gets its irradiance.
vec3 sunFlux(Sun sun) { return sun.irradiance / (1.0 - 0.5 * sun.capHeight); }

// `left` is the chance that the suns have together.
LightSample sampleSuns(vec2 u, float left) {
    Sun sun = loadSun(0u);
    for (uint index = 1u; index < scene.sunCount && !choose(u.x, sun.probability / left); index++) {
        left -= sun.probability;
        sun = loadSun(index);
    }
    vec3 direction = sun.capHeight > 0.0 ? basisAround(sun.toward) * toCap(u, sun.capHeight) : sun.toward;
    return LightSample(direction, INFINITE, sunFlux(sun) / sun.probability, sunPdf(sun), NONE);
}

vec3 sunRadiance(Sun sun, vec3 direction) {
    vec3 chord = direction - sun.toward; // a cosine this near 1 has too few digits
    return dot(chord, chord) < 2.0 * sun.capHeight ? sunFlux(sun) / (2.0 * PI * sun.capHeight) : vec3(0.0);
}
