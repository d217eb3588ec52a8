// Temporal anti-aliasing (TAA) and upscaling: the jittered samples of many frames, gathered at the display's
// size.
#include "lib/filters.glsl"
#include "passes/pathtrace/denoiser_inputs.glsl"
layout(local_size_x = GROUP_WIDTH, local_size_y = BAND_ROWS) in;

const float OVERSHOOT = 0.2;  // of the resampling, beyond the nearest four
const float NARROWNESS = 5.5; // 1 / (2 variance) of the pixel filter
const float OWN_MOTION_BIAS = 0.028;
const float DISTRUST_OF_SLIP = 33.0;
const float FLICKER_SLACK = 0.62;
const float LEVEL_SLACK = 0.019;
const float MOST_FRAMES = 10.0;
const float MOST_CHANGING_FRAMES = 8.0;
const float SLIP_COST = 6.0; // these three shorten the history
const float BLUR_COST = 2.0;
const float CUT_COST = 0.5;
const float SOFT_WEIGHT = 0.15;      // of a wider filter, while things move
const float SOFT_WEIGHT_ALONE = 0.8; // where there is no history
const float MISS_SLACK = 0.1;
const uint MOST_MISSES = 3u; // frames in a row without a detail; in a changing scene it then counts as gone

struct Past {
    vec3 color;
    float frames;
    float flicker; // how far samples have strayed from the colour
    float slip;    // how differently it moved, in pixels a frame
    uint misses;   // frames in a row in which no sample around it was much like it
};

// Lanczos's three lobes, corrected so that they shift nothing. A CPU makes do with a cubic.
float[6] resamplingWeights(float t) {
    vec4 cubic = cubicWeights(t, 0.1);
    float weights[6] = float[6](0.0, cubic.x, cubic.y, cubic.z, cubic.w, 0.0), shift = 0.0;
    if (LOW_QUALITY) return weights;
    [[unroll]] for (int tap = 0; tap < 6; tap++) {
        float away = float(tap - 2) - t, x = PI * max(abs(away), 0.01);
        weights[tap] = 3.0 * sin(x) * sin(x / 3.0) / (x * x);
        shift += weights[tap] * away;
    }
    weights[2] += shift;
    weights[3] -= shift;
    return weights;
}

