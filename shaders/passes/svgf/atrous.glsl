// One step of the edge-avoiding a-trous filter, led by the noise that is left (Schied et al. 2017, SVGF).
// Two pixels weigh each other alike, so bright samples are spread out and not lost.
#include "passes/svgf/parameters.glsl"
#include "passes/svgf/pixels.glsl"

const float OFF_PLANE_SLACK = 0.05; // a share of the depth
const float SHINY_SHARPNESS = 64.0;
const float CONTRAST_PENALTY = 0.75;
const float SQUARED_CONTRAST_PENALTY = 0.41;

const float QUIET = 0.004; // less noise than this share of the light is left alone

bool isNoisy(Illumination light) { return light.depth > 0.0 && light.noise > QUIET * luminance(light.color); }

// Even rounds go from a signal's own layer to the scratch layer, and odd ones back.
ivec3 texelIn(uint round, ivec2 pixel, uint signal) {
    return round % 2u == 0u ? ivec3(pixel, signal) : inScratch(pixel);
}

// Gives the colour and its noise.
vec4 filtered(Illumination own, ivec2 pixel, uint signal) {
    uint round = stage.round;
    FilterParameters parameters = parametersOf(signal);
    float level = luminance(own.color);
    // Fewer rounds must reach as far. The gaps that this leaves move from frame to frame, for TAA to fill.
    int stride =
        LOW_QUALITY ? (2 << round) - 1 + int(round / 2u) * (int(temporal.number % 3u) - 1) : 1 << round;
    vec3 point = viewPoint(pixel, own.depth);
    float apart =
        float(stride) * -camera.extent.y / float(camera.wholeSize.y) * (isOrthographic() ? 1.0 : own.depth);
    bool isOffPlane = (own.flags & OFF_PLANE) != 0u;
    vec3 across = isOffPlane ? vec3(0.0, 0.0, 1.0) /
                                   ((hasNoSurface(signal) ? 0.5 : OFF_PLANE_SLACK) * own.depth + 4.0 * apart)
                             : own.normal / (parameters.planeSlack * apart);
    // With little to go on, a blur across a crease is the smaller fault.
    float doubt = saturate(parameters.doubtGain * own.noise / (level + 1e-30));
    float sharpness = ((own.flags & SHINY) != 0u ? SHINY_SHARPNESS : parameters.normalSharpness) *
                      (1.0 - parameters.leniency * doubt);
    across *= 1.0 - parameters.leniency * doubt;
    // How far another pixel lies off the plane is linear in its depth and its place, so no point need be
    // built.
    vec2 slope = across.xy * float(stride) * camera.extent / vec2(camera.wholeSize);
    float perDepth = isOrthographic() ? -across.z : dot(across, point) / own.depth;
    float strictness = 1.0 / (parameters.tolerance * pow(parameters.toleranceGrowth, float(round)));

    float side = LOW_QUALITY ? 0.8 : parameters.side * pow(parameters.sideGrowth, float(round));
    ivec2 last = camera.size - 1;
    vec3 color = own.color;
    float variance = square(own.noise), weights = 1.0;
    ivec2 offset = ivec2(1, 1);
    do {
        ivec2 place = pixel + stride * offset, inside = clamp(place, ivec2(0), last);
        Illumination other = unpackIllumination(imageLoad(sourceImage, texelIn(round, inside, signal)));
        float offPlane = perDepth * (other.depth - own.depth) +
                         dot(slope, vec2(offset)) * (isOrthographic() ? 1.0 : other.depth);
        float contrast = strictness * abs(luminance(other.color) - level) *
                         inversesqrt(square(own.noise) + square(other.noise) + 1e-36);
        float penalty = abs(offPlane) +
                        0.5 * sharpness * dot(own.normal - other.normal, own.normal - other.normal) +
                        contrast * (CONTRAST_PENALTY + SQUARED_CONTRAST_PENALTY * contrast);
        float weight = (offset.x * offset.y == 0 ? side : side * side) *
                       square(square(square(saturate(1.0 - penalty / 9.0))));
        weight = other.depth > 0.0 && place == inside ? weight : 0.0;
        color += weight * other.color;
        variance += square(weight * other.noise);
        weights += weight;
        offset = sign(ivec2(offset.x - offset.y, offset.x + offset.y)); // an eighth of a turn
    } while (offset != ivec2(1, 1));
    return vec4(color, sqrt(variance)) / weights;
}
