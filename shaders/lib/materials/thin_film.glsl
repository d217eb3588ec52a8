// A thin film's reflectance, as KHR_materials_iridescence has it: the Airy sum, integrated against the eye's
// sensitivity in Fourier space (Belcour and Barla 2017).
#include "lib/materials/microfacets.glsl"

const mat3 XYZ_TO_RGB = mat3(3.2404542, -0.9692660, 0.0556434, -1.5371385, 1.8760108, -0.2040259, -0.4985314,
                             0.0415560, 1.0572252);

// The paper's Gaussians over wavenumber, in waves a micrometre: X, Y, Z, and the second lobe of X.
const vec4 LOBE_CENTRES = vec4(1.6810, 1.7953, 2.2084, 2.2399);
const vec4 LOBE_VARIANCES = vec4(4.3278e-3, 9.3046e-3, 6.6121e-3, 4.5282e-3);
const vec4 LOBE_AREAS = vec4(0.84659, 1.00022, 1.00113, 0.15387);

// The colour of two beams' interference. `delay` is in micrometres of optical path.
vec3 interference(float delay, vec3 shift) {
    float phase = 2.0 * PI * delay;
    vec4 lobes = LOBE_AREAS * cos(LOBE_CENTRES * phase + shift.xyzx) * exp(-LOBE_VARIANCES * square(phase));
    return XYZ_TO_RGB * vec3(lobes.x + lobes.w, lobes.yz);
}

// `thickness` is in nanometres, and `baseF0` is the head-on reflectance without the film.
vec3 filmReflectance(float cosine, float thickness, float filmIor, vec3 baseF0) {
    filmIor = mix(1.0, filmIor, smoothstep(0.0, 0.03, thickness)); // a film of no thickness is none
    float within = sqrt(max(1.0 - (1.0 - square(cosine)) / square(filmIor), 1e-8));
    vec3 root = sqrt(min(baseF0, 0.9999)), baseIor = (1.0 + root) / (1.0 - root);
    vec3 contrast = (baseIor - filmIor) / (baseIor + filmIor);
    float top = min(mix(f0OfIor(filmIor), 1.0, schlickWeight(cosine)), 0.9999);
    vec3 bottom = mix(contrast * contrast, vec3(1.0), schlickWeight(within));
    vec3 echo = sqrt(clamp(top * bottom, 1e-10, 0.9999)); // the amplitude that a round trip leaves
    vec3 returned = square(1.0 - top) * bottom / (1.0 - echo * echo);
    vec3 shift = PI * step(0.0, contrast), swing = 2.0 * echo * (returned - (1.0 - top));
    float delay = 2e-3 * filmIor * thickness * within;
    vec3 beats = interference(delay, shift) + echo * interference(2.0 * delay, vec3(0.0));
    return clamp(top + returned + swing * beats, 0.0, 1.0);
}