Past pastAt(vec2 place, vec2 motion) {
    ivec2 low = ivec2(floor(place));
    vec2 blend = place - vec2(low), motionVector = vec2(0.0);
    float across[6] = resamplingWeights(blend.x), down[6] = resamplingWeights(blend.y);
    Past past = Past(vec3(0.0), 0.0, 0.0, 0.0, 0u);
    vec3 least = vec3(INFINITE), most = vec3(0.0);
    float total = 0.0;
    vec3 roots = vec3(0.0); // resampling light itself would spread lamps
    [[unroll]] for (int y = 0; y < 6; y++) {
        [[unroll]] for (int x = 0; x < 6; x++) {
            int rings = abs(2 * x - 5) / 2 + abs(2 * y - 5) / 2;
            if (rings > 3 || LOW_QUALITY && rings > 1) continue; // the corners weigh next to nothing
            uvec4 words =
                imageLoad(taaImage, ivec3(clamp(low + ivec2(x, y) - 2, ivec2(0), taa.previousSize - 1),
                                          1u - temporal.taaLayer));
            vec3 color = unpackColor(words.xy);
            roots += across[x] * down[y] * sqrt(color);
            total += across[x] * down[y];
            if (rings == 0) {
                float weight = (x == 2 ? 1.0 - blend.x : blend.x) * (y == 2 ? 1.0 - blend.y : blend.y);
                past.frames += weight * float(int(words.w >> 3 & 0x1fffu)) / 16.0;
                if (x == 2 + int(blend.x > 0.5) && y == 2 + int(blend.y > 0.5))
                    past.misses = words.w >> 1 & 3u;
                past.flicker += weight * unpackPair(words.w).y;
                motionVector += weight * unpackMotionVector(words.z);
                least = min(least, color);
                most = max(most, color);
            }
        }
    }
    roots = max(roots / total, 0.0);
    past.color = clamp(roots * roots, least / (1.0 + OVERSHOOT),
                       most * (1.0 + OVERSHOOT)); // no dark rings around lamps
    past.slip = length((motionVector - motion) * vec2(taa.size));
    return past;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy) + ivec2(0, stage.firstRow);
    if (!isWithin(pixel, taa.size)) return;
    vec2 inPicture = (vec2(pixel) + 0.5) / vec2(taa.size),
         place = inPicture * vec2(camera.size) - camera.jitter;
    ivec2 nearest = ivec2(floor(place + 0.5));
    // A Gaussian about as wide as a pixel's box. While things move there is no time to fill so fine a grid.
    float enlarged = float(taa.size.y) / float(camera.size.y),
          narrowed = NARROWNESS * (temporal.stillFrames > 0u ? enlarged * enlarged : enlarged);

    vec4 sharp = vec4(0.0), soft = vec4(0.0);
    vec3 least = vec3(INFINITE), most = vec3(0.0);
    float closest = INFINITE;
    bool isCovered, isChanging = temporal.lightsChange != 0u;
    uint motionVector = 0u;
    [[unroll]] for (int tap = 0; tap < 9; tap++) {
        if (LOW_QUALITY && tap != 4 && tap % 2 == 0) continue;
        ivec2 step = ivec2(tap % 3 - 1, tap / 3 - 1);
        uvec4 words = imageLoad(colorImage, clamp(nearest + step, ivec2(0), camera.size - 1));
        vec3 color = unpackColor(words.xy);
        vec2 away = vec2(nearest + step) - place, surface = unpackPair(words.w);
        sharp += exp(-narrowed * dot(away, away)) * vec4(color, 1.0);
        soft += square(saturate(1.0 - 0.6 * dot(away, away))) * vec4(color, 1.0);
        least = min(least, color);
        most = max(most, color);
        // An edge moves with the nearer surface.
        isChanging = isChanging || surface.x < 0.0;
        float rank = abs(surface.x) * (1.0 + OWN_MOTION_BIAS * dot(away, away));
        if (rank < closest) {
            closest = rank;
            motionVector = words.z;
        }
        if (tap == 4) isCovered = surface.y > 0.5;
    }
    sharp *= narrowed / PI;
    soft /= soft.a;

    vec2 motion = unpackMotionVector(motionVector), before = inPicture + motion;
    Past past = Past(vec3(0.0), 0.0, 0.0, 0.0, 0u);
    if (taa.keptShare > 0.0 && before == clamp(before, 0.0, 1.0))
        past = pastAt(before * vec2(taa.previousSize) - 0.5, motion);
    // Detail finer than a pixel is missing from many frames. It may stay if it moves along and the light is
    // steady.
    bool isMissed = past.color != clamp(past.color, (1.0 - MISS_SLACK) * least, (1.0 + MISS_SLACK) * most);
    isChanging = isChanging || temporal.mayChange != 0u && isMissed && past.misses == MOST_MISSES;
    float trust = isChanging                  ? 0.0
                  : temporal.stillFrames > 0u ? 1.0
                                              : saturate(1.0 - DISTRUST_OF_SLIP * past.slip);
    vec3 slack = trust * (FLICKER_SLACK * past.flicker + LEVEL_SLACK * soft.rgb);
    vec3 allowed = clamp(past.color, least - slack, most + slack);
    float cut = sum(abs(allowed - past.color)) / (sum(allowed + past.color) + 1e-30);
    // Resampling blurs most between pixels, and that matters where there is contrast.
    vec2 between = fract(motion * vec2(taa.size));
    float blur = dot(between, 1.0 - between) * sum(most - least) / (sum(most + least) + 1e-30);
    float longest = temporal.stillFrames > 0u ? MOST_FRAMES + float(temporal.stillFrames) / 2.0
                                              : enlarged * (isChanging ? MOST_CHANGING_FRAMES : MOST_FRAMES) /
                                                    (1.0 + SLIP_COST * past.slip + BLUR_COST * blur);
    longest = min(longest, 0.5 * float(temporal.number + 1u)); // the first frames were the roughest
    float frames = min(past.frames * taa.keptShare, longest) * (1.0 - saturate(CUT_COST * cut));

    vec4 fresh = sharp + soft * ((temporal.stillFrames > 0u ? 0.01 : SOFT_WEIGHT / (enlarged * enlarged)) +
                                 SOFT_WEIGHT_ALONE * saturate(1.0 - frames));
    float share = fresh.a / (frames + fresh.a);
    vec3 color = mix(allowed, fresh.rgb / fresh.a, share);
    float flicker =
        mix(min(past.flicker, 2.0 * luminance(allowed)), abs(luminance(fresh.rgb / fresh.a - color)), share);
    uint state = packPair(0.0, flicker) | uint(16.0 * min(frames + fresh.a, 500.0) + 0.5) << 3 |
                 (isMissed ? min(past.misses + 1u, MOST_MISSES) << 1 : 0u) | uint(isCovered);
    imageStore(taaImage, ivec3(pixel, temporal.taaLayer),
               uvec4(packColor(max(color, 0.0)), motionVector, state));
}
